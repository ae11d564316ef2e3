"""A model and its data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import Dataset

if TYPE_CHECKING:
    from lrsearch.training.engines.base import Engine, EngineSetup

Data: TypeAlias = tuple[Tensor, Tensor] | Dataset[Any]


def accuracy(outputs: Tensor, targets: Tensor) -> float:
    """The share of examples whose largest output is at their label."""
    return int((outputs.argmax(dim=1) == targets).sum()) / len(targets)


@dataclass(frozen=True, kw_only=True)
class Task:
    """What a study trains."""

    model: Callable[[], nn.Module]
    """Makes a new model. torch's generator is seeded for the run before each call."""
    train: Data
    """`(inputs, targets)` tensors, or a map-style dataset of `(input, target)` pairs."""
    validation: Data
    """Scores every trial."""
    test: Data | None = None
    """Reported by confirmation and `train`. It decides nothing."""
    loss: Callable[[Tensor, Tensor], Tensor] = cross_entropy
    """The mean loss of a batch, from outputs and targets."""
    metric: Callable[[Tensor, Tensor], float | Tensor] = accuracy
    """The score of a whole data set, from outputs and targets."""
    direction: Literal["maximize", "minimize"] = "maximize"
    """Whether a larger or a smaller metric is better."""
    prepare: Callable[[Tensor], Tensor] | None = None
    """Applied to each batch of inputs on the device, so that images can be stored as bytes."""
    fused: "Callable[[EngineSetup], Engine] | None" = None
    """Makes a CPU engine written for this very model, loss and `prepare`."""
