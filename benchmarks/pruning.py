"""Replay recorded runs through pruners, in random orders, with real Optuna studies.

python -m benchmarks.pruning
"""

import json
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import optuna
from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner
from optuna.trial import TrialState

from lrsearch import Schedule, SchedulePruner
from lrsearch.records.trials import Outcome
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.forecast import Forecaster
from lrsearch.strategy.model.inputs import Inputs
from lrsearch.strategy.model.scores import ScoreModels

CURVES = Path(__file__).with_name("curves")
ORDERS = 8
MOST_TRIALS = 96
"""A larger set is sampled, so that every replayed study is about as large."""
PRUNERS: dict[str, Callable[[int], BasePruner]] = {
    "SchedulePruner": SchedulePruner,
    "MedianPruner, from 40% of the run": lambda epochs: MedianPruner(n_warmup_steps=round(0.4 * epochs)),
    "HyperbandPruner": lambda epochs: HyperbandPruner(1, epochs),
}


def read_runs(name: str) -> list[dict]:
    return [json.loads(line) for line in (CURVES / f"{name}.jsonl").read_text().splitlines()]


Judge = Callable[[dict, list[float], float | None], int]
"""Takes a run, its signal, and its final score if it has one. Returns the epochs that it gets."""


def by_pruner(make_pruner: Callable[[int], BasePruner], epochs: int, order: int) -> Judge:
    study = optuna.create_study(study_name=str(order), direction="maximize", pruner=make_pruner(epochs))

    def judge(run: dict, signal: list[float], final: float | None) -> int:
        trial = study.ask()
        for epoch, value in enumerate(signal, start=1):
            trial.report(value, epoch)
            if epoch < epochs and trial.should_prune():
                study.tell(trial, state=TrialState.PRUNED)
                return epoch
        study.tell(trial, final, TrialState.PRUNED if final is None else None)
        return len(signal)

    return judge


def by_forecast(epochs: int, order: int) -> Judge:
    forecaster, ended = Forecaster(ScoreModels(Inputs([])), epochs), []

    def judge(run: dict, signal: list[float], final: float | None) -> int:
        whole, stage = (
            Evidence(len(ended), Schedule.parse(run["schedule"]), {}, Outcome.RUNNING, signal=signal),
            None,
        )
        for epoch in range(1, min(len(signal) + 1, epochs)):
            so_far = replace(whole, signal=signal[:epoch])
            if stage != (stage := forecaster.stage(so_far)) and (
                found := forecaster.hopeless(ended, [so_far])
            ):
                ended.append(replace(so_far, outcome=Outcome.PRUNED, score=found[whole.number]))
                return epoch
        ended.append(
            replace(whole, outcome=Outcome.DIVERGED if final is None else Outcome.FINISHED, score=final)
        )
        return len(signal)

    return judge


def replay(
    runs: list[dict], make_judge: Callable[[int, int], Judge], signal: str, orders: int
) -> tuple[float, float]:
    """The share of the best tenth that is killed, and the share of the epochs that is spent."""
    epochs = max(len(run["accuracy"]) for run in runs)
    # A run that diverged has fewer epochs, and no final accuracy.
    finals = [run["accuracy"][-1] if len(run["accuracy"]) == epochs else None for run in runs]
    cutoff = sorted(final or 0 for final in finals)[-round(len(runs) / 10)]
    killed, spent, unpruned = [], 0, 0
    for order in range(orders):
        judge = make_judge(epochs, order)
        for index in random.Random(order).sample(range(len(runs)), min(len(runs), MOST_TRIALS)):
            given = judge(runs[index], runs[index][signal], finals[index])
            spent, unpruned = spent + given, unpruned + len(runs[index]["accuracy"])
            if (finals[index] or 0) >= cutoff:
                killed.append(given < epochs)
    return fmean(killed), spent / unpruned


JUDGES = {"The forecast": by_forecast} | {name: partial(by_pruner, make) for name, make in PRUNERS.items()}


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("Of the best tenth, the share killed; and the share of the epochs spent.\n")
    print("| Set | Signal |", *(f"{name} |" for name in JUDGES))
    print("|---|---|" + "---|" * len(JUDGES))
    for path in sorted(CURVES.glob("*.jsonl")):
        runs = read_runs(path.stem)
        for signal in ("averaged_accuracy", "accuracy"):
            cells = (
                "{:.0%}, {:.0%} |".format(*replay(runs, make, signal, ORDERS))
                if make is not by_forecast or "schedule" in runs[0]
                else "|"
                for make in JUDGES.values()
            )
            print(f"| {path.stem} | {signal} |", *cells, flush=True)


if __name__ == "__main__":
    main()
