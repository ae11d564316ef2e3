"""What every task of the benchmark looks like."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from lrsearch.schedules import Range, Schedule

EPOCHS = 8
"""In a full run of any task."""

type Params = Mapping[str, float]


class Diverged(Exception):
    """The run blew up or died in the epoch that it was asked for, and has no score."""


@dataclass(frozen=True)
class Epoch:
    """One of the equal stretches of a run. In a task by steps it is no pass over the data."""

    loss: float
    score: float
    """On the validation data."""
    averaged_score: float
    """The same of the weights averaged over the epoch. A task by steps repeats `score`."""
    replay: Schedule
    """The run's schedule, with whatever its controller has done so far."""


type Training = Generator[Epoch, None, Callable[[], float]]
"""Yields each epoch, and returns a function that scores the final weights on the test data."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """All that a searcher is told."""

    metric: str
    direction: Literal["maximize", "minimize"]
    optimizer: str
    peak: Range
    """What a user would guess for the optimizer."""
    params: Mapping[str, Range] = field(default_factory=dict)
    epochs: int = EPOCHS
    updates: int
    """In a full run."""

    @property
    def sign(self) -> int:
        """Multiply a score by this, and larger is better."""
        return 1 if self.direction == "maximize" else -1


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    problem: Problem
    train: Callable[[Schedule, Params, int, int], Training]
    """From a schedule, parameters, a seed and a length in epochs. The schedule spans that length."""
    trivial_score: float
    """That of ignoring the input. A pick that diverges counts as this."""
    held_out: bool = False
    """Kept from every searcher until the search's design is final."""
