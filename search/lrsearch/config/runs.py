"""What goes into one training run, and what each of its epochs gives back."""

import hashlib
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from lrsearch.config.ladder import Ladder
from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class RunSpec:
    """Everything that sets one run apart from the others in its study."""

    schedule: Schedule
    seed: int
    momentum: float
    weight_decay: float
    ladder: Ladder | None = None

    def values(self) -> dict[str, Any]:
        """Everything that a search can vary, under the names of its Optuna parameters."""
        schedule = self.schedule
        return {
            "family": schedule.family,
            "peak": schedule.peak,
            "warmup": schedule.warmup,
            "momentum": self.momentum,
            "weight_decay": self.weight_decay,
            **{f"{schedule.family}.{name}": value for name, value in schedule.shape.items()},
            **(self.ladder.values() if self.ladder else {}),
        }


@dataclass(frozen=True)
class EpochResult:
    """One epoch of one run. "Accuracy" stands for the task's metric."""

    loss: float
    """The mean training loss."""
    accuracy: float
    """On the validation data, of the weights at the end of the epoch."""
    averaged_accuracy: float
    """On the validation data, of the weights averaged over the epoch. Only pruning uses it."""
    seconds: float
    """The time of the training updates, without evaluation."""


@dataclass(frozen=True)
class GridEpoch(EpochResult):
    """One epoch of a run that has a ladder."""

    grid: int
    recognised: float
    """The share of the training examples, at the end of the epoch."""
    cpu_seconds: float
    """The thread's time since the run began: in updates, boosts, and the counts that a rule waited for."""


class Picture(TypedDict):
    """A net's first hidden units at one moment of a run."""

    moment: str
    grid: int
    smoothness: float
    """Of all its units."""
    units: list[list[int]]
    """Each one's weights, row by row, as small whole numbers in proportion to its largest."""


class Measurement(TypedDict):
    values: list[float]
    within: float
    """How far each may be off for rounding or noise."""


Fingerprint: TypeAlias = dict[str, dict[str, str | Measurement]]
"""For each part of a task, its named measures: digests, which must be equal, or measurements."""


def confirmation_seed(study_seed: int, index: int) -> int:
    """Every candidate meets the same seeds, so that their scores can be paired."""
    return derive_seed(study_seed, "confirm", index)


def derive_seed(*labels: object) -> int:
    """A 32-bit seed that depends on all of `labels`, and on nothing about the process or the machine."""
    return int.from_bytes(hashlib.sha256(" ".join(map(str, labels)).encode()).digest()[:4])
