"""What a user's function is given."""

from pathlib import Path
from typing import Any, SupportsFloat

import torch

from lrsearch.integrations.order import Mistake
from lrsearch.integrations.run import LoopRun
from lrsearch.schedules import Schedule
from lrsearch.schedules.timeline import Array
from lrsearch.schedules.torch_scheduler import RateTable


class LoopTrial:
    """One run to train: how long, with which rates and parameters, and where its scores go."""

    def __init__(self, run: LoopRun) -> None:
        self._run, self._order = run, run.order
        self._params = dict(run.order.spec.params)

    def __repr__(self) -> str:
        return f"<Trial of {self._order.length} {self._order.unit}s: {self.schedule.label()}>"

    @property
    def steps(self) -> int:
        """The updates in this run, which may be fewer than in a full one."""
        return self._length("step")

    @property
    def epochs(self) -> int:
        """The epochs in this run, which may be fewer than in a full one."""
        return self._length("epoch")

    @property
    def seed(self) -> int:
        """torch, NumPy and `random` are already seeded with it."""
        self._run.read.add("seed")
        return self._order.spec.seed

    @property
    def params(self) -> dict[str, Any]:
        self._run.read.add("params")
        return self._params

    @property
    def schedule(self) -> Schedule:
        return self._order.spec.schedule

    @property
    def folder(self) -> Path:
        """Where to save checkpoints. It is empty, or holds what an earlier attempt at this run saved."""
        self._order.folder.mkdir(parents=True, exist_ok=True)
        return self._order.folder

    def scheduler(self, optimizer: torch.optim.Optimizer, total_steps: int) -> RateTable:
        """A scheduler to step after every update.

        The group with the highest lr gets the schedule's rates. The other groups keep their ratios to it, and
        so does any further optimizer.
        """
        return self._run.scheduler(optimizer, total_steps)

    def rates(self, total_steps: int) -> Array:
        """The rate of each update, for an optimizer that is not torch's."""
        return self._run.rates(total_steps)

    def report(self, score: SupportsFloat, step: int | None = None) -> None:
        """Record the validation score so far. It raises to end a run that is pruned or has diverged.

        The last score is the run's result. `step`, the updates so far, is for a loop with no scheduler.
        """
        self._run.report(score, step)

    def _length(self, unit: str) -> int:
        if unit != self._order.unit:
            raise Mistake(f"This study counts {self._order.unit}s, so use trial.{self._order.unit}s.")
        self._run.read.add("length")
        return self._order.length
