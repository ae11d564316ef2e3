"""Runs the searches that the results file lacks, and retrains their picks."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.search import records
from benchmarks.search.records import Record
from benchmarks.search.runs import Runs
from benchmarks.search.searchers import Searcher
from benchmarks.search.tasks.task import Task
from benchmarks.search.trainer import Answer, Trainer, fresh_seeds

BUDGETS = (4, 8, 16, 32)


def record_missing(
    path: Path,
    tasks: Sequence[Task],
    searchers: Mapping[str, Searcher],
    repeats: int,
    shard: tuple[int, int] = (0, 1),
    budgets: Sequence[int] = BUDGETS,
) -> Iterator[Record]:
    """Repeat by repeat, so that a partial file is balanced. Yields each record once it is written."""
    index, shards = shard
    for repeat in range(repeats):
        for number, task in enumerate(tasks):
            # A task's searchers stay together, to share runs. Tasks rotate, to even out their costs.
            if (repeat + number) % shards != index:
                continue
            runs = Runs(task)
            for name, searcher in searchers.items():
                if (task.name, name, repeat) in map(records.key, records.read(path)):
                    continue
                started = time.process_time()
                answers = searcher(Trainer(runs, repeat), budgets)
                picks = [{"budget": budget, **_retrain(answers[budget], runs, repeat)} for budget in budgets]
                record = {"task": task.name, "searcher": name, "repeat": repeat, "picks": picks}
                record["cpu_seconds"] = round(time.process_time() - started)
                records.append(path, record)
                yield record


def _retrain(answer: Answer, runs: Runs, repeat: int) -> Record:
    """A test score is None where the run diverged, or nothing was picked."""
    pick = answer.pick
    scores = [
        pick and runs.get(pick.schedule, pick.params, seed).test_score() for seed in fresh_seeds(repeat)
    ]
    return {
        "spent": answer.spent,
        "trials": answer.trials,
        "schedule": pick and str(pick.schedule),
        "params": pick and dict(pick.params),
        "test": [score and float(f"{score:.5g}") for score in scores],
    }
