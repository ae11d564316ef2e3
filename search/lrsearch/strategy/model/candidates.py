"""Points of the search space for the model to choose among."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lrsearch.config.params import Param, usual_values
from lrsearch.config.spaces import nearest, point_in, position_in
from lrsearch.schedules import Choice, Range
from lrsearch.schedules.timeline import Array
from lrsearch.strategy.model.curves import REFERENCE, SHAPE_SCALES, Curve, curve_of
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.inputs import Inputs
from lrsearch.strategy.space import SearchSpace

COUNT = 800

# Laying out a curve is the slow part, so most shapes are drawn once, and meet new rates and parameters.
_KEPT_SHAPES, _NEW_SHAPES, _NEW_SETTINGS = 400, 32, 64
_NEAR = 0.15
"""How far a setting moves from a leader's, as a share of its range."""
_PER_SETTING = 0.02
_RATE_SPREADS = (0.2, 0.55)

Values = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    """A family's member with a peak of 1."""

    values: Values
    curve: Curve


@dataclass(frozen=True)
class Candidates:
    rows: Array
    prior: Array
    shapes: list[Shape]
    peaks: Array
    settings: list[Values]

    @property
    def fuss(self) -> Array:
        """Between curves that are alike, the one that takes fewer settings to write is the nicer answer."""
        return np.array([_PER_SETTING * len(shape.values) for shape in self.shapes])

    def values(self, index: int) -> Values:
        return self.shapes[index].values | self.settings[index] | {"peak": float(self.peaks[index])}


class CandidateMaker:
    def __init__(self, space: SearchSpace, inputs: Inputs, seed: int) -> None:
        self._space, self._inputs = space, inputs
        generator, each = np.random.default_rng(seed), _KEPT_SHAPES // max(1, len(space.families))
        self._usual = [self._shape(name, usual_values(space.shape_params(name))) for name in space.families]
        self._kept = self._usual + [
            self._shape(name, _drawn(space.shape_params(name), generator))
            for name in space.families
            for _ in range(each)
        ]

    def opening(self) -> Values:
        """The shape that is most like `REFERENCE`."""
        wanted = curve_of(REFERENCE).shape
        likest = min(
            self._usual, key=lambda shape: np.square((shape.curve.shape - wanted) / SHAPE_SCALES).sum()
        )
        return likest.values

    def draw(
        self, leaders: Sequence[Evidence], fixed: Mapping[str, Any], generator: np.random.Generator
    ) -> Candidates:
        """Rates near the `leaders`' and, for half, their other settings too. Some lie anywhere."""
        families = [fixed["family"]] if "family" in fixed else self._space.families
        near = [run.values for run in leaders if run.values["family"] in families]
        new = []
        for index in range(_NEW_SHAPES):
            around = (
                near[index % len(near)] if near else {"family": families[generator.integers(len(families))]}
            )
            family = around["family"]
            new.append(self._shape(family, _drawn(self._space.shape_params(family), generator, around)))
        kept = [shape for shape in self._kept if shape.values["family"] in families]
        shapes = [kept[index] for index in generator.integers(len(kept), size=COUNT * 3 // 4)]
        shapes += [new[index] for index in generator.integers(len(new), size=COUNT - len(shapes))]

        params, given = self._space.run_params, {name: fixed[name] for name in fixed.keys() - {"family"}}
        arounds = [run.values for run in leaders] + [{}] * max(1, len(leaders))
        options = [
            _drawn(params, generator, arounds[index % len(arounds)]) | given for index in range(_NEW_SETTINGS)
        ]
        numbers = np.array([self._inputs.of_params(self._space.applying(option)) for option in options])
        chosen = generator.integers(len(options), size=COUNT)

        rows, prior = self._inputs.rows([shape.curve for shape in shapes], numbers[chosen].tolist())
        peaks = self._peaks(rows[:, 0], leaders, generator)
        rows[:, 0] += np.log(peaks)
        return Candidates(rows, prior, shapes, peaks, [options[index] for index in chosen])

    def _peaks(self, unit_rates: Array, leaders: Sequence[Evidence], generator: np.random.Generator) -> Array:
        start, limits = self._space.peak, self._space.peak_limits
        if not isinstance(start, Range):
            return np.full(COUNT, start)
        anywhere = np.array([point_in(start, position) for position in generator.random(COUNT)])
        if not leaders:
            return anywhere
        centres = [run.curve.rate for run in leaders]
        rates = generator.normal(generator.choice(centres, COUNT), generator.choice(_RATE_SPREADS, COUNT))
        peaks: Array = np.clip(np.exp(rates - unit_rates), limits.low, limits.high)
        return peaks

    def _shape(self, family: str, values: Values) -> Shape:
        values = {"family": family} | values
        return Shape(values, curve_of(self._space.schedule(values | {"peak": 1.0})))


def _drawn(
    params: Sequence[Param], generator: np.random.Generator, around: Mapping[str, Any] | None = None
) -> Values:
    values = {}
    for param in params:
        space, near = param.space, (around or {}).get(param.name)
        if isinstance(space, Choice):
            stays = near in space.options and generator.random() > 2 * _NEAR
            values[param.name] = near if stays else space.options[generator.integers(len(space.options))]
        elif isinstance(space, Range):
            position = generator.random()
            if near is not None:
                position = generator.normal(position_in(space, nearest(space, near)), _NEAR)
            value = min(max(point_in(space, position), space.low), space.high)
            values[param.name] = round(value) if space.integer else value
    return values
