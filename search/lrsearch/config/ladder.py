"""The ladder of grids that one multiscale run climbs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

from lrsearch.schedules import Parameter

GRIDS = "multiscale.grids"
COARSE = Parameter("The share of the run on coarse grids, at most", 0.5, 0, 1)
RECOGNISED = Parameter("The share of training examples that sets off a boost", 1.0, 0, 1)
FACTOR = Parameter("What a boost multiplies the rate by", 0.5, 0.01, 100)
BOOST_PARAMETERS = {
    "multiscale.coarse": COARSE,
    "multiscale.recognised": RECOGNISED,
    "multiscale.factor": FACTOR,
}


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
    at: tuple[float, ...] = ()
    """The share of the run before each boost, and before an early end, in place of the rules: a replay."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The reverse of `asdict`, after JSON."""
        return cls(**{**stored, "grids": tuple(stored["grids"]), "at": tuple(stored["at"])})

    @property
    def direct(self) -> bool:
        return len(self.grids) == 1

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

    def replaying(self, trained: Sequence[float], epochs: int, *, finished: bool) -> "Ladder":
        """A ladder that boosts where a run did, and ends where it `finished`, given each epoch's grid."""
        boosts = boost_epochs(trained)
        if len(boosts) < len(self.grids) - 1:
            return self
        end = [len(trained)] if finished and len(trained) < epochs else []
        at = tuple(epoch / epochs for epoch in boosts + end)
        return replace(self, recognised=None, stop=None if finished else self.stop, at=at)

    def unjudged(self, trained: Sequence[float]) -> int:
        """How many of a run's first epochs pruning must ignore: the coarse ones, and one to settle."""
        return 0 if self.direct else sum(grid != self.grids[-1] for grid in trained) + 1

    def values(self) -> dict[str, Any]:
        """What a search can vary, under the names of its Optuna parameters."""
        boosting = {name: getattr(self, name.partition(".")[2]) for name in BOOST_PARAMETERS}
        given = {name: value for name, value in boosting.items() if value is not None and not self.direct}
        return {GRIDS: grids_text(self.grids)} | given


def boost_epochs(trained: Sequence[float]) -> list[int]:
    """The epochs, counted from 1, after which a run was boosted, given the grid of each."""
    return [epoch for epoch, (grid, following) in enumerate(pairwise(trained), start=1) if grid != following]
