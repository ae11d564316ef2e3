"""What the callbacks for Lightning and Hugging Face share."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import torch

from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.integrations.order import Mistake
from lrsearch.integrations.trial import LoopTrial
from lrsearch.schedules import Schedule
from lrsearch.schedules.torch_scheduler import RateTable

if TYPE_CHECKING:
    from lrsearch.results.best import Best

type Source = LoopTrial | Best | Schedule | str


class TrainerLink:
    """Ties a trainer's count of updates to a trial, or to a schedule that has been chosen."""

    def __init__(self, source: Source, metric: str | None) -> None:
        self.trial = source if isinstance(source, LoopTrial) else None
        if self.trial and not metric:
            raise Mistake("Name the metric to report, as in ScheduleCallback(trial, metric=...).")
        schedule = Schedule.parse(source) if isinstance(source, str) else getattr(source, "schedule", source)
        if not isinstance(schedule, Schedule):
            raise LrsearchError(f"Expected a trial, an answer or a schedule; got a {type(source).__name__}.")
        self._schedule, self._metric = schedule, str(metric)
        self.scheduler: RateTable | None = None
        """Only while the trainer trains, so that no later score, as of test data, is reported."""
        self.reported_at = 0
        # The trial's own would count as read, and hide a seed that the function has fixed.
        seed = self.trial and self.trial._run.order.spec.seed
        self.seed = seed if seed == torch.initial_seed() else None
        """The trial's, for a trainer that seeds anew. None if the function has seeded by itself."""

    def refuse_early_stopping(self, callbacks: Iterable[str]) -> None:
        for name in callbacks:
            if self.trial and name.startswith("EarlyStopping"):
                raise Mistake(
                    f"Remove {name}: a schedule is judged at its end, and lrsearch prunes by itself."
                )

    def begin(self, optimizer: torch.optim.Optimizer, total_steps: float, step: int, processes: int) -> None:
        if not 1 <= total_steps < float("inf"):
            raise Mistake("A schedule needs the length of the run, so give the trainer max_steps.")
        if self.trial and processes > 1 and not self.trial._run.ranks:
            raise Mistake(
                f"The trainer has started {processes} processes of its own, which would not share their "
                "trials. Give it one device, or start the script with torchrun."
            )
        make = self.trial.scheduler if self.trial else self._schedule.to_torch
        self.scheduler = make(optimizer, int(total_steps))
        self.set_rate(step)

    def set_rate(self, step: int) -> None:
        """For the update that follows `step` others, whatever the trainer's own scheduler has done."""
        if self.scheduler:
            self.scheduler.seek(step)

    def owes_result(self, step: int) -> bool:
        """Whether the last update has been made, and not yet scored."""
        return bool(self.trial and self.scheduler and self.reported_at < len(self.scheduler.rates) <= step)

    def report(self, metrics: Mapping[str, Any], step: int) -> None:
        if not (self.trial and self.scheduler):
            return
        if self._metric not in metrics:
            raise Mistake(unknown_name("metric", self._metric, metrics))
        self.set_rate(step)
        self.reported_at = step
        self.trial.report(metrics[self._metric])
