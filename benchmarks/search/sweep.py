"""A coarse look at a task: one cosine over its range of peaks and beyond, on a few seeds."""

import time
from collections.abc import Iterator
from statistics import mean, stdev

from benchmarks.search.runs import Runs
from benchmarks.search.tasks.task import Task
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Schedule

POSITIONS = [sixths / 6 for sixths in range(10)]
"""In the range of peaks, which ends at 1."""
SEEDS = 3


def sweep(task: Task) -> Iterator[str]:
    """Lines of text: each peak's test score on one seed, then the best peak's noise and cost."""
    runs, problem = Runs(task), task.problem
    params = {name: point_in(space) for name, space in problem.params.items()}

    def score(peak: float, seed: int) -> float:
        found = runs.get(Schedule("cosine", peak=peak, warmup=0.1), params, seed).test_score()
        return task.trivial_score if found is None else found

    peaks = [point_in(problem.peak, position) for position in POSITIONS]
    yield f"{task.name}, {problem.metric}: " + ", ".join(f"{p:.2g}: {score(p, 0):.4g}" for p in peaks)
    best = max(peaks, key=lambda peak: problem.sign * score(peak, 0))
    started = time.process_time()
    scores = [score(best, seed) for seed in range(1, SEEDS + 1)]
    seconds = (time.process_time() - started) / SEEDS
    yield f"  best peak {best:.2g}: {mean(scores):.4g}, deviation {stdev(scores):.2g}, {seconds:.2f} s a run"
