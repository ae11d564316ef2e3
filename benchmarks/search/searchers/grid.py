"""A grid of cosines with warmup. Each budget's grid holds the one before it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from benchmarks.search.searchers.anytime import answers_along_the_way
from benchmarks.search.tasks.task import Diverged, Problem
from benchmarks.search.trainer import Answer, Pick, Trainer
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Schedule

WARMUPS = (0.1, 0.25)
PARAM_POSITIONS = (0.5, 0.85)
"""The middle of a range first. Too little weight decay is like none, so the other try is higher."""


def cosine_grid(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    # Shifted in each repeat, or all repeats would share one lucky or unlucky alignment with the optimum.
    points = _points(trainer.problem, shift=random.Random(trainer.repeat).uniform(-1, 1) / 16)

    def run_one_trial() -> None:
        point = next(points)
        with suppress(Diverged):
            list(trainer.train(point.schedule, point.params))

    return answers_along_the_way(trainer, budgets, run_one_trial)


def _points(problem: Problem, shift: float) -> Iterator[Pick]:
    """4 peaks, then 8, then a second weight decay or else 16 peaks, then a second warmup.

    Beyond those 32 it starts again, on other seeds.
    """
    eight = [eighths / 8 for eighths in (1, 3, 5, 7, 2, 4, 6, 8)]
    usual, other = PARAM_POSITIONS
    second = [(peak, other) if problem.params else (peak - 1 / 16, usual) for peak in eight]
    for round_ in count():
        for peak, position in [*((peak, usual) for peak in eight), *second]:
            schedule = Schedule(
                "cosine",
                peak=point_in(problem.peak, min(peak + shift, 1)),
                warmup=WARMUPS[round_ % len(WARMUPS)],
            )
            yield Pick(schedule, {name: point_in(space, position) for name, space in problem.params.items()})
