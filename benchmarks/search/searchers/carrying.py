"""Searches that start from one at a quarter of the length, which is not charged to them."""

from collections.abc import Sequence
from dataclasses import replace

from benchmarks.search.lengths import SHORTER
from benchmarks.search.runs import Runs
from benchmarks.search.searchers import Searcher
from benchmarks.search.searchers.own import own_search, search
from benchmarks.search.trainer import Answer, Trainer
from lrsearch.records.carried import Carried
from lrsearch.schedules import Schedule

SHORT_BUDGET = 12
OFF = 30

_short: dict[tuple[str, int], tuple[Answer, Carried | None]] = {}


def _short_search(trainer: Trainer) -> tuple[Answer, Carried | None]:
    task, problem = trainer.task, trainer.problem
    if (key := (task.name, trainer.repeat)) not in _short:
        shorter = replace(problem, epochs=problem.epochs // SHORTER, updates=problem.updates // SHORTER)
        _short[key] = search(Trainer(Runs(replace(task, problem=shorter)), trainer.repeat), SHORT_BUDGET)
    return _short[key]


def stretched(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    """The short search's winner as it is."""
    return dict.fromkeys(budgets, trainer.answer(_short_search(trainer)[0].pick))


def carried(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    return own_search(trainer, budgets, carried=_short_search(trainer)[1])


def misled(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    """As from a task that wants all its peaks 30 times lower, or in odd repeats higher."""
    if true := _short_search(trainer)[1]:
        factor = OFF if trainer.repeat % 2 else 1 / OFF
        schedules = (Schedule.parse(run.schedule) for run in true.runs)
        moved = (str(each.replace(peak=min(each.peak * factor, 1000))) for each in schedules)
        true = replace(
            true, runs=[replace(run, schedule=each) for run, each in zip(true.runs, moved, strict=True)]
        )
    return own_search(trainer, budgets, carried=true)


CARRYING: dict[str, tuple[Searcher, Sequence[int]]] = {
    "stretched": (stretched, [0]),
    "carried": (carried, [4]),
    "misled": (misled, [12]),
}
"""Each with its budgets, to be set against 8 runs from scratch."""
