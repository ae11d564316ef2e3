"""An engine for each grid of a multiscale task, behind one `Engine`, and the boost from one to the next."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from lrsearch.config.runs import RunSpec
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.boosting import Picture, boosted, picture
from lrsearch.multiscale.ladder import Ladder, LadderController
from lrsearch.multiscale.task import Multiscale
from lrsearch.schedules import Controller
from lrsearch.training.engines.base import EngineSetup, KeepsStatistics, MakeEngine, SharesMoments
from lrsearch.training.extension import RunHooks
from lrsearch.training.scoring import Scorer
from lrsearch.training.task import Data, Task


class GridEngine(RunHooks):
    """Trains one run, on the grid that it has reached."""

    def __init__(self, setup: EngineSetup, multiscale: Multiscale, make: MakeEngine):
        self._setup = setup
        self._multiscale = multiscale
        self._engines: dict[int, SharesMoments] = {}
        for grid in multiscale.grids:
            engine = make(replace(setup, task=multiscale.on_grid(setup.task, grid)))
            if not isinstance(engine, SharesMoments):
                raise LrsearchError('This task\'s fused engine cannot boost. Set training.engine = "torch".')
            self._engines[grid] = engine
        self._training_data: Scorer | None = None
        self._climb: LadderController | None = None
        self.grid = multiscale.grids[-1]

    def controllers(self, spec: RunSpec, epochs: int) -> list[Controller]:
        ladder = Ladder.of(spec.params)
        self._climb = LadderController(ladder, epochs) if ladder else None
        return [self._climb] if self._climb else []

    def starting_task(self, task: Task) -> Task:
        # A checkpoint holds the grid of its last epoch. A boost that is due comes with the next.
        self.grid = self._climb.last_grid if self._climb else self._multiscale.grids[-1]
        return self._multiscale.on_grid(task, self.grid)

    def before_epoch(self) -> None:
        if self._climb and self._climb.grid != self.grid:
            self._boost(self._climb.grid)

    def figures(self) -> dict[str, float]:
        if self._climb is None:
            return {}
        recognised = self._recognised(timed=self._climb.ladder.goal(self.grid) is not None)
        return {"grid": self.grid, "recognised": recognised, "cpu_seconds": self.cpu_seconds}

    def attachments(self) -> dict[str, Any]:
        """The hidden units around the run's boosts, and as they are now."""
        pictures = self._pictures + self._picture("at the end") if self._climb else []
        return {"pictures": pictures} if pictures else {}

    def start(self, slot: int, model: nn.Module, params: Mapping[str, Any]) -> None:
        self._params = params
        self._pictures: list[Picture] = []
        self.cpu_seconds = 0.0
        """This thread's time in the run's updates and boosts, and in the counts that its rules needed."""
        self._engine.start(slot, model, params)

    def _boost(self, grid: int) -> None:
        """Go on with the same run on a finer grid."""
        self._pictures += self._picture("before a boost")
        with self._timed():
            model, moments = boosted(
                self._setup.task, self._multiscale, self.model(0), self._engine.moments(), grid
            )
            self.grid = grid
            self._engine.start(0, model, self._params)
            self._engine.set_moments(moments)
        if grid == self._multiscale.grids[-1]:
            self._pictures += self._picture("after the boost")

    def _recognised(self, *, timed: bool) -> float:
        """The share of the training examples that the current weights recognise."""
        if self._training_data is None:
            task = self._multiscale.counting(self._setup.task)
            self._training_data = Scorer(task, task.train, self._setup.batch_size, self._setup.device)
        with self._timed(timed):
            return self._training_data.scores(self, self.weights(), [0])[0].checked()

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        with self._timed():
            return self._engine.advance(order, rates)

    def weights(self) -> Tensor:
        return self._engine.weights()

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        return self._engine.predict(data, weights)

    def recalibrate(self, weights: Tensor) -> Tensor:
        return self._engine.recalibrate(weights) if isinstance(self._engine, KeepsStatistics) else weights

    def model(self, slot: int) -> nn.Module:
        return self._engine.model(slot)

    def state(self, slot: int) -> dict[str, Any]:
        own = {"pictures": list(self._pictures), "cpu_seconds": self.cpu_seconds}
        return own | {"engine": self._engine.state(slot)}

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        """The slot must have been started on the grid that `state` was taken on."""
        self._pictures, self.cpu_seconds = list(state["pictures"]), state["cpu_seconds"]
        self._engine.restore(slot, state["engine"])

    @property
    def _engine(self) -> SharesMoments:
        return self._engines[self.grid]

    def _picture(self, moment: str) -> list[Picture]:
        units = self._multiscale.units
        return [picture(units(self.model(0)), moment)] if units else []

    @contextmanager
    def _timed(self, counts: bool = True) -> Iterator[None]:
        started = time.thread_time()
        yield
        self.cpu_seconds += counts * (time.thread_time() - started)
