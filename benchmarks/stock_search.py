"""The search that a careful person would write with Optuna, `MedianPruner` and a `DataLoader`.

It covers the space of the `quick` study. `targets.py` starts one for each core and stops them itself.
"""

import math
import sys
import time

import optuna
import torch
from torch.utils.data import DataLoader

from benchmarks.training import Pictures
from lrsearch_lenet.tasks import lenet

EPOCHS, BATCH_SIZE = 8, 128


def objective(trial: optuna.Trial) -> float:
    family = trial.suggest_categorical("family", ["constant", "cosine", "polynomial", "wsd"])
    peak = trial.suggest_float("peak", 0.01, 0.3, log=True)
    warmup = trial.suggest_float("warmup", 0, 0.3)
    power = trial.suggest_float("polynomial.power", 0.5, 2.5, log=True) if family == "polynomial" else 1
    cooldown = trial.suggest_float("wsd.cooldown", 0.15, 0.7) if family == "wsd" else 1

    task = lenet()
    model = task.model()
    loader = DataLoader(Pictures(task.train), BATCH_SIZE, shuffle=True)
    validation = DataLoader(Pictures(task.validation), 256)
    steps = EPOCHS * len(loader)
    rising = round(warmup * steps)

    def factor(step: int) -> float:
        if step < rising:
            return (step + 1) / (rising + 1)
        t = (step - rising) / (steps - rising)
        cosine = (1 + math.cos(math.pi * t)) / 2
        return {"constant": 1, "cosine": cosine}.get(family, min(1, (1 - t) / cooldown) ** power)

    optimizer = torch.optim.SGD(model.parameters(), peak, momentum=0.9, weight_decay=1e-3)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
    for epoch in range(1, EPOCHS + 1):
        for images, labels in loader:
            loss = task.loss(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            scheduler.step()
        with torch.no_grad():
            right = sum(int((model(images).argmax(1) == labels).sum()) for images, labels in validation)
        accuracy = right / len(validation.dataset)
        trial.report(accuracy, epoch)
        trial.set_user_attr("reported", time.time())
        if not loss.isfinite() or trial.should_prune():
            raise optuna.TrialPruned
    return accuracy


if __name__ == "__main__":
    storage, seed = sys.argv[1], int(sys.argv[2])
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.MedianPruner()
    optuna.load_study(study_name="stock", storage=storage, sampler=sampler, pruner=pruner).optimize(objective)
