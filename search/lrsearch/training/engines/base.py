"""What the training loop asks of an engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from lrsearch.config.optimizers import BATCH_SIZE, OPTIMIZERS, SETTINGS
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.task import Data, Task

# torch.optim.AdamW's defaults. A run's momentum is its first beta.
ADAM_BETA2: float = OPTIMIZERS["adamw"].arguments(momentum=0, weight_decay=0)["betas"][1]
ADAM_EPSILON = 1e-8
# The engines that do without `torch.optim` have these written out.
_OWN_UPDATES, _OWN_SETTINGS = ("sgd", "adamw"), ("momentum", "weight_decay", BATCH_SIZE)

type Moments = dict[str, dict[str, Tensor]]
"""The optimizer's state for each named parameter, on the CPU, under the keys of `torch.optim`."""


@dataclass(frozen=True)
class EngineSetup:
    """What every run on an engine shares."""

    task: Task
    optimizer: str | None
    """A built-in one, or None for the task's own."""
    batch_size: int
    device: torch.device
    slots: int = 1

    @property
    def is_adamw(self) -> bool:
        """As opposed to SGD, for an engine that knows only those two."""
        if self.optimizer not in _OWN_UPDATES:
            raise LrsearchError(f"This engine lacks the optimizer {self.optimizer or 'of the task'}.")
        return self.optimizer == "adamw"


def only_in_torch(training: TrainingSettings) -> str | None:
    """What the study asks of its optimizer that no engine but `torch` has."""
    if training.optimizer not in _OWN_UPDATES:
        return f"the optimizer {training.optimizer}" if training.optimizer else "the task's own optimizer"
    others = (name for name in training.spaces if name not in _OWN_SETTINGS)
    return next(
        (f"training.{name}" for name in others if training.spaces[name] != SETTINGS[name].default), None
    )


class Engine(Protocol):
    """Trains one run in each of its slots, with the updates of `torch.optim`."""

    def start(self, slot: int, model: nn.Module, params: Mapping[str, Any]) -> None:
        """Put a new run in `slot`, with `model`'s weights and a fresh optimizer state."""

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        """Make one update for each rate, and return each slot's loss summed over the examples.

        `order` is int64 (slots, examples): rows of the training data, cut into batches of `batch_size`
        of which the last may be short. `rates` is float64 (slots, batches). Both are on the CPU.
        """

    def weights(self) -> Tensor:
        """The current weights as (slots, n), in the engine's own layout. A mean of these is valid too."""

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        """The outputs (slots, examples, ...) of `weights` on `data`. Training is not disturbed."""

    def model(self, slot: int) -> nn.Module:
        """The task's plain module on the CPU, with this slot's current weights."""

    def state(self, slot: int) -> dict[str, Any]:
        """Weights and optimizer state, in types that `torch.load(weights_only=True)` accepts."""

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        """Continue a started slot from what `state` returned."""


type MakeEngine = Callable[[EngineSetup], Engine]


@runtime_checkable
class SharesMoments(Engine, Protocol):
    """An engine of one slot whose run can move to another engine."""

    def moments(self) -> Moments:
        """A copy of the optimizer's state."""

    def set_moments(self, moments: Moments) -> None:
        """Give a run that has just started this state."""


@runtime_checkable
class KeepsStatistics(Protocol):
    """An engine whose models may have batch norm."""

    def recalibrate(self, weights: Tensor) -> Tensor:
        """`weights` with running statistics measured for them. Training is not disturbed.

        The statistics of a mean of weights are not the mean of their statistics.
        """
