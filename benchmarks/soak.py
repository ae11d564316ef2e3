"""Many cheap trials on many workers: the pace of each database, then the same under faults.

python -m benchmarks.soak

Starts its own PostgreSQL on loopback. Exits with an error if a trial is lost or counted twice, if a worker
stops without having been killed, or if a worker's memory grows.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from statistics import median

import optuna
import psutil
from optuna.trial import FrozenTrial, TrialState

from lrsearch.records.trials import RESULTS
from lrsearch.store.database import Database
from lrsearch.store.roster import read_workers
from lrsearch.store.study import StoredStudy
from tests.support.commands import TOY_TASK, Command, write_toy_study
from tests.support.postgres import Postgres

NAME = "soak"
DATABASES = ("postgresql", "sqlite")
KILL_COMMAND, KILL_TRAINER, RESTART = "whole workers killed", "trainers killed", "database restarts"
POLL_SECONDS = 0.5
MOST_GROWTH = 1.15
"""Late memory over early. Not 1, because every worker keeps a small record of every trial."""

Fault = tuple[float, str]
"""The part of the study that is done when the fault is due, and its kind."""
Samples = list[tuple[float, int]]
"""For one process, pairs of the part of the study that is done and its resident bytes."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {complaint}")


class Fleet:
    """Workers as compose runs them: one command each, which supervises one training process."""

    def __init__(self, options: argparse.Namespace, folder: Path, storage: str) -> None:
        # Whichever worker becomes the oldest imports optuna-dashboard, and with it scikit-learn if that is
        # installed. Those 100 MB come once and are no leak, so every worker has them from the start.
        (task := Path(folder) / "soak_task.py").write_text(
            "import optuna_dashboard\n" + Path(TOY_TASK.rpartition(":")[0]).read_text()
        )
        study = write_toy_study(folder, NAME, trials=options.trials, task=f"{task}:task")
        settings = (f"seed={options.seed}", f"sampler={options.sampler}", f"faults.grace={options.grace}")
        self._arguments = ["run", study, "--workers=1", "--device=cpu", *(f"--set={s}" for s in settings)]
        self._env = {"LRSEARCH_STORAGE": storage, "LRSEARCH_CHECKPOINT_DIR": str(folder)}
        self._commands = [self._start() for _ in range(options.workers)]

    def running(self) -> bool:
        for command in self._commands:
            if status := command.process.poll():
                require(False, f"a worker exited with status {status}:\n{command.stderr}")
        return any(command.process.returncode is None for command in self._commands)

    def trainers(self, pids: Iterable[int]) -> list[psutil.Process]:
        """Those of `pids` that are live training processes of this fleet."""
        commands, found = {command.process.pid for command in self._commands}, []
        for pid in sorted(pids):
            with suppress(psutil.NoSuchProcess):
                if (process := psutil.Process(pid)).ppid() in commands:
                    found.append(process)
        return found

    def replace_command_of(self, trainer: psutil.Process) -> None:
        """As when a machine dies, and another takes its place."""
        index = [command.process.pid for command in self._commands].index(trainer.ppid())
        self._kill(self._commands[index])
        self._commands[index] = self._start()

    def close(self) -> None:
        for command in self._commands:
            self._kill(command)

    def _start(self) -> Command:
        return Command(*self._arguments, env=self._env)

    def _kill(self, command: Command) -> None:
        if command.process.poll() is None:
            os.killpg(command.process.pid, signal.SIGKILL)
            command.process.wait()


class Watch:
    """Follows the study cheaply, to time faults and samples. No check of the results rests on it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._study: StoredStudy | None = None

    def look(self) -> tuple[float, set[int]]:
        """The part of the study that is done, and the ids of the processes that have given a result."""
        study = self._study = self._study or StoredStudy.find(self._database, NAME)
        if study is None:
            return 0.0, set()
        study.refresh()
        results, workers = [trial for trial in study.trials if trial.outcome in RESULTS], read_workers(study)
        return len(results) / study.settings.trials, {workers[trial.worker].pid for trial in results}


def plan_faults(options: argparse.Namespace, restarts: int) -> list[Fault]:
    """Faults fall due by progress and not by time, so that a fast machine meets as many as a slow one."""
    chance = random.Random(options.seed)
    kinds = chance.choices([KILL_COMMAND, KILL_TRAINER], k=options.kills) + [RESTART] * restarts
    return sorted((chance.uniform(0.05, 0.8), kind) for kind in kinds)


def drive(
    options: argparse.Namespace, fleet: Fleet, database: Database, plan: list[Fault], server: Postgres | None
) -> list[Samples]:
    """See the study to its end, with the planned faults on the way, and return each trainer's memory."""
    watch, chance, pending = Watch(database), random.Random(options.seed), list(plan)
    memory: dict[psutil.Process, Samples] = defaultdict(list)
    deadline = time.monotonic() + 60 * options.minutes
    while fleet.running():
        done, pids = database.patiently(watch.look)
        require(time.monotonic() < deadline, f"only {done:.0%} was done after {options.minutes:g} minutes")
        trainers = fleet.trainers(pids) if done < 1 else []
        for trainer in trainers:
            with suppress(psutil.NoSuchProcess):
                memory[trainer].append((done, trainer.memory_info().rss))
        chance.shuffle(trainers)
        while trainers and pending and pending[0][0] <= done:
            _, kind = pending.pop(0)
            if kind == KILL_COMMAND:
                fleet.replace_command_of(trainers.pop())
            elif kind == KILL_TRAINER:
                trainers.pop().kill()
            elif server:
                server.stop()
                time.sleep(chance.uniform(0, 5))
                server.start()
                # The next fault waits until the workers are back at work.
                break
        time.sleep(POLL_SECONDS)
    require(not pending, f"the study ended before {len(pending)} of the faults; ask for more trials")
    return list(memory.values())


def verified_trials(storage: str, budget: int) -> tuple[list[FrozenTrial], list[FrozenTrial]]:
    """The results and the failed attempts, read and checked with Optuna alone."""
    study = optuna.load_study(study_name=NAME, storage=storage)
    results = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))
    failed = study.get_trials(deepcopy=False, states=(TrialState.FAIL,))
    unfinished = study.get_trials(deepcopy=False, states=(TrialState.RUNNING, TrialState.WAITING))
    jobs = Counter(trial.user_attrs["job"] for trial in results)
    twice = [job for job, count in jobs.items() if count > 1]
    given_up = {trial.user_attrs["job"] for trial in failed} - jobs.keys()
    require(not unfinished, f"trials {[trial.number for trial in unfinished]} never ended")
    require(not twice, f"{twice} have more than one result")
    require(not given_up, f"{sorted(given_up)} failed and have no result")
    require(len(results) == budget, f"there are {len(results)} results for a budget of {budget}")
    return results, failed


def pace(results: list[FrozenTrial]) -> float:
    """Results a second, without the first and last tenth, in which workers are starting or idle."""
    times = sorted(trial.datetime_complete for trial in results if trial.datetime_complete)
    middle = times[len(times) // 10 : -(len(times) // 10)]
    return (len(middle) - 1) / (middle[-1] - middle[0]).total_seconds()


def check_memory(memory: list[Samples]) -> str:
    """Compare each process with itself, since a replacement's fresh start would hide a leak."""
    warm = [[sample for sample in samples if sample[0] >= 0.1] for samples in memory]
    spans = [(s[0][1] / 2**20, s[-1][1] / 2**20) for s in warm if s and s[-1][0] - s[0][0] >= 0.5]
    if not spans:
        return "not measured: no trainer was seen over half of the study"
    early, late = map(median, zip(*spans, strict=True))
    growth = max(last / first for first, last in spans)
    summary = (
        f"{early:.0f} MiB early and {late:.0f} MiB late (medians of the {len(spans)} trainers seen over half "
        f"of the study); the most growth is {growth - 1:+.1%}"
    )
    require(growth <= MOST_GROWTH, f"memory is not flat: {summary}")
    return summary


def soak(options: argparse.Namespace, kind: str, *, faults: bool) -> None:
    print(f"\n{kind}, {'with' if faults else 'without'} faults", flush=True)
    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="lrsearch-soak-") as folder,
        Postgres(durable=True) if kind == "postgresql" else nullcontext() as server,
    ):
        storage = server.new_database() if server else f"sqlite:///{folder}/soak.db"
        plan = plan_faults(options, options.restarts if server else 0) if faults else []
        with closing(Database(storage)) as database, closing(Fleet(options, Path(folder), storage)) as fleet:
            memory = drive(options, fleet, database, plan, server)
        results, failed = verified_trials(database.secret_url, options.trials)
    print(f"  Faults:  {_tally(fault for _, fault in plan)}")
    print(f"  Results: {len(results)}, each job once, none given up, none running")
    print(f"  Retried: {_tally(trial.user_attrs['failure']['kind'] for trial in failed)}")
    print(f"  Pace:    {pace(results):.1f} trials a second; {time.monotonic() - started:.0f} s in all")
    print(f"  Memory:  {check_memory(memory)}", flush=True)


def _tally(kinds: Iterable[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(kinds).items())) or "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--restarts", type=int, default=5, help="of PostgreSQL, as in a crash")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--faults", nargs="+", choices=("without", "with"), default=("without", "with"))
    parser.add_argument(
        "--sampler", choices=("curve", "tpe", "random"), default="curve", help="random costs the least"
    )
    parser.add_argument("--grace", type=float, default=10, help="seconds until a silent worker is dead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=20, help="the limit for each run")
    options = parser.parse_args()
    if options.trials < 10 or options.workers < 1:
        parser.error("a pace needs at least 10 trials and 1 worker")
    # Unwind as for Ctrl-C, so that no worker or server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    print(f"{options.trials} trials, {options.workers} workers, {os.cpu_count()} cores, {options.sampler}")
    for kind in options.databases:
        for faults in options.faults:
            soak(options, kind, faults=faults == "with")


if __name__ == "__main__":
    main()
