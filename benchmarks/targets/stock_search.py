"""The search that a careful person would write with Optuna, `MedianPruner` and a `DataLoader`.

python -m benchmarks.targets.stock_search STORAGE SEED TRIALS [--fused]

It covers the space of the `quick` study, and is started once for each core. With `--fused` it makes the same
updates in lrsearch's kernels, so that its choices can be seen in a fraction of its time.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count

import optuna
import torch
from torch.utils.data import DataLoader

from benchmarks.training import Pictures
from lrsearch.config.runs import RunSpec
from lrsearch.config.training import TrainingSettings
from lrsearch.schedules import Schedule
from lrsearch.training.loop import Pack
from lrsearch_lenet.tasks import lenet

EPOCHS, BATCH_SIZE = 8, 128
OPTIMIZER = {"momentum": 0.9, "weight_decay": 1e-3}


def objective(
    trial: optuna.Trial, train: Callable[[Schedule, int], Iterator[float]], epochs: Iterator[int]
) -> float:
    """`epochs` counts all that this process trains."""
    family = trial.suggest_categorical("family", ["constant", "cosine", "polynomial", "wsd"])
    settings = {
        "peak": trial.suggest_float("peak", 0.01, 0.3, log=True),
        "warmup": trial.suggest_float("warmup", 0, 0.3),
    }
    if family == "polynomial":
        settings["power"] = trial.suggest_float("power", 0.5, 2.5, log=True)
    if family == "wsd":
        settings["cooldown"] = trial.suggest_float("cooldown", 0.15, 0.7)
    for epoch, accuracy in enumerate(train(Schedule(family, **settings), int(torch.randint(2**31, ()))), 1):
        trial.report(accuracy, epoch)
        trial.set_user_attr("epochs", next(epochs))
        trial.set_user_attr(f"time {epoch}", time.time())
        if math.isnan(accuracy) or trial.should_prune():
            raise optuna.TrialPruned
    return accuracy


def in_torch(schedule: Schedule, seed: int) -> Iterator[float]:
    """Each epoch's accuracy, or NaN once it has diverged."""
    torch.manual_seed(seed)
    task = lenet()
    model = task.model()
    loader = DataLoader(Pictures(task.train), BATCH_SIZE, shuffle=True)
    validation = DataLoader(Pictures(task.validation), 256)
    optimizer = torch.optim.SGD(model.parameters(), 1.0, **OPTIMIZER)
    rates = [*schedule.rates(EPOCHS * len(loader)), 0.0]
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, rates.__getitem__)
    for _ in range(EPOCHS):
        for images, labels in loader:
            loss = task.loss(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            scheduler.step()
        with torch.no_grad():
            right = sum(int((model(images).argmax(1) == labels).sum()) for images, labels in validation)
        yield right / len(validation.dataset) if loss.isfinite() else math.nan


def in_kernels(schedule: Schedule, seed: int) -> Iterator[float]:
    pack = _pack()
    for earlier in pack.runs:
        pack.remove(earlier)
    run = pack.add(RunSpec(schedule, seed, OPTIMIZER), signal=False)
    while not run.finished:
        pack.train_epoch()
        yield math.nan if run.diverged else run.history[-1].score


@cache
def _pack() -> Pack:
    return Pack(lenet(), TrainingSettings(epochs=EPOCHS, batch_size=BATCH_SIZE, optimizer="sgd"), "cpu")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("storage")
    parser.add_argument("seed", type=int)
    parser.add_argument("trials", type=int, help="of the whole study")
    parser.add_argument("--fused", action="store_true")
    given = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(given.seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, pruner = optuna.samplers.TPESampler(seed=given.seed), optuna.pruners.MedianPruner()
    study = optuna.load_study(study_name="stock", storage=given.storage, sampler=sampler, pruner=pruner)
    study.optimize(
        partial(objective, train=in_kernels if given.fused else in_torch, epochs=count(1)),
        callbacks=[optuna.study.MaxTrialsCallback(given.trials, states=None)],
    )


if __name__ == "__main__":
    main()
