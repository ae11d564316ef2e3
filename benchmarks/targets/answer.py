"""Wall time until a search's pick is as good, on fresh seeds, as stock Optuna's: `quick` against its script.

lrsearch is timed as a command. The stock script would take 12 minutes a search, so it makes its choices with
lrsearch's kernels, and each of its epochs is charged what the real script has just taken on the same cores.
"""

import math
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import optuna

import lrsearch
from benchmarks.targets import Rows, stock_search, stored_trials
from lrsearch.schedules import Schedule
from lrsearch.training.devices import available_cores
from tests.support.commands import Command

SEARCHES, STOCK_TRIALS, FRESH_SEEDS = 5, 32, range(1000, 1004)
OUR_BUDGET = 20
"""What `quick` gives its search. Neither side is charged for a confirmation."""
LEVELS = (0.9, 0.905)
NOT_WORTH_RETRAINING = 0.895


class Pick(NamedTuple):
    """What a search would answer from then on."""

    seconds: float
    schedule: Schedule
    score: float


def answer(folder: Path) -> Rows:
    sides: dict[str, list[list[Pick]]] = {"lrsearch": [], "stock": []}
    with ProcessPoolExecutor(available_cores(), get_context("spawn")) as pool:
        for seed in range(SEARCHES):
            pace = _stock_epoch_seconds(f"sqlite:///{folder}/pace-{seed}.db")
            ours = _our_picks(f"sqlite:///{folder}/ours-{seed}.db", seed)
            theirs = _stock_picks(f"sqlite:///{folder}/stock-{seed}.db", seed, pace)
            for side, picks in zip(sides, (ours, theirs), strict=True):
                sides[side].append(_on_fresh_seeds(picks, pool))
                steps = (f"{pick.score:.4f} at {pick.seconds:.0f} s" for pick in sides[side][-1])
                print(f"{side} {seed} (a stock epoch: {pace:.1f} s): {', '.join(steps)}", file=sys.stderr)

    ends = {side: [median(each) for each in _ends(searches)] for side, searches in sides.items()}
    found = (f"{side} {score:.4f} after {seconds:.0f} s" for side, (seconds, score) in ends.items())
    yield f"The last pick's accuracy on fresh seeds, median of {SEARCHES} searches", ", ".join(found)
    for level in (ends["stock"][1], *LEVELS):
        ours, theirs = (median(_reached(picks, level) for picks in side) for side in sides.values())
        times = " against ".join("never" if math.isinf(each) else f"{each:.0f} s" for each in (ours, theirs))
        ratio = f": {theirs / ours:.0f}×" if math.isfinite(ours + theirs) else ""
        yield (
            f"Time to a pick of {level:.4f}, against stock Optuna's epochs at their measured pace",
            times + ratio,
        )


def _ends(searches: list[list[Pick]]) -> tuple[list[float], list[float]]:
    return [picks[-1].seconds for picks in searches], [picks[-1].score for picks in searches]


def _reached(picks: list[Pick], level: float) -> float:
    return next((pick.seconds for pick in picks if pick.score >= level), math.inf)


def _our_picks(storage: str, seed: int) -> list[Pick]:
    started = time.time()
    keys = (f"--set=seed={seed}", "--set=confirm.seeds=0", f"--budget={OUR_BUDGET}")
    Command("run", "quick", *keys, "--device=cpu", "--storage", storage).wait()
    seconds, best = time.time() - started, lrsearch.best("quick", storage)
    finished = (trial for trial in stored_trials(storage, "quick") if trial.score is not None)
    leaders = _leaders(Pick(each.active[1] - started, each.schedule, each.score) for each in finished)
    return [*leaders, Pick(seconds, best.schedule, best.score)]


def _stock_picks(storage: str, seed: int, epoch_seconds: float) -> list[Pick]:
    with _stock_scripts(storage, seed, "--fused") as (study, scripts):
        if any(script.wait() for script in scripts):
            raise SystemExit("The stock script failed.")
    leaders = _leaders(
        Pick(trial.user_attrs["epochs"] * epoch_seconds, Schedule(**trial.params), trial.value)
        for trial in study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    )
    seconds = max(trial.user_attrs["epochs"] for trial in study.trials) * epoch_seconds
    return [*leaders, leaders[-1]._replace(seconds=seconds)]


def _stock_epoch_seconds(storage: str) -> float:
    """Of its second epoch, with a script on every core. Its start is not charged."""
    with _stock_scripts(storage, 0) as (study, scripts):
        while len(timed := [t.user_attrs for t in study.trials if "time 2" in t.user_attrs]) < len(scripts):
            if any(script.poll() is not None for script in scripts):
                raise SystemExit("The stock script failed.")
            time.sleep(1)
    return fmean(times["time 2"] - times["time 1"] for times in timed)


@contextmanager
def _stock_scripts(storage: str, seed: int, *more: str) -> Iterator[tuple[optuna.Study, list]]:
    study, cores = (
        optuna.create_study(study_name="stock", storage=storage, direction="maximize"),
        available_cores(),
    )
    command = [sys.executable, "-m", stock_search.__name__, storage]
    scripts = [
        subprocess.Popen([*command, str(seed * cores + core), str(STOCK_TRIALS), *more])
        for core in range(cores)
    ]
    try:
        yield study, scripts
    finally:
        for script in scripts:
            script.kill()
            script.wait()


def _leaders(finished: Iterable[Pick]) -> list[Pick]:
    leaders: list[Pick] = []
    for pick in sorted(finished, key=lambda pick: pick.seconds):
        if not leaders or pick.score > leaders[-1].score:
            leaders.append(pick)
    return leaders


def _on_fresh_seeds(picks: list[Pick], pool: ProcessPoolExecutor) -> list[Pick]:
    picks = [pick for pick in picks[:-1] if pick.score >= NOT_WORTH_RETRAINING] + picks[-1:]
    runs = {
        text: [pool.submit(_final_accuracy, text, seed) for seed in FRESH_SEEDS]
        for text in {str(pick.schedule) for pick in picks}
    }
    return [pick._replace(score=fmean(run.result() for run in runs[str(pick.schedule)])) for pick in picks]


def _final_accuracy(schedule: str, seed: int) -> float:
    *_, accuracy = stock_search.in_kernels(Schedule.parse(schedule), seed)
    return 0.1 if math.isnan(accuracy) else accuracy
