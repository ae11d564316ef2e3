"""What is known of each run, as the model takes it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from lrsearch.records.trials import Outcome
from lrsearch.schedules import PEAK, Schedule
from lrsearch.strategy.model.curves import Curve, curve_of


@dataclass(frozen=True, eq=False)
class Evidence:
    number: int
    schedule: Schedule
    values: Mapping[str, Any]
    """All that was asked of the run, under its names in Optuna."""
    outcome: Outcome
    score: float | None = None
    """Larger is better. For a pruned run, the forecast that ended it, if one did."""
    length: float = 1.0
    """As a share of a full run."""
    signal: Sequence[float] = ()
    """At each of the pruner's rounds so far. Larger is better, and NaN is a round that says nothing."""
    is_eligible: bool = True
    """Whether it lies within what is searched now."""
    is_carried: bool = False
    """Whether it is of another study, whose scores have another level and may have another meaning."""

    def moved(self, rate: float) -> Self:
        """With this much added to the logarithm of its rates."""
        peak = min(max(self.schedule.peak * math.exp(rate), PEAK.low or 0), PEAK.high or 0)
        return replace(self, schedule=self.schedule.replace(peak=peak))

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.schedule)

    @property
    def is_running(self) -> bool:
        return self.outcome is Outcome.RUNNING

    @property
    def is_finished(self) -> bool:
        return self.outcome is Outcome.FINISHED
