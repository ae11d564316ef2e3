"""One run's progress, and its checkpoints."""

import io
import math
import os
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lrsearch.config.runs import EpochResult, GridEpoch, RunSpec, derive_seed
from lrsearch.schedules import Schedule
from lrsearch.schedules.parameters import TINY


class Run:
    """One run in a pack: what it is, how far it has come, and what its next epoch holds."""

    def __init__(self, spec: RunSpec, epochs: int, batches: int, maximize: bool) -> None:
        self.spec = spec
        self.history: list[EpochResult] = []
        """One entry for each finished epoch. Every number in it is finite."""
        self.diverged = False
        self.error: BaseException | None = None
        """What the task's code raised for this run alone, which ends it."""
        self.ignores_input = False
        """Whether the last epoch's model gave one answer to every example."""
        self._rung = 0
        self._stopped = False
        self._epochs = epochs
        self._batches = batches
        self._sign = 1 if maximize else -1
        self._controller = spec.schedule.controller()
        self._multipliers = [1.0]
        self._rates = spec.schedule.rates(epochs * batches)
        self._drawn: dict[int, Tensor] = {}

    @property
    def finished(self) -> bool:
        """Whether every epoch is done, the stopping rule is met, or the run has diverged or failed."""
        return self.diverged or bool(self.error) or self._stopped or len(self.history) == self._epochs

    @property
    def dead(self) -> bool:
        """Whether it came to its end as a model that ignores its input, as one whose ReLUs have died does."""
        return self.ignores_input and self.finished and not (self.diverged or self.error)

    @property
    def grid(self) -> int | None:
        """The grid of the next epoch, if the run has a ladder."""
        return self.spec.ladder.grids[self._rung] if self.spec.ladder else None

    @property
    def schedule(self) -> Schedule:
        """A schedule that replays the run's rates, with whatever its controller and boosts did to them."""
        if self._controller is None and set(self._multipliers) == {1.0}:
            return self.spec.schedule
        to_come = [self._multipliers[-1]] * (self._epochs - len(self._multipliers))
        return self.spec.schedule.replace(multipliers=(*self._multipliers, *to_come))

    def epoch_seed(self, purpose: str, ahead: int = 0) -> int:
        """A seed for the next epoch. As each epoch has its own, a checkpoint needs no generator's state."""
        return derive_seed(purpose, self.spec.seed, len(self.history) + ahead)

    def epoch_order(self, examples: int) -> Tensor:
        """The order of the examples in the next epoch."""
        drawn = self._drawn.pop(len(self.history), None)
        return self._order(examples) if drawn is None else drawn

    def draw_next_order(self, examples: int) -> None:
        """Draw ahead, during an epoch, what `epoch_order` will give after it."""
        self._drawn = {len(self.history) + 1: self._order(examples, ahead=1)}

    def epoch_rates(self) -> NDArray[np.float64]:
        """One rate for each update of the next epoch."""
        start = len(self.history) * self._batches
        return self._rates[start : start + self._batches]

    def record(self, result: EpochResult | None) -> None:
        """Close an epoch. One with no result, or with a number that is not finite, ends the run."""
        if result is None or not all(map(math.isfinite, astuple(result))):
            self.diverged = True
            return
        self.history.append(result)
        boosts = self._climb(result)
        if not self.finished:
            feedback = self._controller.observe(self._sign * result.accuracy) if self._controller else 1.0
            self._multipliers.append(max(feedback * boosts, TINY))
            if self._multipliers[-1] != self._multipliers[-2]:
                self._rates = self.schedule.rates(len(self._rates))

    def _order(self, examples: int, ahead: int = 0) -> Tensor:
        generator = torch.Generator().manual_seed(self.epoch_seed("order", ahead))
        return torch.randperm(examples, generator=generator)

    def _climb(self, result: EpochResult) -> float:
        """Apply the ladder's rules, and return what the boosts so far multiply the rate by."""
        ladder = self.spec.ladder
        if ladder is None or not isinstance(result, GridEpoch):
            return 1.0
        if ladder.is_done_with(result.grid, len(self.history), self._epochs, result.recognised):
            self._stopped = result.grid == ladder.grids[-1]
            self._rung += not self._stopped
        # Recorded multipliers already hold the boosts' factors.
        return 1.0 if self.spec.schedule.multipliers else ladder.factor**self._rung


def serialised(content: dict[str, Any]) -> bytes:
    """What `torch.save` writes. Given a file itself, it reports a full disk without naming the cause."""
    buffer = io.BytesIO()
    torch.save(content, buffer)
    return buffer.getvalue()


def save_checkpoint(path: Path, identity: str, run: Run, state: dict[str, Any]) -> None:
    """Write a checkpoint so that a kill at any moment leaves the old file or the new one."""
    history = [astuple(result) for result in run.history]
    content = serialised({"identity": identity, "history": history, "diverged": run.diverged, "state": state})
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_checkpoint(path: Path, identity: str, run: Run) -> dict[str, Any]:
    """Bring a new `run` up to the checkpoint, and return the engine's state. Raises on a bad file."""
    saved = torch.load(path, map_location="cpu", weights_only=True)
    if saved["identity"] != identity:
        raise ValueError(f"{path} is a checkpoint of another run")
    for values in saved["history"]:
        run.record((GridEpoch if run.spec.ladder else EpochResult)(*values))
    run.diverged = saved["diverged"]
    state: dict[str, Any] = saved["state"]
    return state
