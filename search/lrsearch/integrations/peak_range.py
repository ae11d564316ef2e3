"""The range test of a loop: short runs at rates half a decade apart, judged by their last score."""

import math
from collections.abc import Callable
from itertools import pairwise

from lrsearch.errors import LrsearchError
from lrsearch.integrations.first_run import FirstRun, usual_run
from lrsearch.integrations.loop import Loop
from lrsearch.schedules import Range, Schedule
from lrsearch.training import rate_walk

_GENTLE = 0.5
"""A run that moves the weights by less than this share of their size has not wrecked them."""
_A_TREND = 4


def find_loop_range(loop: Loop, first: FirstRun, notify: Callable[[str], None]) -> Range:
    """It begins at the user's own schedule, or else at the rate that the optimizer was made with."""
    usual, metric = loop.settings.schedules.todays_peak or first.usual_rate, first.summary.metric
    origin = first.summary.untrained[:1]
    gentle: dict[int, float] = {}

    def loss_at(step: int) -> float:
        """Measured from the untrained score, so that neither the metric's scale nor its offset counts."""
        schedule = Schedule("linear", peak=rate_walk.rate(step), warmup=0.2)
        run = loop.run_aside(usual_run(loop, schedule), first.summary.short_length)
        found = "diverged" if run.diverged else f"{metric} {run.reports[-1].score:.6g}"
        notify(f"Range test, a short run at peak {schedule.peak:g}: {found}.")
        if run.diverged:
            return math.inf
        origin.append(run.reports[-1].score)  # It stands in, should an untrained model have no score.
        loss = loop.sign * (origin[0] - run.reports[-1].score)
        if run.moved is not None and run.moved < _GENTLE:
            gentle[step] = loss
        return loss

    def may_be_too_low(step: int) -> bool:
        """A net that a high rate has killed scores as an untrained one does."""
        return first.run.moved is None or (
            step in gentle and (min(gentle.values()) <= 0 or len(gentle) >= _A_TREND)
        )

    losses = rate_walk.walk(loss_at, usual, 0.0, may_be_too_low)
    if not any(map(math.isfinite, losses.values())):
        raise LrsearchError(f"The {metric} is not finite at any rate, even at one that moves nothing.")
    # Under the wrong direction, a net that has blown up passes for the best.
    trend = [loss for _, loss in sorted(gentle.items())]
    only_harms = len(trend) >= _A_TREND and trend[0] >= 0 and all(low < high for low, high in pairwise(trend))
    never_gains = first.summary.untrained and min(losses.values()) >= 0
    if only_harms or never_gains or not (found := rate_walk.range_of(losses)):
        raise LrsearchError(
            f"Nothing learnt: in short runs at peaks from {rate_walk.span(losses)}, training does not "
            f'improve the {metric}. Is direction = "{loop.settings.direction}" right, and does the {metric} '
            "depend on the model that is trained? If only a full run shows a gain, give schedules.peak a "
            "range."
        )
    return found
