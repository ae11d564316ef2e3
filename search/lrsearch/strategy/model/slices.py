"""What the model expects of one run if a single choice in it is changed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lrsearch.config.params import Param
from lrsearch.config.spaces import is_number, point_in
from lrsearch.schedules import FAMILIES, Choice, Range
from lrsearch.schedules.timeline import Array
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.scores import ScoreModel

PEAK, WARMUP, END = "peak", "warmup", "final rate"
_POINTS, _FARTHEST_PEAK = 33, 8
_ANNEALED = 0.02
_DEVIATIONS = 1.645
"""To each side, for nine in ten."""


@dataclass(frozen=True)
class Slice:
    """Scores are such that larger is better."""

    name: str
    values: list[Any]
    """In order, if they are numbers. They reach no further than runs have."""
    runs: list[Evidence]
    """The run, with each of the values."""
    own: int
    """Where its own value is."""
    is_log: bool
    is_list: bool
    scores: list[float]
    lows: list[float]
    highs: list[float]
    chances: list[float]
    """That each value loses no more than the margin to the run's own."""
    seen: list[tuple[Evidence, Any, float]]
    """Each full run that has ended, its value, and how like this run it is in all else, from 0 to 1."""


def slices(
    model: ScoreModel, run: Evidence, margin: float, peak: Param, warmup: Param, params: Sequence[Param]
) -> Iterator[Slice]:
    """For each of these choices that is searched, and for where the decay ends."""

    def with_schedule(name: str) -> Callable[[float], Evidence]:
        return lambda value: replace(run, schedule=run.schedule.replace(**{name: value}))

    def with_value(name: str) -> Callable[[Any], Evidence]:
        return lambda value: replace(run, values={**run.values, name: value})

    def same_rate(other: Evidence) -> float:
        """The peak at which this run's shape has the other's overall rate."""
        return run.schedule.peak * math.exp(other.curve.rate - run.curve.rate)

    choices: list[tuple[str, Any, Callable[[Evidence], Any], Callable[[Any], Evidence]]] = []
    if peak.is_searched:
        low, high = (run.moved(sign * math.log(_FARTHEST_PEAK)).schedule.peak for sign in (-1, 1))
        choices.append((PEAK, Range(low, high, log=True), same_rate, with_schedule("peak")))
    choices.append((WARMUP, warmup.space, lambda other: other.schedule.warmup, with_schedule("warmup")))
    family = FAMILIES[run.schedule.family]
    floor = None if family.feedback else family.parameters.get("floor")
    if floor and any(other.curve.end > _ANNEALED for other in model.runs):
        choices.append(
            (END, Range(floor.low or 0.0, 0.5), lambda other: other.curve.end, with_schedule("floor"))
        )
    choices += [(each.name, each.space, _reader(each.name), with_value(each.name)) for each in params]
    for name, space, read, change in choices:
        own = run.schedule.shape["floor"] if name == END else read(run)
        if len(values := _values(space, own, [read(other) for other in model.runs])) > 1:
            runs = [change(value) for value in values]
            shown = [each.curve.end for each in runs] if name == END else values
            yield _slice(model, name, space, shown, runs, values.index(own), margin, read)


def _reader(name: str) -> Callable[[Evidence], Any]:
    return lambda run: run.values[name]


def _values(space: Any, own: Any, tried: list[Any]) -> list[Any]:
    if isinstance(space, Choice):
        options = [option for option in space.options if option in tried and option != own] + [own]
        return sorted(options, key=float if all(map(is_number, options)) else str)
    numbers = list(filter(is_number, tried))
    if not isinstance(space, Range) or not is_number(own) or not numbers:
        return [own]
    low, high = max(space.low, min(numbers)), min(space.high, max(numbers))
    if low >= high:
        return [own]
    within = replace(space, low=low, high=high)
    points = [
        min(max(point_in(within, position), low), high) for position in np.linspace(0, 1, _POINTS).tolist()
    ]
    return sorted({own, *(map(round, points) if space.integer else points)})


def _slice(
    model: ScoreModel,
    name: str,
    space: Any,
    values: list[Any],
    runs: list[Evidence],
    own: int,
    margin: float,
    read: Callable[[Evidence], Any],
) -> Slice:
    rows, prior = model.inputs.of_runs(runs)
    means, deviations = model.predict(rows, prior)
    chances = model.against(rows, prior, rows[[own]], prior[[own]]).chances(-margin)
    scores, lows, highs = (
        [model.warp.score(merit) for merit in (means + side * _DEVIATIONS * deviations).tolist()]
        for side in (0, -1, 1)
    )
    full = [run for run in model.runs if run.length == 1]
    seen = list(zip(full, map(read, full), _likeness(model, full, rows).tolist(), strict=True))
    is_list = isinstance(space, Choice)
    return Slice(
        name,
        values,
        runs,
        own,
        not is_list and space.log and values[0] > 0,
        is_list,
        scores,
        lows,
        highs,
        chances.tolist(),
        seen,
    )


def _likeness(model: ScoreModel, runs: list[Evidence], along: Array) -> Array:
    """By each run's distance from the nearest point of the slice."""
    offsets = (model.inputs.of_runs(runs)[0][:, None] - along[None]) / model.inputs.scales
    found: Array = np.exp(-np.square(offsets).sum(axis=2).min(axis=1) / 0.2)
    return found
