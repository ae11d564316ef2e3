"""How a task trains on coarser grids than its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn

from lrsearch.config.params import argument_names
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.records.fingerprints import Measurement
from lrsearch.training.engines.base import Engine, EngineSetup, MakeEngine
from lrsearch.training.extension import Extension, RunHooks
from lrsearch.training.task import Task, accuracy
lazy from lrsearch.multiscale.checks import check_grids, measure_grids
lazy from lrsearch.multiscale.engine import GridEngine

type Carried = Literal["weights", "gradient", "square"]
"""What a boost carries: weights, or the optimizer's running mean of their gradient or of its square."""


@dataclass(frozen=True, kw_only=True)
class Multiscale(Extension):
    """How a task trains on coarser grids than its own."""

    grids: Sequence[int]
    """Rising. The last is that of the task's own `model` and `prepare`."""
    model: Callable[..., nn.Module]
    """Makes a new model for a coarse grid. After the grid, it takes the parameters of the task's `model`."""
    prepare: Callable[[Tensor, int], Tensor]
    """A batch of stored inputs as the model for a coarse grid takes them, in place of `Task.prepare`."""
    boost: Callable[[str, Tensor, int, Carried], Tensor] | None = None
    """`boost(name, values, grid, kind)` is `values` on the finer `grid`, for a tensor whose shape changes."""
    recognised: Callable[[Tensor, Tensor], float | Tensor] = accuracy
    """The share of examples that count as learnt, from outputs and targets."""
    units: Callable[[nn.Module], Tensor] | None = None
    """A model's hidden units as (units, grid, grid), for the overview to draw."""

    cannot_pack = "a task with grids is never packed"

    def __post_init__(self) -> None:
        grids = self.grids
        whole = isinstance(grids, Sequence) and all(type(grid) is int for grid in grids)
        if not whole or not grids or not all(low < high for low, high in pairwise([0, *grids])):
            raise LrsearchError(f"Multiscale.grids must be rising whole numbers above 0; got {grids!r}.")
        for name in ("model", "prepare", "boost", "recognised", "units"):
            value = getattr(self, name)
            if not callable(value) and (name not in ("boost", "units") or value is not None):
                raise LrsearchError(f"Multiscale.{name} must be a function; got {value!r}.")

    def on_grid(self, task: Task, grid: int) -> Task:
        """The plain task that `task` is on one of its grids."""
        if grid == self.grids[-1]:
            return task.keeping_kernels(multiscale=None)
        model = partial(self.model, grid)
        return task.keeping_kernels(
            model=model, prepare=lambda inputs: self.prepare(inputs, grid), multiscale=None
        )

    def counting(self, task: Task) -> Task:
        """The task whose metric is the share of examples that count as learnt."""
        return replace(task, metric=self.recognised, direction="maximize")

    def with_model_params(self, values: Mapping[str, Any]) -> Self:
        for name in values.keys() - argument_names(self.model, 1):
            raise LrsearchError(
                f"The task's model takes params.{name}, so Multiscale.model must take it too."
            )
        return replace(self, model=partial(self.model, **values))

    def engine(self, setup: EngineSetup, make: MakeEngine) -> tuple[Engine, RunHooks]:
        engine = GridEngine(setup, self, make)
        return engine, engine

    def check(self, task: Task, training: TrainingSettings, device: str) -> None:
        check_grids(task, self, training, device)

    def measures(self, task: Task, device: torch.device) -> Iterator[tuple[str, str, str | Measurement]]:
        return (("grids", *measure) for measure in measure_grids(task, self, device))
