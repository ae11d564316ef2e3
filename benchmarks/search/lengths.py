"""Where a task's best peak and weight decay lie in a run of full length, and in a quarter of one."""

import itertools
from collections.abc import Iterator

import numpy as np

from benchmarks.search.runs import Runs
from benchmarks.search.tasks.task import Task
from lrsearch.schedules import Schedule

SHORTER = 4
PEAKS = {"lenet": 0.07, "gpt": 0.03, "photo": 0.003, "autoencoder": 1.2}
"""The middle of each task's grid."""
FACTORS, DECAYS, SEEDS = 1.6 ** np.arange(-3, 4), 4, 2


def lengths(task: Task) -> Iterator[str]:
    """Lines of text: for each length and weight decay, the test score by peak."""
    runs, problem = Runs(task), task.problem
    peaks = PEAKS[task.name] * FACTORS
    decays = [
        [(name, value) for value in np.geomspace(space.high / 30, space.high, DECAYS)]
        for name, space in problem.params.items()
    ]
    yield f"{task.name}, {problem.metric}, at peaks {' '.join(f'{peak:.2g}' for peak in peaks)}"
    for epochs, params in itertools.product(
        (problem.epochs // SHORTER, problem.epochs), map(dict, itertools.product(*decays))
    ):
        scores = []
        for peak in peaks:
            schedule = Schedule("linear", peak=float(peak), warmup=0.15)
            found = [runs.get(schedule, params, seed, epochs).test_score() for seed in range(SEEDS)]
            scores.append(np.mean([task.trivial_score if each is None else each for each in found]))
        given = "".join(f", {name} {value:.2g}" for name, value in params.items())
        yield f"  {epochs} epochs{given}: {' '.join(f'{score:.4g}' for score in scores)}"
