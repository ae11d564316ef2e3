"""The first runs: one good shape, at rates that walk until the best has a worse one on each side."""

import math
from collections.abc import Sequence

from lrsearch.config.spaces import point_in
from lrsearch.schedules import Range
from lrsearch.strategy.model.evidence import Evidence

MOST_RUNS = 10

_FIRST = (0.62, 0.38)
"""Positions in the range of peaks."""
_SMALLEST_STRIDE, _LARGEST_STRIDE = 2.0, 5.5
# As shares of what the best run gains over an untrained model.
_TIE_BELOW, _TIE_ABOVE, _STILL_LEARNS = 0.05, 0.002, 0.3


def next_peak(runs: Sequence[Evidence], start: Range, limits: Range, untrained: float | None) -> float | None:
    """After these `runs` of the opening. None if there is nothing to add, at least until they have ended."""
    if len(runs) < len(_FIRST):
        return point_in(start, _FIRST[len(runs)])
    if len(runs) >= MOST_RUNS or any(run.is_running for run in runs):
        return None
    runs = sorted(runs, key=lambda run: run.schedule.peak)
    stride = point_in(start, _FIRST[0]) / point_in(start, _FIRST[1])
    stride = min(max(stride, _SMALLEST_STRIDE), _LARGEST_STRIDE)
    scores = [-math.inf if run.score is None else run.score for run in runs]
    is_luck = _may_be_luck(scores, untrained)
    stride = stride**2 if max(scores) == -math.inf else _LARGEST_STRIDE if is_luck else stride
    lowest, highest = runs[0].schedule.peak, runs[-1].schedule.peak
    down, up = _open_ends(scores, untrained, is_luck)
    peaks = [max(lowest / stride, limits.low)] * (down and lowest > limits.low)
    peaks += [min(highest * stride, limits.high)] * (up and highest < limits.high)
    return peaks[len(runs) % len(peaks)] if peaks else None


def _may_be_luck(scores: list[float], untrained: float | None) -> bool:
    """Among rates that all kill a net, or all leave it as it was, the best is only the luckiest.

    Below a true best, a rate still learns a good part of as much, and none does harm.
    """
    if untrained is None:
        return False
    *lower, gain = (score - untrained for score in scores[: scores.index(max(scores)) + 1])
    return gain <= 0 or bool(lower and (lower[-1] < _STILL_LEARNS * gain or min(lower) < 0))


def _open_ends(scores: list[float], untrained: float | None, is_luck: bool) -> tuple[bool, bool]:
    """Whether something better may lie below the lowest rate, and above the highest."""
    best = max(scores)
    if best == -math.inf:
        return True, False
    gain = 0.0 if untrained is None else best - untrained
    # Rates that are all too high may all learn the same little, such as the targets' mean.
    down, up = scores[0] >= best - _TIE_BELOW * abs(gain), scores[-1] >= best - _TIE_ABOVE * abs(gain)
    place = scores.index(best)
    above = scores[place + 1 :]
    return down or (is_luck and place < 3), up or (is_luck and len(above) < 2 and -math.inf not in above)
