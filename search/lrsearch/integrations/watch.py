"""Watches an optimizer, to make sure that each update uses the schedule's rate."""

import math

from lrsearch.integrations.order import Mistake
from lrsearch.schedules.torch_scheduler import RateTable

_MOST_SKIPPED = 32
"""Under mixed precision, a gradient scaler skips the first updates while it finds its scale."""


class RateWatch:
    """The scheduler's count says which update is being made, so a resumed scheduler needs no telling."""

    def __init__(self, scheduler: RateTable, may_resume: bool) -> None:
        self.scheduler = scheduler
        self.updates = 0
        self._may_resume = may_resume
        self._total = len(scheduler.rates)
        self._first = self._last = -1

    @property
    def step(self) -> int:
        """The updates so far, whether or not the scheduler has been stepped after the last."""
        return max(self.scheduler.last_epoch, self._last + 1)

    def note_update(self) -> None:
        index = self.scheduler.last_epoch
        if index == self._last:
            raise Mistake(
                f"The optimizer made update {self.updates + 1} with no scheduler.step() since the one "
                "before. Call scheduler.step() after every optimizer.step(), not once an epoch, and give "
                "trial.scheduler the number of updates in the whole run."
            )
        if not self.updates:
            self._first = index
        self.updates, self._last = self.updates + 1, index
        if self._first > _MOST_SKIPPED and not self._may_resume:
            raise Mistake(
                f"The scheduler was at step {index} before the first update. Step it only after "
                "optimizer.step(), and load no checkpoint but from trial.folder: any other is another run's."
            )
        if index >= self._total:
            self.check_pace()
            if self._first == 1 and self.updates == self._total:
                raise Mistake(
                    "scheduler.step() comes before optimizer.step(), which skips the first rate. Swap them."
                )
            raise Mistake(
                f"The loop went on past the {self._total} updates that its scheduler was made for. Take its "
                "length from the trial, as the search also asks for short runs, and count every update, also "
                "that of a short last batch or group."
            )
        self._check_rates(index)

    def check_pace(self) -> None:
        if self.updates > 1 and (pace := round((self._last - self._first) / (self.updates - 1))) > 1:
            raise Mistake(
                f"scheduler.step() is called {pace} times for each update, as if for every micro-batch. Call "
                "it only where optimizer.step() is called, and count the run's length in updates."
            )

    def check_length(self) -> None:
        if not self.updates and not self._may_resume:
            raise Mistake(
                "The optimizer that was given to trial.scheduler made no update. Is another in use?"
            )
        if self.step != self._total:
            resumed = " On resuming, load the scheduler's state too." * self._may_resume
            raise Mistake(
                f"The run ended at step {self.step}, but its scheduler was made for {self._total} updates. "
                "Remove any early stopping, since a schedule is judged at its end. With accumulation, count "
                f"updates and not batches.{resumed}"
            )

    def _check_rates(self, index: int) -> None:
        for group, rate in zip(self.scheduler.optimizer.param_groups, self.scheduler.get_lr(), strict=True):
            if not math.isclose(used := float(group["lr"]), rate, rel_tol=1e-6):
                raise Mistake(
                    f"Update {index + 1} used the rate {used:.7g}, not the schedule's {rate:.7g}: something "
                    'else sets it. Remove any other scheduler, and any line that writes to a group\'s "lr".'
                )
