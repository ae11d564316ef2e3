"""Runs of one task, each trained once however many searchers ask for it."""

from collections.abc import Callable, Iterator
from itertools import count

from benchmarks.search.tasks.task import Diverged, Epoch, Params, Task, Training
from lrsearch.schedules import Schedule


class Run:
    """Trains only as far as someone has looked, and goes on from there for whoever looks further."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._epochs: list[Epoch] = []
        self._diverged = False
        self._test: Callable[[], float] | None = None
        self._test_score: float | None = None

    def __iter__(self) -> Iterator[Epoch]:
        for number in count():
            if number == len(self._epochs) and not self._advance():
                return
            yield self._epochs[number]

    def test_score(self) -> float | None:
        """Of the final weights. None if the run diverges."""
        if self._test_score is None:
            try:
                while self._advance():
                    pass
                self._test_score = self._test and self._test()
            except Diverged:
                return None
        return self._test_score

    def _advance(self) -> bool:
        """Train one more epoch, if there is one."""
        if self._diverged:
            raise Diverged
        if self._test is None:
            try:
                self._epochs.append(next(self._training))
            except StopIteration as end:
                self._test = end.value
            except Diverged:
                self._diverged = True
                raise
        return self._test is None


class Runs:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._known: dict[object, Run] = {}

    def get(self, schedule: Schedule, params: Params, seed: int, epochs: int | None = None) -> Run:
        epochs = epochs or self.task.problem.epochs
        key = (schedule, tuple(sorted(params.items())), seed, epochs)
        if key not in self._known:
            self._known[key] = Run(self.task.train(schedule, params, seed, epochs))
        return self._known[key]
