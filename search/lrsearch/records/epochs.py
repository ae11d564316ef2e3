"""What each epoch of a run gives back. For a user's loop, an epoch is the stretch between two reports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class EpochResult:
    loss: float | None
    """The mean training loss. A loop keeps it to itself."""
    score: float
    """On the validation data, of the weights at the end of the epoch."""
    averaged_score: float
    """The same of the weights averaged over the epoch, for pruning. Where that has no use for it, `score`."""
    seconds: float
    """The time of the training updates, without evaluation."""
    more: Mapping[str, float] = field(default_factory=dict)
    """`updates`, the epoch's number of them, and whatever else its trainer has to tell.

    A loop reports where it likes, so it gives the `step` that it has reached and its `total_steps` instead.
    """

    def figures(self) -> dict[str, float]:
        loss = {} if self.loss is None else {"loss": self.loss}
        scores = {"score": self.score, "averaged_score": self.averaged_score}
        return {**loss, **scores, "seconds": self.seconds, **self.more}


def rounds_done(curves: Mapping[str, Sequence[float]], rounds: int) -> int:
    """How many of the pruner's `rounds` a run has reached."""
    if "step" not in curves:
        return len(curves.get("score", ()))
    return int(curves["step"][-1] * rounds // curves["total_steps"][-1])


def pruning_signal(curves: Mapping[str, Sequence[float]], rounds: int) -> list[float]:
    """The signal at each round so far. Read off at the same points, runs that report unevenly compare."""
    if "step" not in curves:
        return list(curves.get("averaged_score", ()))
    steps = np.arange(1, rounds_done(curves, rounds) + 1) * curves["total_steps"][-1] / rounds
    signal: list[float] = np.interp(steps, curves["step"], curves["averaged_score"]).tolist()
    return signal


def as_curves(epochs: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    """Each figure by epoch, from each epoch's figures."""
    curves: dict[str, list[float]] = {}
    for figures in epochs:
        for name, value in figures.items():
            curves.setdefault(name, []).append(value)
    return curves
