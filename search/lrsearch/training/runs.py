"""One run's progress, and its checkpoints."""

import io
import math
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lrsearch.config.runs import RunSpec, derive_seed
from lrsearch.records.epochs import EpochResult
from lrsearch.schedules import Controller, Schedule
from lrsearch.schedules.parameters import TINY


class Run:
    """One run in a pack: what it is, how far it has come, and what its next epoch holds."""

    def __init__(
        self,
        spec: RunSpec,
        epochs: int,
        batches: int,
        maximize: bool,
        controllers: Sequence[Controller] = (),
        gives_signal: bool = True,
    ) -> None:
        self.spec, self.gives_signal = spec, gives_signal
        self.history: list[EpochResult] = []
        """One entry for each finished epoch. Every number in it is finite."""
        self.diverged = False
        self.error: BaseException | None = None
        """What the task's code raised for this run alone, which ends it."""
        self.ignores_input = False
        """Whether the last epoch's model gave one answer to every example."""
        self._epochs = epochs
        self._batches = batches
        self._sign = 1 if maximize else -1
        self._controllers = [*filter(None, [spec.schedule.controller()]), *controllers]
        self._multipliers = [1.0]
        self._rates = spec.schedule.rates(epochs * batches)
        self._drawn: dict[int, Tensor] = {}

    @property
    def finished(self) -> bool:
        """Whether every epoch is done, a controller stops it, or the run has diverged or failed."""
        stopped = any(controller.stops for controller in self._controllers)
        return self.diverged or bool(self.error) or stopped or len(self.history) == self._epochs

    @property
    def dead(self) -> bool:
        """Whether it came to its end as a model that ignores its input, as one whose ReLUs have died does."""
        return self.ignores_input and self.finished and not (self.diverged or self.error)

    @property
    def schedule(self) -> Schedule:
        """A schedule that replays the run's rates, with whatever its controllers did to them."""
        if self.spec.schedule.controller() is None and set(self._multipliers) == {1.0}:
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
        if result is None or not all(map(math.isfinite, result.figures().values())):
            self.diverged = True
            return
        self.history.append(result)
        figures = result.figures()
        feedback = math.prod(each.observe(self._sign * result.score, figures) for each in self._controllers)
        if not self.finished:
            # Recorded multipliers already hold what the controllers did.
            self._multipliers.append(1.0 if self.spec.schedule.multipliers else max(feedback, TINY))
            if self._multipliers[-1] != self._multipliers[-2]:
                self._rates = self.schedule.rates(len(self._rates))

    def _order(self, examples: int, ahead: int = 0) -> Tensor:
        generator = torch.Generator().manual_seed(self.epoch_seed("order", ahead))
        return torch.randperm(examples, generator=generator)


def serialised(content: dict[str, Any]) -> bytes:
    """What `torch.save` writes. Given a file itself, it reports a full disk without naming the cause."""
    buffer = io.BytesIO()
    torch.save(content, buffer)
    return buffer.getvalue()


def save_checkpoint(path: Path, identity: str, run: Run, state: dict[str, Any]) -> None:
    """Write a checkpoint so that a kill at any moment leaves the old file or the new one."""
    history = [asdict(result) for result in run.history]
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
        run.record(EpochResult(**values))
    run.diverged = saved["diverged"]
    state: dict[str, Any] = saved["state"]
    return state
