"""A task that costs nothing, and notes all that is asked of it."""

import math
import random

from benchmarks.search.tasks.task import Diverged, Epoch, Problem, Task
from lrsearch.schedules import Range


class Toy:
    """Its error is least at a peak of 0.03. Above 0.5 it diverges in its second epoch."""

    def __init__(self, name="toy"):
        self.trained, self.tested = [], []
        """A seed for each epoch that was trained, and for each look at the test data."""
        problem = Problem(
            metric="error",
            direction="minimize",
            optimizer="SGD",
            peak=Range(1e-3, 1.0, log=True),
            params={"weight_decay": Range(1e-5, 1e-2, log=True)},
            updates=80,
        )
        self.task = Task(name=name, problem=problem, train=self._train, trivial_score=999.0)

    def _train(self, schedule, params, seed, epochs):
        error = abs(math.log(schedule.peak / 0.03)) + random.Random(seed).random() / 100
        for number in range(1, epochs + 1):
            self.trained.append(seed)
            if schedule.peak > 0.5 and number == 2:
                raise Diverged
            yield Epoch(1.0, error + 1 / number, error + 1 / number, schedule)

        def test():
            self.tested.append(seed)
            return error + 100

        return test
