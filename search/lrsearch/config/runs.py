"""What goes into one training run, and what each of its epochs gives back."""

from dataclasses import dataclass

from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class RunSpec:
    """Everything that sets one run apart from the others in its study."""

    schedule: Schedule
    seed: int
    momentum: float
    weight_decay: float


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
