"""Reduce-on-plateau: the one family that listens to the run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass
class PlateauController:
    """Multiplies the rate by `factor` once the score has stalled for more than `patience` epochs."""

    factor: float
    patience: int
    threshold: float
    pause: int
    floor: float
    stops: bool = field(default=False, init=False)
    _multiplier: float = field(default=1.0, init=False)
    _to_beat: float = field(default=-math.inf, init=False)
    _stalled: int = field(default=0, init=False)
    _paused: int = field(default=0, init=False)

    def observe(self, score: float, figures: Mapping[str, float] | None = None) -> float:
        """Take an epoch's score, larger being better, and return the multiplier of the next epoch's rates."""
        if score > self._to_beat:
            # abs() because a loss arrives negated.
            self._to_beat = score + self.threshold * abs(score)
            self._stalled = 0
        else:
            self._stalled += 1
        if self._paused:
            self._paused -= 1
            self._stalled = 0
        if self._stalled > self.patience:
            self._multiplier = max(self._multiplier * self.factor, self.floor)
            self._paused = self.pause
            self._stalled = 0
        return self._multiplier
