"""The built-in optimizers, and the settings under `[training]` that a run can vary."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lrsearch.schedules import Parameter

BATCH_SIZE, WEIGHT_DECAY = "batch_size", "weight_decay"

SETTINGS = {
    "momentum": Parameter("SGD's momentum, or AdamW's first beta", 0.9, 0, 0.999999),
    WEIGHT_DECAY: Parameter("Decoupled for AdamW, as in PyTorch", 1e-3, 0, 1000),
    BATCH_SIZE: Parameter("Examples in an update", 128, 1, 1_000_000, integer=True),
}
"""But for the batch size, each reaches the optimizers that have an argument of its name."""


@dataclass(frozen=True)
class BuiltInOptimizer:
    torch_class: str
    """Its name in `torch.optim`."""
    usual_rate: float
    """Where the range test begins."""
    arguments: Callable[..., dict[str, Any]]
    """The keywords of that class, from the settings that it names."""


OPTIMIZERS = {
    "sgd": BuiltInOptimizer(
        "SGD", 1e-2, lambda momentum, weight_decay: {"momentum": momentum, "weight_decay": weight_decay}
    ),
    "adamw": BuiltInOptimizer(
        "AdamW",
        1e-3,
        lambda momentum, weight_decay: {"betas": (momentum, 0.999), "weight_decay": weight_decay},
    ),
}
DEFAULT_OPTIMIZER = "sgd"
