"""Every speed target of the CPU path, measured in one run.

python -m benchmarks.targets [updates] [search] [workers] [lengths] [upkeep] [scale] [commands]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean, median
from urllib.request import urlopen

import optuna
import psutil
import torch

import lrsearch
from benchmarks.dashboard import fill, made_up_history
from benchmarks.plain import PlainLoop, builtin_task, full_pack, hardware, in_memory, pack_speed, verify
from lrsearch.config.training import TrainingSettings
from lrsearch.dashboard.publishing import Publisher
from lrsearch.jobs.queue import JobQueue
from lrsearch.records.trials import Trial
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.training.devices import assign_devices
from lrsearch.training.loading import load_task
from lrsearch.training.task import Task
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.task_setup import set_up_task
from lrsearch.workers.worker import Worker
from tests.dashboard.browsing import dashboard
from tests.support.commands import Command, until
from tests.support.postgres import Postgres

Rows = Iterator[tuple[str, str, str]]
"""What was measured, its target, and the figure."""

ROOT = Path(__file__).parents[1]
GOOD_ENOUGH = 0.905
STOCK_PATIENCE_SECONDS = 330


def times_plain(task: Task, batch_size: int, optimizer: str = "sgd", rounds: int = 3) -> float:
    training = TrainingSettings(epochs=rounds + 1, batch_size=batch_size, optimizer=optimizer)
    pack, plain, epoch = (
        full_pack(task, training, "cpu"),
        PlainLoop(task, optimizer),
        in_memory(task, batch_size),
    )
    pack_speed(pack, task), plain.speed(epoch(), most_seconds=0.1)
    return median(pack_speed(pack, task) / plain.speed(epoch(), most_seconds=0.7) for _ in range(rounds))


def updates(folder: Path) -> Rows:
    for name, target in (("lenet", "9× with AVX-512, 5× with AVX2"), ("lenet-classic", "4×")):
        task = builtin_task(name, 25_000)
        verify(task, TrainingSettings(optimizer="sgd"))
        sizes = (32, 37, 100, 128, 256, 512)
        ratios = ", ".join(f"{times_plain(task, size):.1f}×" for size in sizes)
        yield f"`{name}` updates against plain PyTorch, batch {', '.join(map(str, sizes))}", target, ratios
        yield "The same with AdamW, batch 128", "", f"{times_plain(task, 128, 'adamw'):.1f}×"
    own = load_task(f"{ROOT / 'examples/my_task.py'}:task", {})
    yield (
        "The example task on the `torch` engine, against its plain loop",
        "1×",
        f"{times_plain(own, 128, rounds=15):.2f}×",
    )


def search(folder: Path) -> Rows:
    storage, started = f"sqlite:///{folder}/search.db", time.time()
    Command("run", "quick", "--set", "confirm.seeds=0", "--storage", storage).wait()
    seconds, trials = time.time() - started, _trials(storage, "quick")
    pace = sum(trial.epochs for trial in trials) / seconds
    first = min((t for t in trials if (t.score or 0) >= GOOD_ENOUGH), key=lambda t: t.active[1])
    ours = f"{first.active[1] - started:.0f} s (confirmed at {_confirmed(first.schedule):.4f})"

    stock_pace, theirs = _stock_search(f"sqlite:///{folder}/stock.db")
    yield "The search of `quick`, without confirmation", "3 min with AVX-512", f"{seconds:.0f} s"
    yield (
        "Its epochs a second, against Optuna, `MedianPruner` and `DataLoader`",
        "15×",
        f"{pace / stock_pace:.1f}×",
    )
    yield f"Time to a first schedule of {GOOD_ENOUGH} accuracy", "", f"{ours} against {theirs}"


def _stock_search(storage: str) -> tuple[float, str]:
    study = optuna.create_study(study_name="stock", storage=storage, direction="maximize")
    started, command = time.time(), [sys.executable, "-m", "benchmarks.stock_search", storage]
    scripts = [
        subprocess.Popen([*command, str(core)], cwd=ROOT) for core in range(len(assign_devices("cpu", None)))
    ]
    good: list[optuna.trial.FrozenTrial] = []
    try:
        while not good and time.time() < started + STOCK_PATIENCE_SECONDS:
            time.sleep(3)
            good = [t for t in study.trials if t.state.name == "COMPLETE" and t.value >= GOOD_ENOUGH]
    finally:
        for script in scripts:
            script.kill()
            script.wait()
    # Epochs that were under way are left out, and so is the time that went into them.
    reported = sorted(trial.user_attrs["reported"] for trial in study.trials if trial.intermediate_values)
    pace = sum(len(t.intermediate_values) for t in study.trials) / (
        fmean(reported[-len(scripts) :]) - started
    )
    if not good:
        return pace, f"none in {STOCK_PATIENCE_SECONDS} s"
    settings = {name.rpartition(".")[2]: value for name, value in good[0].params.items()}
    confirmed = _confirmed(lrsearch.Schedule(**settings))
    return pace, f"{good[0].user_attrs['reported'] - started:.0f} s (confirmed at {confirmed:.4f})"


def _confirmed(schedule: lrsearch.Schedule) -> float:
    return fmean(lrsearch.train("quick", schedule=schedule, seed=seed).score for seed in (1, 2, 3))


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
        trials = _trials(storage, "quick")
        paces[count] = sum(_pace([t for t in trials if t.worker == worker]) for worker in range(count))
        if count == 1:
            yield "Start to the first trial, once compiled", "5 s", f"{trials[0].active[0] - started:.1f} s"
            memory = f"{(largest - bare) / 1e6:.0f} MB"
            yield "A worker's memory beyond its imports, the shared data included", "200 MB", memory
    yield "Two workers against one", "1.9×", f"{paces[2] / paces[1]:.2f}×"


def _pace(trials: list[Trial]) -> float:
    return sum(trial.epochs for trial in trials) / (trials[-1].active[1] - trials[0].active[0])


def lengths(folder: Path) -> Rows:
    paces = []
    for epochs, trials in ((1, 20), (8, 4), (100, 2)):
        storage, started = f"sqlite:///{folder}/lengths-{epochs}.db", time.time()
        overrides = {"training.epochs": epochs, "pruner": "none", "confirm.seeds": 0}
        best = lrsearch.run("quick", trials=trials, overrides=overrides, storage=storage, quiet=True)
        paces.append(f"{sum(trial['epochs'] for trial in best.trials) / (time.time() - started):.2f}")
    yield "`lrsearch.run`, start included: epochs a second for 20 × 1, 4 × 8, 2 × 100", "", ", ".join(paces)


def upkeep(folder: Path) -> Rows:
    with Postgres(durable=True) as server:
        for name, storage in (
            ("SQLite", f"sqlite:///{folder}/upkeep.db"),
            ("PostgreSQL", server.new_database()),
        ):
            fill(storage, trials=2000, epochs=8)
            yield f"Upkeep in a worker at 2,000 trials, {name}", "5%", f"{_upkeep_share(storage):.1%}"


def _upkeep_share(storage: str, seconds: float = 40) -> float:
    """All of a worker's time on one core that is not spent inside training epochs."""
    study = StoredStudy.open(Database(storage), "large")
    study.adjust(study.settings.model_copy(update={"trials": 3000}))
    setup = set_up_task(Joining(Assignment(storage, "large", device="cpu", workers=1), print))
    train_epoch, training = setup.packs.latest.train_epoch, []

    def timed_epoch() -> None:
        before = time.thread_time()
        train_epoch()
        training.append(time.thread_time() - before)

    def stop_in_time(activity: object) -> None:
        if time.perf_counter() > started + seconds:
            raise KeyboardInterrupt

    setup.packs.latest.train_epoch = timed_epoch
    # A worker that has come this far has long made its first figures, and the imports for them.
    Publisher(setup.study, print).update()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    worker, started = Worker(setup, print, lambda: None, stop_in_time), time.perf_counter()
    with suppress(KeyboardInterrupt):
        worker.work()
    share = 1 - sum(training) / (time.perf_counter() - started)
    worker.queue.close()
    os.sched_setaffinity(0, cores)
    return share


def scale(folder: Path) -> Rows:
    storage, costs = f"sqlite:///{folder}/scale.db", []
    for trials in (100, 2000, 20_000):
        fill(storage, trials=trials, epochs=8)
        costs.append(f"{1000 * trial_cpu_seconds(storage):.0f}")
    what = "CPU time of upkeep for a trial, at 100, 2,000 and 20,000 stored"
    yield what, "At 20,000, within twice that at 100", f"{', '.join(costs)} ms"


def trial_cpu_seconds(storage: str, trials: int = 30, warm_up: int = 2) -> float:
    """Of proposing, storing, reporting and pruning, with made-up epochs in place of training."""
    study, times = StoredStudy.open(Database(storage), "large"), []
    more = {"trials": study.settings.trials + trials + warm_up}
    study.adjust(study.settings.model_copy(update=more))
    with JobQueue(study, "cpu", "benchmark") as queue:
        for job in queue:
            for epoch in made_up_history(job.spec, study.settings.training.epochs):
                job.report(epoch)
                time.sleep(0.01)  # So that each report is stored by itself.
                if job.should_stop():
                    break
            job.finish()
            times.append(time.process_time())
    return (times[-1] - times[warm_up - 1]) / trials


def commands(folder: Path) -> Rows:
    yield "`--help`", "0.3 s", f"{_command_seconds('--help')} s"
    with Postgres(durable=True) as server:
        sqlite = f"sqlite:///{folder}/commands.db"
        for name, storage, trials, target in (
            ("SQLite", sqlite, 20, ""),
            ("SQLite", sqlite, 1000, "2 s"),
            ("PostgreSQL", server.new_database(), 1000, "2 s"),
            ("SQLite", sqlite, 5000, "Linear"),
        ):
            fill(storage, trials=trials)
            each = (
                _command_seconds(verb, "large", "--storage", storage) for verb in ("best", "status", "export")
            )
            yield f"`best`, `status`, `export` on {trials:,} trials, {name}", target, f"{', '.join(each)} s"

    report = _command_seconds("report", "large", "--storage", sqlite, "--output", f"{folder}/report.html")
    in_python = _seconds(lambda: lrsearch.best("large", sqlite))
    yield "`report` and `lrsearch.best` on 5,000 trials", "", f"{report}, {in_python} s"
    with dashboard(sqlite) as site:
        for name, path in (
            ("The overview's page", "schedules?study=large"),
            ("optuna-dashboard's data", "api/studies/1"),
        ):
            first, second = (_seconds(partial(_fetch, f"{site.url}/{path}"), rounds=1) for _ in range(2))
            yield f"{name} on 5,000 trials: first and second request", "", f"{first}, {second} s"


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


def _trials(storage: str, name: str) -> list[Trial]:
    study = StoredStudy.open(Database(storage), name)
    study.refresh()
    return study.trials


PARTS: dict[str, Callable[[Path], Rows]] = {
    part.__name__: part for part in (updates, search, workers, lengths, upkeep, scale, commands)
}


def main() -> None:
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f"{len(assign_devices('cpu', None))} cores of {hardware()}.\n")
    print("| What | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or PARTS:
            for row in PARTS[name](Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
