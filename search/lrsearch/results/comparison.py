"""Whether one schedule beats another by more than seed noise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import fmean, stdev

lazy from scipy.special import ndtri, stdtrit

from lrsearch.config.settings import MOST_SEEDS
from lrsearch.records.state import RISK

POWER = 0.8
ROUNDING = 0.5
"""What a difference's spread may hide, in steps of the metric. Rounding two scores accounts for 0.41."""


class Finding(StrEnum):
    BETTER = "better"
    EQUIVALENT = "equivalent"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Gain:
    """A mean paired difference with its interval. Positive is better, whichever way the metric points."""

    mean: float
    low: float
    high: float
    finding: Finding
    seeds_needed: int | None = None
    """If undecided, the seeds in all that would probably decide it. None if no allowed number would."""


def coarseness(scores: Iterable[float]) -> float:
    """The finest step that the scores are seen to take, such as one example's worth of accuracy."""
    gaps = (
        high - low for low, high in pairwise(sorted(scores)) if not math.isclose(low, high, rel_tol=1e-13)
    )
    return min(gaps, default=0.0)


def measure_gain(
    differences: Sequence[float],
    comparisons: int,
    margin: float,
    step: float = 0.0,
    risk: float = RISK,
    next_risk: float = RISK,
) -> Gain:
    """A paired t interval, widened by Bonferroni's rule so that all `comparisons` hold at once.

    `risk` is this look's chance of a false claim, and `next_risk` that of a look with more seeds. Scores that
    move in steps can agree by chance, which would pass for an absence of noise.
    """
    mean, spread, seeds = (
        fmean(differences),
        math.hypot(stdev(differences), ROUNDING * step),
        len(differences),
    )
    half_width = _critical_t(seeds, risk / comparisons) * spread / math.sqrt(seeds)
    low, high = mean - half_width, mean + half_width
    if -margin <= low and high <= margin:
        return Gain(mean, low, high, Finding.EQUIVALENT)
    if low > 0 and mean >= margin:
        return Gain(mean, low, high, Finding.BETTER)

    # The interval has to shrink until it clears zero, or else fits within the margin.
    room = mean if mean >= margin else margin - abs(mean)
    enough = (
        more
        for more in range(seeds + 1, MOST_SEEDS + 1)
        if (_critical_t(more, next_risk / comparisons) + ndtri(POWER)) * spread / math.sqrt(more) < room
    )
    return Gain(mean, low, high, Finding.UNDECIDED, next(enough, None))


def _critical_t(seeds: int, risk: float) -> float:
    return -float(stdtrit(seeds - 1, risk / 2))
