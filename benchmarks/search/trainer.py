"""A searcher's only way to train. It counts what is spent, and shows validation scores alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from benchmarks.search.runs import Runs
from benchmarks.search.tasks.task import Diverged, Epoch, Params
from lrsearch.config.runs import derive_seed
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Schedule
from lrsearch.schedules.parameters import TINY

FRESH_SEEDS = 3


def fresh_seeds(repeat: int) -> list[int]:
    """Every pick of a repeat is retrained on these, so that searchers can be compared in pairs."""
    return [derive_seed("benchmark", "fresh", repeat, index) for index in range(FRESH_SEEDS)]


@dataclass(frozen=True)
class Pick:
    schedule: Schedule
    params: Params


@dataclass(frozen=True)
class Answer:
    """What a searcher has to show for one budget."""

    pick: Pick | None
    """None if no run finished."""
    spent: float
    trials: int


class Trainer:
    """The account of one search. A run that another search has cached costs as much as a new one."""

    def __init__(self, runs: Runs, repeat: int) -> None:
        self._runs = runs
        self.task, self.problem = runs.task, runs.task.problem
        self.repeat = repeat
        self.trials = 0
        self._epochs = 0
        self._finished: list[tuple[float, Pick]] = []

    def anew(self) -> Self:
        """An empty account, for a search that starts again with another budget."""
        return type(self)(self._runs, self.repeat)

    @property
    def spent(self) -> float:
        """In full runs."""
        return self._epochs / self.problem.epochs

    def untrained(self) -> list[float]:
        """The score of a model that has not moved, which costs a worker no training either."""
        usual = {name: point_in(space) for name, space in self.problem.params.items()}
        try:
            return [epoch.score for epoch in self._runs.get(Schedule("constant", peak=TINY), usual, 0, 1)]
        except Diverged:
            return []

    def affords_a_run(self, budget: int) -> bool:
        return self.spent + 1 <= budget

    def train(
        self, schedule: Schedule, params: Params, seed: int | None = None, epochs: int | None = None
    ) -> Iterator[Epoch]:
        """Each epoch is paid for when it is asked for, even one that raises `Diverged`.

        Without a `seed`, the nth trials of all searchers share one. Fewer `epochs` squeeze the schedule.
        """
        seed = derive_seed("benchmark", "search", self.repeat, self.trials) if seed is None else seed
        if seed in fresh_seeds(self.repeat):
            raise ValueError(f"The seed {seed} is kept for retraining the picks.")
        self.trials += 1
        run = iter(self._runs.get(schedule, params, seed, epochs))
        for number in range(1, (epochs or self.problem.epochs) + 1):
            self._epochs += 1
            epoch = next(run)
            if number == self.problem.epochs:
                self._finished.append((self.problem.sign * epoch.score, Pick(epoch.replay, params)))
            yield epoch

    def answer(self, pick: Pick | None) -> Answer:
        return Answer(pick, self.spent, self.trials)

    def best_finished(self) -> Pick | None:
        """The full run with the best final validation score."""
        return max(self._finished, key=lambda each: each[0], default=(0.0, None))[1]
