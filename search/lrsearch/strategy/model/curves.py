"""A schedule as the model sees it: one number for its overall rate, a few for its shape, and no family."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lrsearch.schedules import Schedule
from lrsearch.schedules.timeline import Array

POINTS = 100
SHAPE_SCALES = (1.0, 1.5, 0.9, 0.8, 0.25)
"""How far each number of a shape must move before scores are no longer alike."""
REFERENCE = Schedule("linear", peak=1, warmup=0.15)
"""A shape that is seldom far from the best."""

# The bound knows nothing of unstable starts, and over so few points it forgives a noisy end.
_PER_BOUND, _PER_COLD_START, _PER_HOT_END = 2.0, 0.1, 0.5


@dataclass(frozen=True)
class Curve:
    rate: float
    """The logarithm of the overall rate. Curves that agree in it are equally far from their best peak."""
    shape: Array
    promise: float
    """What is known of the shape before any run: 0 for the best, and lower for one that does not anneal."""
    spent: Array
    """The share of the summed rates that has been used, at each of `POINTS` + 1 even points of the run."""
    top: float
    """When the rate first reaches its peak."""
    end: float
    """The last rate, as a share of the peak."""


@lru_cache(maxsize=8192)
def curve_of(schedule: Schedule) -> Curve:
    rates = _expected_rates(schedule)
    heights = rates / rates.mean()
    start, tail, end = heights[:5].mean(), heights[-20:].mean(), heights[-3:].mean()
    centre = heights @ np.linspace(0, 1, POINTS) / POINTS
    shape = np.array([math.log(heights.max()), math.sqrt(start), math.sqrt(tail), math.sqrt(end), centre])
    distance, noise = _bound(rates)
    promise = -_PER_BOUND * math.log(math.sqrt(distance * noise) / _LEAST_BOUND)
    promise -= _PER_COLD_START * start + _PER_HOT_END * end
    spent = np.append(0, heights.cumsum() / POINTS)
    # The last point lies one step short of the end.
    last = float(np.clip(2 * rates[-1] - rates[-2], 0, rates[-1]) / rates.max())
    return Curve(
        math.log(noise / distance) / 2, shape, promise, spent, float(rates.argmax()) / POINTS, round(last, 3)
    )


def _expected_rates(schedule: Schedule) -> Array:
    if schedule.controller():  # Until it has run, suppose that it drops twice, late.
        factor = float(schedule.shape.get("factor", 0.1))
        schedule = schedule.replace(multipliers=[1] * 6 + [factor] * 3 + [factor**2])
    return schedule.rates(POINTS)


def _bound(rates: Array) -> tuple[float, float]:
    """The two terms of a bound on the last loss of convex SGD (Schaipp et al., arXiv 2501.18965).

    With S and Q the sums of the rates and of their squares from step k on, they are 1 / 2S₁ and
    Q₁ / 2S₁ + ½ Σ (r_k / S_{k+1}) (Q_k / S_k). The best peak makes them equal.
    """
    rates = rates[rates > 1e-6 * rates.max()]
    sums, squares = rates[::-1].cumsum()[::-1], np.square(rates)[::-1].cumsum()[::-1]
    # Each rate is taken as lasting over its step, which keeps a sudden last drop from counting as endless.
    last = np.sum(rates[:-1] / (sums[1:] + rates[:-1] / 2) * squares[:-1] / sums[:-1])
    return float(1 / (2 * sums[0])), float(squares[0] / (2 * sums[0]) + last / 2)


_LEAST_BOUND = math.sqrt(math.prod(_bound(Schedule("linear", peak=1).rates(POINTS))))
