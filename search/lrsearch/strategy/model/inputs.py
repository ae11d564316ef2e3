"""Runs as rows of numbers: the overall rate, the shape, the parameters, and what kind of run it is."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from lrsearch.config.params import Param
from lrsearch.config.spaces import is_number, nearest, position_in, usual_value
from lrsearch.schedules import Choice, Range
from lrsearch.schedules.timeline import Array
from lrsearch.strategy.model.curves import SHAPE_SCALES, Curve
from lrsearch.strategy.model.evidence import Evidence

RATE_SCALE, PARAM_SCALE, CARRIED_SCALE, LOOK_SCALE = 1.8, 1.2, 1.0, 1.4

_PER_DISTANCE = 0.3
"""Before any run, the middle of a range is a little likelier to be good than its ends."""


class Inputs:
    def __init__(self, params: Sequence[Param]) -> None:
        self.params = [param for param in params if param.is_searched]
        self._usual = self.of_params({})
        own = [PARAM_SCALE] * len(self._usual)
        self.scales = np.array([RATE_SCALE, *SHAPE_SCALES, *own, CARRIED_SCALE, LOOK_SCALE])

    def of_params(self, values: Mapping[str, Any]) -> list[float]:
        """One that a run does not have takes its usual value."""
        return [number for param in self.params for number in _numbers(param.space, values.get(param.name))]

    def rows(self, curves: Sequence[Curve], params: Sequence[Sequence[float]]) -> tuple[Array, Array]:
        """Of full runs, with what is expected of each before any has run."""
        own = np.reshape(params, (len(curves), len(self._usual)))
        shapes = np.reshape([curve.shape for curve in curves], (len(curves), len(SHAPE_SCALES)))
        rows = np.column_stack([[curve.rate for curve in curves], shapes, own, np.zeros((len(curves), 2))])
        distance = np.square(own - self._usual).mean(axis=1) if self._usual else 0
        return rows, np.array([curve.promise for curve in curves]) - _PER_DISTANCE * distance

    def of_runs(self, runs: Sequence[Evidence]) -> tuple[Array, Array]:
        rows, prior = self.rows([run.curve for run in runs], [self.of_params(run.values) for run in runs])
        # No shift of the rate goes with it: a short run's best peak has been as often below as above.
        rows[:, -2], rows[:, -1] = [run.is_carried for run in runs], [run.length < 1 for run in runs]
        return rows, prior


def _numbers(space: Range | Choice, value: Any) -> list[float]:
    if isinstance(space, Range):
        value = value if is_number(value) else usual_value(space)
        value = space.low if space.log and value <= 0 else value
        return [min(max(position_in(space, value), -0.5), 1.5)]
    value = nearest(space, value)
    if all(isinstance(option, Real) for option in space.options):
        return [sorted(space.options).index(value) / max(1, len(space.options) - 1)]
    return [(option == value) / math.sqrt(2) for option in space.options]
