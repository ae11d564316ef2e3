"""Replay recorded runs through pruners, in random orders, with real Optuna studies.

python -m benchmarks.pruning
"""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import optuna
from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner, SuccessiveHalvingPruner
from optuna.trial import TrialState

from lrsearch import SchedulePruner

CURVES = Path(__file__).with_name("curves")
MOST_TRIALS = 96
"""A larger set is sampled, so that every replayed study is about as large."""
PRUNERS: dict[str, Callable[[int], BasePruner]] = {
    "SchedulePruner": SchedulePruner,
    "MedianPruner()": lambda epochs: MedianPruner(),
    "MedianPruner, from 40% of the run": lambda epochs: MedianPruner(n_warmup_steps=round(0.4 * epochs)),
    "HyperbandPruner": lambda epochs: HyperbandPruner(1, epochs),
    "SuccessiveHalvingPruner()": lambda epochs: SuccessiveHalvingPruner(),
}


def read_runs(name: str) -> list[dict]:
    return [json.loads(line) for line in (CURVES / f"{name}.jsonl").read_text().splitlines()]


def replay(
    runs: list[dict], make_pruner: Callable[[int], BasePruner], signal: str, orders: int
) -> tuple[float, float]:
    """The share of the best tenth that is killed, and the share of the epochs that is spent."""
    epochs = max(len(run["accuracy"]) for run in runs)
    # A run that diverged has fewer epochs, and no final accuracy.
    finals = [run["accuracy"][-1] if len(run["accuracy"]) == epochs else -math.inf for run in runs]
    cutoff = sorted(finals)[-round(len(runs) / 10)]
    killed, spent, unpruned = [], 0, 0
    for order in range(orders):
        study = optuna.create_study(study_name=str(order), direction="maximize", pruner=make_pruner(epochs))
        for index in random.Random(order).sample(range(len(runs)), min(len(runs), MOST_TRIALS)):
            unpruned += len(runs[index]["accuracy"])
            trial, finished = study.ask(), finals[index] > -math.inf
            for epoch, value in enumerate(runs[index][signal], start=1):
                trial.report(value, epoch)
                spent += 1
                if epoch < epochs and trial.should_prune():
                    finished = False
                    break
            study.tell(trial, *([finals[index]] if finished else [None, TrialState.PRUNED]))
            if finals[index] >= cutoff:
                killed.append(not finished)
    return fmean(killed), spent / unpruned


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("Of the best tenth, the share killed; and the share of the epochs spent.\n")
    print("| Set | Signal |", *(f"{name} |" for name in PRUNERS))
    print("|---|---|" + "---|" * len(PRUNERS))
    for path in sorted(CURVES.glob("*.jsonl")):
        runs = read_runs(path.stem)
        for signal in ("averaged_accuracy", "accuracy"):
            cells = ("{:.0%}, {:.0%} |".format(*replay(runs, make, signal, 40)) for make in PRUNERS.values())
            print(f"| {path.stem} | {signal} |", *cells, flush=True)


if __name__ == "__main__":
    main()
