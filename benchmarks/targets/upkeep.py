"""What proposing, storing and pruning cost as a study or a run grows, with made-up epochs."""

import time
from pathlib import Path
from statistics import median

from benchmarks.dashboard import fill, made_up_history
from benchmarks.targets import Rows
from lrsearch.jobs.queue import JobQueue
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from tests.support.postgres import Postgres

_TRIALS, _WARM_UP = 30, 2
_AT_EPOCHS, _REPORTS = (300, 3000), 100


def scale(folder: Path) -> Rows:
    with Postgres() as server:
        for name, storage in (("SQLite", f"sqlite:///{folder}/a.db"), ("PostgreSQL", server.new_database())):
            costs = []
            for trials in (100, 2000, 20_000):
                fill(storage, trials=trials, epochs=8)
                costs.append(f"{1000 * _trial_cpu_seconds(storage):.0f}")
            yield (
                f"A worker's CPU time for a trial at 100, 2,000 and 20,000 stored, {name}",
                f"{', '.join(costs)} ms",
            )


def _trial_cpu_seconds(storage: str) -> float:
    study, times = _with_more_trials(storage, _TRIALS + _WARM_UP), []
    with JobQueue(study, "cpu", "benchmark") as queue:
        for job in queue:
            for epoch in made_up_history(job.spec, study.settings.training.epochs):
                job.report(epoch)
                time.sleep(0.01)  # So that each report is stored by itself.
                if job.should_stop():
                    break
            job.finish()
            times.append(time.process_time())
    return (times[-1] - times[_WARM_UP - 1]) / _TRIALS


def reports(folder: Path) -> Rows:
    """From `report` until it is stored and judged. Bytes are those that SQLite's log has grown by."""
    storage, log = f"sqlite:///{folder}/a.db", folder / "a.db-wal"
    fill(storage, trials=0, epochs=_AT_EPOCHS[-1] + 1)
    study, seconds, written = _with_more_trials(storage, 1), [], []
    with JobQueue(study, "cpu", "benchmark") as queue:
        job = next(iter(queue))
        for epoch in made_up_history(job.spec, _AT_EPOCHS[-1]):
            with study.database.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            started = time.perf_counter()
            job.report(epoch)
            job.should_stop()
            while job.stored < len(job.history):
                time.sleep(1e-4)
            seconds.append(time.perf_counter() - started)
            written.append(log.stat().st_size)
    times, sizes = (
        " and ".join(f"{unit * median(each[end - _REPORTS : end]):.{places}f}" for end in _AT_EPOCHS)
        for each, unit, places in ((seconds, 1e3, 1), (written, 1e-3, 0))
    )
    yield "Time and bytes written for a report at epoch 300 and 3,000, SQLite", f"{times} ms; {sizes} kB"


def _with_more_trials(storage: str, more: int) -> StoredStudy:
    study = StoredStudy.open(Database(storage), "large")
    study.adjust(study.settings.model_copy(update={"trials": study.settings.trials + more}))
    return study
