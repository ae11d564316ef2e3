"""Workers, commands and the dashboard, as users call them."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import urlopen

import psutil

import lrsearch
from benchmarks.dashboard import fill
from benchmarks.targets import Rows, stored_trials
from lrsearch.records.trials import Trial
from tests.dashboard.browsing import dashboard
from tests.support.commands import Command, until
from tests.support.postgres import Postgres


def workers(folder: Path) -> Rows:
    imports = "import lrsearch.workers.task_setup, lrsearch.workers.worker, numba, psutil"
    resident = "print(psutil.Process().memory_info().rss)"
    bare = int(subprocess.check_output([sys.executable, "-c", f"{imports}; {resident}"]))
    paces = {}
    for count in (1, 2):
        storage, started = f"sqlite:///{folder}/workers-{count}.db", time.time()
        # Much the same trials for both, since the kernels' speed varies with the rate.
        keys = ("confirm.seeds=0", "pruner=none", "schedules.families=['cosine']", "schedules.peak=0.05")
        settings = (*(f"--set={key}" for key in keys), "--trials=4", f"--workers={count}")
        command, largest = Command("run", "quick", *settings, "--storage", storage), 0
        [leader, *_] = until(psutil.Process(command.process.pid).children)
        with suppress(psutil.Error):
            while command.process.poll() is None:
                largest = max(largest, leader.memory_info().rss)
                time.sleep(0.5)
        command.wait()
        trials = stored_trials(storage, "quick")
        paces[count] = sum(_pace([t for t in trials if t.worker == worker]) for worker in range(count))
        if count == 1:
            yield "Start to the first trial, once compiled", f"{trials[0].active[0] - started:.1f} s"
            memory = f"{(largest - bare) / 1e6:.0f} MB"
            yield "A worker's memory beyond its imports, the shared data included", memory
    yield "Two workers against one", f"{paces[2] / paces[1]:.2f}×"


def _pace(trials: list[Trial]) -> float:
    return sum(trial.epochs for trial in trials) / (trials[-1].active[1] - trials[0].active[0])


def commands(folder: Path) -> Rows:
    yield "`--help`", f"{_command_seconds('--help')} s"
    with Postgres(durable=True) as server:
        sqlite = f"sqlite:///{folder}/commands.db"
        for name, storage, trials in (
            ("SQLite", sqlite, 20),
            ("SQLite", sqlite, 1000),
            ("PostgreSQL", server.new_database(), 1000),
            ("SQLite", sqlite, 5000),
        ):
            fill(storage, trials=trials)
            each = (
                _command_seconds(verb, "large", "--storage", storage) for verb in ("best", "status", "export")
            )
            yield f"`best`, `status`, `export` on {trials:,} trials, {name}", f"{', '.join(each)} s"

    report = _command_seconds("report", "large", "--storage", sqlite, "--output", f"{folder}/report.html")
    in_python = _seconds(lambda: lrsearch.best("large", sqlite))
    yield "`report` and `lrsearch.best` on 5,000 trials", f"{report}, {in_python} s"
    with dashboard(sqlite) as site:
        for name, path in (
            ("The overview's page", "schedules?study=large"),
            ("optuna-dashboard's data", "api/studies/1"),
        ):
            first, second = (_seconds(partial(_fetch, f"{site.url}/{path}"), rounds=1) for _ in range(2))
            yield f"{name} on 5,000 trials: first and second request", f"{first}, {second} s"


def _command_seconds(*arguments: str) -> str:
    command = [Path(sys.executable).with_name("lrsearch"), *arguments]
    return _seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def _seconds(action: Callable[[], object], rounds: int = 3) -> str:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return f"{median(times):.2f}"


def _fetch(url: str) -> None:
    with urlopen(url) as response:
        response.read()
