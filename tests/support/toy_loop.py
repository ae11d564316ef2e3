"""A user's own loop that trains in milliseconds: a small net on scikit-learn's diabetes data."""

import torch
from sklearn.datasets import load_diabetes
from torch import nn

import lrsearch

inputs, targets = (torch.tensor(part).float() for part in load_diabetes(return_X_y=True))
inputs, targets = inputs / inputs.std(0), ((targets - targets.mean()) / targets.std())[:, None]
PEAKS = {"schedules.peak": {"low": 0.003, "high": 0.1, "log": True}}
EAGER = {"pruner": "schedule", "sampler": "random"}
"""For tests of what a pruned run does, which need many."""


def new_model(dropout=0.0):
    return nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Dropout(dropout), nn.Linear(16, 1))


def begin(trial, lr=0.01, total=None):
    model = new_model()
    optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.5)
    return model, optimizer, trial.scheduler(optimizer, total or trial.steps)


def batch_loss(model):
    rows = torch.randint(300, (32,))
    return nn.functional.mse_loss(model(inputs[rows]), targets[rows])


def update(model, optimizer):
    optimizer.zero_grad()
    batch_loss(model).backward()
    optimizer.step()


@torch.no_grad()
def error(model):
    return nn.functional.l1_loss(model(inputs[300:]), targets[300:])


def train(trial, lr=0.01):
    model, optimizer, scheduler = begin(trial, lr)
    for step in range(1, trial.steps + 1):
        update(model, optimizer)
        scheduler.step()
        if step % 10 == 0 or step == trial.steps:
            trial.report(error(model))


def tune(function, storage, overrides=None, *, seeds=0, **given):
    """A small study. Unless `overrides` say otherwise, its range of peaks is given."""
    usual = {"name": "toy", "direction": "minimize", "trials": 3, "quiet": True}
    usual |= {} if "epochs" in given else {"steps": 60}
    overrides = PEAKS | {"confirm.seeds": seeds} | (overrides or {})
    return lrsearch.tune(function, storage=storage, overrides=overrides, **usual | given)
