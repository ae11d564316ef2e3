"""How a range test walks from rate to rate. They are half decades: step k is about 10 ** (k / 2)."""

import math
from collections.abc import Callable

from lrsearch.schedules import Range

_TIE = 0.01
_LOWEST_STEP, _HIGHEST_STEP = -24, 6
# Longer runs prefer lower rates than short ones, so the range reaches further down than up.
_STEPS_BELOW, _STEPS_ABOVE = 3, 1


def walk(
    loss_at: Callable[[int], float],
    usual_rate: float,
    untrained: float,
    may_be_too_low: Callable[[int], bool] = lambda step: True,
) -> dict[int, float]:
    """Climb until a rate diverges or two in a row do worse, then descend until rates are plainly too low.

    A worse loss below the best is no proof of that. Between the rates that all but kill a net and those
    that train it, there are some that only shake it.
    """
    first = min(max(round(2 * math.log10(usual_rate)), _LOWEST_STEP), _HIGHEST_STEP)
    losses = {first: loss_at(first)}
    while (top := max(losses)) < min(_best(losses) + 2, _HIGHEST_STEP) and math.isfinite(losses[top]):
        losses[top + 1] = loss_at(top + 1)

    def is_too_low(step: int) -> bool:
        """Whether it makes less than half of the best rate's progress."""
        lowest = min(losses.values())
        halfway, unharmed = (
            (untrained + lowest) / 2,
            untrained + _TIE * max(abs(untrained), untrained - lowest),
        )
        return step < _best(losses) and lowest < halfway <= losses[step] <= unharmed and may_be_too_low(step)

    while (bottom := min(losses)) > _LOWEST_STEP and not (is_too_low(bottom) and is_too_low(bottom + 1)):
        losses[bottom - 1] = loss_at(bottom - 1)
    return losses


def range_of(losses: dict[int, float]) -> Range | None:
    """Two decades of peak rates around the best, unless no rate did better than another."""
    best = _best(losses)
    if best == _LOWEST_STEP or len(set(losses.values())) == 1:
        return None
    return Range(
        rate(max(best - _STEPS_BELOW, _LOWEST_STEP)), rate(min(best + _STEPS_ABOVE, _HIGHEST_STEP)), log=True
    )


def ties(losses: dict[int, float]) -> list[int]:
    lowest = min(losses.values())
    return [step for step, loss in losses.items() if loss - lowest <= _TIE * abs(lowest)]


def span(losses: dict[int, float]) -> str:
    return f"{rate(min(losses)):g} to {rate(max(losses)):g}"


def rate(step: int) -> float:
    """1, 3, 10, 30 and so on."""
    return float(f"{3 if step % 2 else 1}e{step // 2}")


def _best(losses: dict[int, float]) -> int:
    """The highest step that ties for the lowest loss, or the lowest step if all diverged."""
    return max(ties(losses), default=min(losses))
