"""Figures of how much each choice matters: the model's slices, with the trials drawn on them."""

from math import log10
from typing import Any

import numpy as np

from lrsearch.config.spaces import is_number
from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.curves import MOST_POINTS
from lrsearch.dashboard.drawing import (
    INK,
    Figure,
    axis,
    band,
    figure,
    literal,
    log_axis,
    rounded,
    small_layout,
    upright,
)
from lrsearch.dashboard.marks import ScoreScale, marks
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.results.effects import Effect
from lrsearch.results.summary import Summary
from lrsearch.results.tables import value_text

Trace = dict[str, Any]
Drawn = tuple[list[Trace], dict[str, Any], list[list[float]]]
"""The model's traces, the horizontal axis, and the spans of it that are as good."""


def effect_figures(summary: Summary, answer: Trial) -> list[tuple[Effect, Figure]]:
    """All on one scale of scores, so that a steeper line is a choice that matters more."""
    first, sign, colour = summary.effects[0], summary.definition.task.sign, family_colour(answer.family)
    own = sign * first.slice.scores[first.slice.own]
    scale = ScoreScale(summary, keep=[own - 2 * first.margin, own + 2 * first.margin])
    trials = {trial.number: trial for trial in summary.agenda.search.results.values()}
    figures = []
    for effect in summary.effects:
        model, horizontal, spans = (_over_a_list if effect.slice.is_list else _over_a_range)(
            effect, sign, colour
        )
        at = _across(effect, effect.slice.values[effect.slice.own])
        dotted = upright(at, at) | {"type": "line", "line": {"color": INK, "width": 1, "dash": "dot"}}
        layout = small_layout(horizontal | {"fixedrange": True}, axis("", scale.span, fixedrange=True))
        shapes = [*(upright(*span) for span in spans), dotted]
        figures.append((effect, figure([*model, *_trials(effect, scale, trials)], shapes=shapes, **layout)))
    return figures


def as_good_band(summary: Summary, answer: Trial) -> list[dict[str, Any]]:
    """A trace around the rates of every schedule that the effects call as good."""
    schedules = {effect.slice.runs[place].schedule for effect in summary.effects for place in effect.as_good}
    if len(schedules) < 2:
        return []
    rates = np.array([schedule.rates(MOST_POINTS) for schedule in schedules])
    x = rounded(np.linspace(0, summary.definition.settings.training.length, MOST_POINTS))
    shaded = band(x, rounded(rates.min(axis=0)), rounded(rates.max(axis=0)), family_colour(answer.family))
    return [
        shaded | {"uid": "as-good", "name": "as good, by the model", "showlegend": True, "legendrank": 2000}
    ]


def _across(effect: Effect, value: Any) -> float:
    along = effect.slice
    return along.values.index(value) if along.is_list else log10(value) if along.is_log else float(value)


def _expected(effect: Effect, sign: int) -> tuple[Trace, list[float], list[float]]:
    """The model's scores as a trace, and the lower and upper ends of their uncertainty."""
    along = effect.slice
    x = rounded(_across(effect, value) for value in along.values)
    scores, *ends = (
        rounded((sign * each for each in line), 5) for line in (along.scores, along.lows, along.highs)
    )
    lows, highs = ends[::sign]
    return (
        {"uid": "model", "x": x, "y": scores, "hovertemplate": "the model expects %{y}<extra></extra>"},
        lows,
        highs,
    )


def _over_a_range(effect: Effect, sign: int, colour: str) -> Drawn:
    (line, lows, highs), (low, *_, high) = _expected(effect, sign), effect.slice.values
    traces = [
        band(line["x"], lows, highs, colour),
        line | {"mode": "lines", "line": {"color": colour, "width": 2.5}},
    ]
    padding = 0.03 * (high - low)
    horizontal = (
        log_axis(low / 1.1, high * 1.1) if effect.slice.is_log else axis("", (low - padding, high + padding))
    )
    return traces, horizontal, [[_across(effect, end) for end in effect.ends]] if effect.ends else []


def _over_a_list(effect: Effect, sign: int, colour: str) -> Drawn:
    points, lows, highs = _expected(effect, sign)
    above, below = (rounded(np.abs(np.subtract(ends, points["y"]))) for ends in (highs, lows))
    points |= {"mode": "markers", "marker": {"color": colour, "symbol": "square"}}
    points["error_y"] = {"array": above, "arrayminus": below, "color": colour}
    labels = [literal(value_text(value)) for value in effect.slice.values]
    horizontal = axis("", (-0.5, len(labels) - 0.5), tickvals=points["x"], ticktext=labels)
    return [points], horizontal, [[place - 0.4, place + 0.4] for place in effect.as_good]


def _trials(effect: Effect, scale: ScoreScale, trials: dict[int, Trial]) -> list[Trace]:
    along, traces = effect.slice, []

    def is_shown(value: Any) -> bool:
        return value in along.values or (
            not along.is_list and is_number(value) and along.values[0] < value < along.values[-1]
        )

    for outcome in (*RUINED, Outcome.FINISHED):
        if seen := [each for each in along.seen if each[0].outcome is outcome and is_shown(each[1])]:
            trace = marks([trials[run.number] for run, _, _ in seen], scale)
            trace["x"] = rounded(_across(effect, value) + 0.15 * along.is_list for _, value, _ in seen)
            trace["marker"]["opacity"] = [round(0.2 + 0.75 * likeness, 2) for _, _, likeness in seen]
            traces.append(trace)
    return traces
