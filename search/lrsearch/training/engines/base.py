"""What the training loop asks of an engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import torch
from torch import Tensor, nn

from lrsearch.training.task import Data, Task

# torch.optim.AdamW's defaults. A run's momentum is its first beta.
ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8

Moments: TypeAlias = dict[str, dict[str, Tensor]]
"""The optimizer's state for each named parameter, on the CPU, under the keys of `torch.optim`."""


@dataclass(frozen=True)
class EngineSetup:
    """What every run on an engine shares."""

    task: Task
    optimizer: Literal["sgd", "adamw"]
    batch_size: int
    device: torch.device
    slots: int = 1


class Engine(Protocol):
    """Trains one run in each of its slots. Updates follow `torch.optim.SGD` and `torch.optim.AdamW`."""

    def start(self, slot: int, model: nn.Module, momentum: float, weight_decay: float) -> None:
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


MakeEngine: TypeAlias = Callable[[EngineSetup], Engine]


@runtime_checkable
class Boostable(Engine, Protocol):
    """An engine of one slot whose run can move to an engine for another grid."""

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
