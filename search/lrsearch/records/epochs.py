"""What each epoch of a run gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class EpochResult:
    loss: float
    """The mean training loss."""
    score: float
    """On the validation data, of the weights at the end of the epoch."""
    averaged_score: float
    """The same of the weights averaged over the epoch. Only pruning uses it."""
    seconds: float
    """The time of the training updates, without evaluation."""
    more: Mapping[str, float] = field(default_factory=dict)
    """`updates`, the epoch's number of them, and whatever else its trainer has to tell."""

    def figures(self) -> dict[str, float]:
        own = {"loss": self.loss, "score": self.score, "averaged_score": self.averaged_score}
        return {**own, "seconds": self.seconds, **self.more}


def as_curves(epochs: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    """Each figure by epoch, from each epoch's figures."""
    curves: dict[str, list[float]] = {}
    for figures in epochs:
        for name, value in figures.items():
            curves.setdefault(name, []).append(value)
    return curves
