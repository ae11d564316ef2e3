"""The ladder of grids that one run climbs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

PREFIX = "multiscale."
GRIDS = f"{PREFIX}grids"


def grids_text(grids: Sequence[int]) -> str:
    return "-".join(map(str, grids))


@dataclass(frozen=True)
class Ladder:
    """The grids that a run trains on, coarsest first, and when it moves on. One grid is direct training."""

    grids: tuple[int, ...]
    coarse: float = 0.5
    """The coarse grids have equal parts of this share of the run."""
    recognised: float | None = None
    """A coarse grid is left early once this share of the training examples is recognised."""
    factor: float = 1.0
    """Each boost multiplies the rate by this."""
    stop: float | None = None
    """The run ends once this share of the training examples is recognised on the last grid."""
    at: Sequence[float] = ()
    """The share of the run before each boost, and before an early end, in place of the rules: a replay."""

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Self | None:
        """The ladder that a run's parameters describe, if they do."""
        own = {name.removeprefix(PREFIX): value for name, value in params.items() if name.startswith(PREFIX)}
        return cls(tuple(map(int, own.pop("grids").split("-"))), **own) if own else None

    def params(self) -> dict[str, Any]:
        """The reverse of `of`, without what is unset or means nothing to direct training."""
        unused = ("coarse", "recognised", "factor") if len(self.grids) == 1 else ()
        own = vars(self) | {"grids": grids_text(self.grids), "at": list(self.at) or None}
        return {
            PREFIX + name: value for name, value in own.items() if value is not None and name not in unused
        }

    def goal(self, grid: int) -> float | None:
        """The share of recognised examples at which training on `grid` ends, if there is one."""
        return self.stop if grid == self.grids[-1] else self.recognised

    def is_done_with(self, grid: int, epoch: int, epochs: int, recognised: float) -> bool:
        """Whether `epoch`, counted from 1, is the last on `grid`. Every grid gets at least one."""
        if (goal := self.goal(grid)) is not None and recognised >= goal:
            return True
        rung, boosts = self.grids.index(grid), len(self.grids) - 1
        if rung == boosts:
            return epoch >= (round(self.at[rung] * epochs) if rung < len(self.at) else epochs)
        share = self.at[rung] if self.at else self.coarse * (rung + 1) / boosts
        return epoch >= min(round(share * epochs), epochs - (boosts - rung))


class LadderController:
    """Applies a ladder's rules to one run."""

    def __init__(self, ladder: Ladder, epochs: int) -> None:
        self.ladder = ladder
        self.stops = False
        self.last_grid = ladder.grids[0]
        """That of the last epoch, while `grid` is that of the next."""
        self._epochs = epochs
        self._epoch = self._rung = 0

    @property
    def grid(self) -> int:
        return self.ladder.grids[self._rung]

    def observe(self, score: float, figures: Mapping[str, float]) -> float:
        self._epoch, self.last_grid = self._epoch + 1, self.grid
        if self.ladder.is_done_with(self.grid, self._epoch, self._epochs, figures["recognised"]):
            self.stops = self.grid == self.ladder.grids[-1]
            self._rung += not self.stops
        return self.ladder.factor**self._rung


def boost_epochs(trained: Sequence[float]) -> list[int]:
    """The epochs, counted from 1, after which a run was boosted, given the grid of each."""
    return [epoch for epoch, (grid, following) in enumerate(pairwise(trained), start=1) if grid != following]
