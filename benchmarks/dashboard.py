"""The overview's load time and size, and the cost of publishing, in a large study.

python -m benchmarks.dashboard
"""

import argparse
import math
import random
import tempfile
import time
from contextlib import closing
from statistics import median
from urllib.request import urlopen

import optuna
from sqlalchemy import column, insert, table

from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import Settings
from lrsearch.dashboard.publishing import TIME_SHARE, Publisher
from lrsearch.records.definition import TaskSummary
from lrsearch.records.epochs import EpochResult
from lrsearch.records.trials import Outcome
from lrsearch.schedules import PEAK
from lrsearch.store.database import Database
from lrsearch.store.roster import WorkerEntry
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import Ending, end_trial, start_trial
from lrsearch.strategy.sampling import Sampling
from tests.dashboard.browsing import chromium, dashboard, open_overview, watched_page

UPDATES_PER_EPOCH = 391
ROUNDS = 5

_VALUES = table(
    "trial_intermediate_values",
    *map(column, ("trial_id", "step", "intermediate_value", "intermediate_value_type")),
)


def fill(storage: str, name: str = "large", trials: int = 2000, epochs: int = 30) -> None:
    """Bring a study of all families up to `trials` finished trials. Their curves are made up."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    settings = Settings.read(
        {"trials": trials, "training": {"epochs": epochs}, "confirm": {"seeds": 0}}
    ).for_optimizer(None)
    task = TaskSummary("accuracy", "maximize", epochs * UPDATES_PER_EPOCH, {})
    with closing(Database(storage)) as database:
        study = StoredStudy.create(database, name, settings, task, PEAK.search)
        study.adjust(settings)
        study.refresh()
        sampling, worker = Sampling(study.definition), WorkerEntry(0, "benchmark", 0, "cpu", "none")
        families = settings.schedules.families
        for number in range(len(study.trials), trials):
            parameters = sampling.by_optuna(None, {"family": families[number % len(families)]}, number)
            spec, job = sampling.space.spec(parameters, number), f"sampled/{number}"
            history = made_up_history(spec, epochs)
            trial_id = start_trial(
                database, study.search.study_id, job, spec, sampling.space.searched(spec), worker
            )
            # In one statement, since Optuna would take a transaction for each.
            rows = [(trial_id, step, e.averaged_score, "FINITE") for step, e in enumerate(history, 1)]
            with database.connect() as connection, connection.begin():
                connection.execute(insert(_VALUES).values(rows))
            replay = spec.schedule.replace(multipliers=[1.0]) if spec.schedule.controller() else None
            end_trial(database, trial_id, history, Ending(Outcome.FINISHED, replay))


def made_up_history(spec: RunSpec, epochs: int) -> list[EpochResult]:
    noise = random.Random(spec.seed)
    final = 0.91 - 0.008 * math.log(spec.schedule.peak / 0.06) ** 2 + noise.gauss(0, 0.002)
    scores = [final - 0.1 * math.exp(-5 * epoch / epochs) + noise.gauss(0, 0.002) for epoch in range(epochs)]
    return [EpochResult(2.5 * (1 - score), score, score + 0.003, 1.0) for score in scores]


def _time_overview(storage: str) -> None:
    with dashboard(storage) as server, chromium() as browser:
        page, url = watched_page(browser), f"{server.url}/schedules?study=large"
        seconds = []
        for _ in range(1 + ROUNDS):
            page.goto("about:blank")
            started = time.perf_counter()
            open_overview(page, url)
            seconds.append(time.perf_counter() - started)
        assert not page.problems, page.problems
        page.close()
        started = time.perf_counter()
        with urlopen(url) as response:
            size = len(response.read())
        served = time.perf_counter() - started
    print(
        f"  overview, until every figure is drawn: {median(seconds[1:]):.2f} s warm, {seconds[0]:.2f} s cold"
    )
    print(f"  its page: {size / 1000:.0f} kB, served in {served * 1000:.0f} ms")


def _time_publishing(storage: str, trials: int, epochs: int) -> None:
    with closing(Database(storage)) as database:
        publisher = Publisher(StoredStudy.open(database, "large"), print)

        def timed() -> float:
            started = time.perf_counter()
            publisher.update(final=True)
            return time.perf_counter() - started

        first, changed = timed(), []
        for more in range(1, ROUNDS + 1):
            fill(storage, trials=trials + more, epochs=epochs)
            changed.append(timed())
        unchanged = median(timed() for _ in range(ROUNDS))
    cost = median(changed)
    print(f"  publishing after a new trial: {cost * 1000:.0f} ms, so at most every {cost / TIME_SHARE:.0f} s")
    print(f"  with nothing new: {unchanged * 1000:.0f} ms; the first time, with imports: {first:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--storage", help="A database without a study named large. Default: a temporary one.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        storage = arguments.storage or f"sqlite:///{folder}/large.db"
        for trials in sorted(arguments.trials):
            fill(storage, trials=trials, epochs=arguments.epochs)
            print(f"{trials:,} trials of {arguments.epochs} epochs", flush=True)
            _time_overview(storage)
            _time_publishing(storage, trials, arguments.epochs)


if __name__ == "__main__":
    main()
