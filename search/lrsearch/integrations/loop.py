"""Calls a user's function, one run after another."""

import gc
import shutil
import uuid
import weakref
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import torch

from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import Settings
from lrsearch.integrations.order import Mistake, Order, RunEnded, Traces
from lrsearch.integrations.ranks import Ranks
from lrsearch.integrations.run import LoopRun
from lrsearch.integrations.trial import LoopTrial
from lrsearch.records.epochs import EpochResult
from lrsearch.training.randomness import seeded

Function = Callable[[LoopTrial], object]
Listener = Callable[[EpochResult], bool]

_EXPLODED = 1000
"""Weights that have grown this many times may be finite, while what they compute is not."""


class Loop:
    """`scratch` is where the runs that are no trials get their folders."""

    def __init__(
        self, function: Function, settings: Settings, scratch: Path, ranks: Ranks | None = None
    ) -> None:
        self.function, self.settings, self.ranks = function, settings, ranks
        self.sign = 1 if settings.direction == "maximize" else -1
        self.on_life: Callable[[], None] = lambda: None
        self.spent = 0.0
        """The training so far, in full runs."""
        self._scratch = scratch
        self._traces = Traces()

    def order(self, spec: RunSpec, folder: Path, length: int | None = None, **more: Any) -> Order:
        training = self.settings.training
        return Order(spec, training.unit, length or spec.length or training.length, self.sign, folder, **more)

    def run_aside(
        self, spec: RunSpec, length: int | None = None, hear: Listener = lambda result: False, **more: Any
    ) -> LoopRun:
        """A run of which nothing is kept."""
        folder = self._scratch / f"aside-{uuid.uuid4().hex}"
        try:
            return self.run(self.order(spec, folder, length, **more), hear)
        except Exception as error:
            if length and length < self.settings.training.length and not isinstance(error, Mistake):
                error.add_note(
                    f"lrsearch had asked for a short run: trial.{self.settings.training.unit}s = {length}."
                )
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def run(self, order: Order, hear: Listener = lambda result: False) -> LoopRun:
        """Raises what the function raises, unless its weights had blown up before."""
        if self.ranks and self.ranks.leads:
            self.ranks.send(order)
        run = LoopRun(order, hear, self.on_life, self.ranks, self._traces)
        try:
            self._call(run)
            if run.mistake:
                raise run.mistake
            if not (run.stopped or run.diverged):
                run.check_end()
        finally:
            self._traces = run.traces
            self.spent += run.progress * order.length / self.settings.training.length
            _release(run)
        return run

    def _call(self, run: LoopRun) -> None:
        seed = run.order.spec.seed
        try:
            with closing(run), seeded(seed), suppress(RunEnded):
                torch.manual_seed(seed)  # For whichever accelerator the function uses.
                self.function(LoopTrial(run))
        except (Exception, SystemExit) as error:
            if isinstance(error.__context__, KeyboardInterrupt):  # Lightning turns Ctrl-C into an exit.
                raise KeyboardInterrupt from None
            run.diverged |= (run.moved or 0) > _EXPLODED
            if not run.diverged:  # Many metrics refuse NaN.
                raise


def _release(run: LoopRun) -> None:
    """Trainers keep their models in cycles, and two models may not fit. Collecting is slow, so only then."""
    tensors = [weakref.ref(tensor) for tensor in (run.weights.tensors[:1] if run.weights else ())]
    run.forget_tensors()
    if any(tensor() is not None for tensor in tensors):
        gc.collect()
