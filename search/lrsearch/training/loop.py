"""The one training loop. It owns data order, rates, weight averaging, divergence and checkpoints."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lrsearch.config.runs import RunSpec, derive_seed
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.records.epochs import EpochResult
from lrsearch.schedules.parameters import MOST_UPDATES
from lrsearch.training import data
from lrsearch.training.divergence import LossLimit
from lrsearch.training.engines.base import EngineSetup, KeepsStatistics
from lrsearch.training.engines.choice import choose_engine, release_memory
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.faults import is_out_of_memory
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded
from lrsearch.training.rehearsal import Rehearsal, rehearse
from lrsearch.training.routing import configured
from lrsearch.training.runs import Run, load_checkpoint, save_checkpoint
from lrsearch.training.scoring import Score, Scorer
from lrsearch.training.staging import open_device, staged
from lrsearch.training.task import Task

__all__ = ["Pack", "PackLost", "PackShrunk", "Run"]

SNAPSHOTS = 8
"""How many times in an epoch the weights are added to their mean."""
OUT_OF_MEMORY = "Memory ran out"


class PackShrunk(Exception):
    """An epoch failed and the pack is now smaller. No run advanced; those that stay lost nothing."""

    def __init__(self, cause: str, size: int, evicted: list[Run]) -> None:
        super().__init__(f"{cause}: the pack shrank to {size}.")
        self.evicted = evicted
        """The runs that no longer fit, and are no longer in the pack."""


class PackLost(LrsearchError):
    """The pack is of no more use."""


class Pack:
    """Trains up to `size` runs side by side, an epoch at a time. Runs come and go between epochs.

    They share the `params` that make the model, the loss and the batches, and may differ in the others.
    """

    def __init__(
        self,
        task: Task,
        training: TrainingSettings,
        device: str,
        most_runs: int = 1,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        if most_runs < 1:
            raise LrsearchError(f"A pack holds at least 1 run; got {most_runs}.")
        task, training = configured(task, training, params)
        self._training = training
        self._params = {**training.values, **(params or {})}
        self.asked_for = most_runs
        self._device = open_device(device)
        self._task = staged(task, training, self._device)
        self._examples = data.size(self._task.train)
        self._batches = math.ceil(self._examples / training.batch_size)
        self._loss_limit = LossLimit(self._task, training.batch_size, self._device)
        self._validation = Scorer(task, self._task.validation, training.batch_size, self._device)
        self._test_scores: dict[int, Score] = {}
        self._slots: dict[Run, int] = {}
        self.updates = training.epochs * self._batches
        """The number of updates in one whole run."""
        if self.updates > MOST_UPDATES:
            raise LrsearchError(
                f"A run may have {MOST_UPDATES:,} updates; got {self.updates:,}, in {training.epochs} epochs "
                f"of {self._batches:,} batches."
            )
        self.notes: list[str] = []
        """What the user should be told, such as why the model could not be packed."""
        self._build(most_runs)

    @property
    def runs(self) -> list[Run]:
        """The runs in the pack, oldest first. A finished one stays until it is removed."""
        return list(self._slots)

    @property
    def is_packed(self) -> bool:
        """Whether its engine is one that can train several runs at once."""
        return isinstance(self._engine, PackedEngine)

    def rehearse(self, seeds: Sequence[int], *, test: bool, hurry: bool = True) -> Rehearsal:
        """Try untrained models, while the pack is empty. With `test`, on the test data too.

        In a `hurry`, what is slow is tried on a few examples only.
        """
        while True:
            training = self._training
            setup = EngineSetup(self._task, training.optimizer, training.batch_size, self._device, self.size)
            try:
                scorers = self._validation, self._test if test else None
                return rehearse(self._engine, setup, self._params, *scorers, seeds, hurry=hurry)
            except LrsearchError as error:
                if self.size == 1 or not is_out_of_memory(error):
                    raise
            self._shrink({}, OUT_OF_MEMORY)

    def add(self, spec: RunSpec, resume: Path | None = None, *, signal: bool = True) -> Run:
        """Start a run in a free slot, from the checkpoint `resume` if that is readable and is this run's.

        Without the pruning `signal`, its averaged weights are not scored, and the plain score stands in.
        """
        if len(self._slots) == self.size:
            raise ValueError(f"The pack is full: it holds {self.size}.")
        if self._training.data == "all" and spec.schedule.controller() is not None:
            raise LrsearchError(
                f'With training.data = "all", {spec.schedule.family} would set its rates from the test data. '
                "Replay a finished trial instead."
            )
        if resume is not None:
            with suppress(Exception):  # a damaged file fails in too many ways to list
                run = self._new_run(spec, signal)
                return self._seat(run, load_checkpoint(resume, self._identity(spec), run))
        return self._seat(self._new_run(spec, signal))

    def remove(self, run: Run) -> None:
        """Free the run's slot. Ask for its model, test score or checkpoint first."""
        self._slots.pop(run, None)

    def train_epoch(self) -> None:
        """Advance every unfinished run by one epoch.

        A pack that fails as a whole halves, and raises PackShrunk. That frees memory, or else in the end
        leaves the run that is at fault alone with its error.
        """
        active = {run: slot for run, slot in self._slots.items() if not run.finished}
        if not active:
            return
        self._test_scores = {}
        # All slots step together, so a pack keeps a way back: for finished runs, and should the epoch fail.
        before = self._engine.states() if isinstance(self._engine, PackedEngine) and self.size > 1 else None
        try:
            results = self._epoch(active)
        except (Exception, SystemExit) as error:
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else f"An epoch raised {type(error).__name__}"
            if before is None and cause == OUT_OF_MEMORY:
                raise LrsearchError(
                    f"One run does not fit in the memory of {self._device} at training.batch_size = "
                    f"{self._training.batch_size}: {error}"
                ) from None
            if before is None:
                raise
        else:
            for run, slot in self._slots.items():
                if before and run not in active:
                    self._engine.restore(slot, before(slot))
            for run in active:
                if not run.error:
                    run.record(results.get(run))
            return
        states = {run: before(slot) for run, slot in self._slots.items()}
        raise self._shrink(states, cause)  # outside `except`, whose traceback holds on to the memory

    def test(self, run: Run) -> float | None:
        """The metric on the test data, or None if there is none or the run has diverged."""
        if run.diverged or self._test is None:
            return None
        if self._slots[run] not in self._test_scores:
            ended = [slot for each, slot in self._slots.items() if each.finished or each is run]
            self._test_scores = self._test.scores(self._engine, self._engine.weights(), ended)
        score = self._test_scores[self._slots[run]].checked()
        return score if math.isfinite(score) else None

    def model(self, run: Run) -> nn.Module:
        """A copy of the run's model as it stands, on the CPU and in evaluation mode."""
        return self._engine.model(self._slots[run]).eval()

    def attachments(self) -> dict[str, Any]:
        """What the task's extension has to show of the one run."""
        return self._hooks.attachments()

    def checkpoint(self, run: Run, path: Path) -> None:
        """Save the run, for `add` to resume."""
        save_checkpoint(path, self._identity(run.spec), run, self._engine.state(self._slots[run]))

    @cached_property
    def _test(self) -> Scorer | None:
        test = self._task.test
        return None if test is None else Scorer(self._task, test, self._training.batch_size, self._device)

    def _epoch(self, active: dict[Run, int]) -> dict[Run, EpochResult]:
        """Train and score. A run whose loss or weights gave out has no result."""
        started = time.perf_counter()
        order, rates = self._order, np.zeros((self.size, self._batches))
        for run, slot in active.items():
            rates[slot] = run.epoch_rates()
            if self._training.shuffle:
                order[slot] = run.epoch_order(self._examples)
        self._hooks.before_epoch()
        with seeded(derive_seed(*(run.epoch_seed("dropout") for run in active)), self._device):
            losses, averaged = self._update(order, torch.from_numpy(rates), list(active.values()))
            if self._training.shuffle and self._device.type != "cpu":
                for run in active:  # while the device is still at work
                    run.draw_next_order(self._examples)
            weights = self._engine.weights()
            healthy = (self._loss_limit.allows(losses.cpu()) & weights.isfinite().all(dim=1).cpu()).tolist()
            seconds = time.perf_counter() - started
            if not (sound := {run: slot for run, slot in active.items() if healthy[slot]}):
                return {}
            judged = [slot for run, slot in sound.items() if run.gives_signal]
            if judged and isinstance(self._engine, KeepsStatistics):
                averaged = self._engine.recalibrate(averaged)
        plain = self._validation.scores(self._engine, weights, sound.values())
        signal = plain | (self._validation.scores(self._engine, averaged, judged) if judged else {})
        results, means, more = {}, losses.tolist(), {"updates": self._batches, **self._hooks.figures()}
        for run, slot in sound.items():
            run.error, run.ignores_input = plain[slot].error or signal[slot].error, plain[slot].ignores_input
            results[run] = EpochResult(means[slot], plain[slot].value, signal[slot].value, seconds, more)
        return results

    def _update(self, order: Tensor, rates: Tensor, active: list[int]) -> tuple[Tensor, Tensor]:
        """Make an epoch's updates. Returns each slot's mean loss and the mean of its snapshots."""
        batch_size = self._training.batch_size
        edges = sorted({self._batches * span // SNAPSHOTS for span in range(SNAPSHOTS + 1)})
        losses = weights = torch.zeros(())
        for start, stop in pairwise(edges):
            rows = order[:, start * batch_size : stop * batch_size].contiguous()
            losses = losses + self._engine.advance(rows, rates[:, start:stop].contiguous()) / self._examples
            weights = weights + self._engine.weights()
            # Only a CPU can look at the loss without waiting.
            if self._device.type == "cpu" and not self._loss_limit.allows(losses[active]).any():
                break
        return losses, weights / (len(edges) - 1)

    def _build(self, most_runs: int) -> None:
        chosen = choose_engine(self._task, self._training, self._device, most_runs)
        self._engine, self._hooks = chosen.engine, chosen.hooks
        self.engine_name = chosen.name
        self.size = chosen.slots
        """The most runs that the pack holds at once."""
        self._order = torch.arange(self._examples).repeat(self.size, 1)
        self.notes += chosen.notes

    def _shrink(self, states: dict[Run, dict[str, Any]], cause: str) -> PackShrunk:
        """Halve the pack, keeping the runs that have come furthest."""
        del self._engine
        release_memory()
        runs = sorted(self._slots, key=lambda run: (run.finished, len(run.history)), reverse=True)
        self._slots = {}
        try:
            self._build(self.size // 2)
            staying = runs[: self.size] if self.engine_name != "torch" else []
            for run in staying:
                self._seat(run, states[run])
        except Exception as error:
            raise PackLost(f"{cause}, and no smaller pack could be made. {error}") from None
        self.notes.append(f"{cause}: training {self.size} runs at a time from now on.")
        return PackShrunk(cause, self.size, evicted=runs[len(staying) :])

    def _new_run(self, spec: RunSpec, signal: bool) -> Run:
        epochs, maximize = spec.length or self._training.epochs, self._task.goal == "maximize"
        return Run(spec, epochs, self._batches, maximize, self._hooks.controllers(spec, epochs), signal)

    def _seat(self, run: Run, state: dict[str, Any] | None = None) -> Run:
        slot = min(set(range(self.size)) - set(self._slots.values()))
        model = new_model(self._hooks.starting_task(self._task), run.spec.seed)
        self._engine.start(slot, model, {**self._params, **run.spec.params})
        if state is not None:
            self._engine.restore(slot, state)
        self._slots[run] = slot
        self._test_scores = {}
        return run

    def _identity(self, spec: RunSpec) -> str:
        """What a checkpoint must have in common with the run that resumes from it."""
        training = [
            getattr(self._training, key) for key in ("epochs", "batch_size", "optimizer", "data", "shuffle")
        ]
        return repr((spec, self.engine_name, self._examples, training))
