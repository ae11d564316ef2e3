"""From records to a mean and a standard error for each task, searcher and budget."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import mean, stdev

from benchmarks.search.records import Record
from benchmarks.search.tasks.task import Task


@dataclass(frozen=True)
class Cell:
    score: float
    error: float
    """Over repeats, since the seeds of one repeat share a pick. NaN with a single repeat."""
    spent: float
    repeats: int
    ruined: int
    """Retrainings that diverged or had no pick."""


type Summary = dict[str, dict[str, dict[int, Cell]]]
"""By task, searcher and budget."""


def summarise(records: Iterable[Record], tasks: Mapping[str, Task]) -> Summary:
    picks: dict[tuple[str, str, int], list[Record]] = defaultdict(list)
    for record in records:
        for pick in record["picks"]:
            picks[record["task"], record["searcher"], pick["budget"]].append(pick)
    summary: Summary = {name: {} for name in tasks}
    for (task, searcher, budget), repeats in picks.items():
        summary[task].setdefault(searcher, {})[budget] = _cell(repeats, tasks[task].trivial_score)
    return {task: searchers for task, searchers in summary.items() if searchers}


def _cell(picks: list[Record], trivial_score: float) -> Cell:
    scores = [mean(trivial_score if each is None else each for each in pick["test"]) for pick in picks]
    return Cell(
        score=mean(scores),
        error=stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else math.nan,
        spent=mean(pick["spent"] for pick in picks),
        repeats=len(picks),
        ruined=sum(pick["test"].count(None) for pick in picks),
    )
