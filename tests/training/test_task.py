from dataclasses import replace
from functools import partial

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from lrsearch.errors import LrsearchError
from lrsearch.training.task import accuracy
from tests.training.toys import blobs, mlp, toy_task

X, Y = blobs(10, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": mlp()}, "not a model that is already built"),
        ({"model": "mlp"}, "Task.model must be a function; got 'mlp'"),
        ({"loss": nn.MSELoss}, r"write MSELoss\(\)"),
        ({"metric": None}, "Task.metric must be a function"),
        ({"metric": lambda outputs, targets: 0.0}, "Say which way"),
        ({"direction": "minimize"}, "worst accuracy"),
        ({"direction": "minimise"}, "Did you mean 'minimize'"),
        ({"train": (X, Y[:9])}, r"inputs \(10, 1, 6, 6\) and targets \(9,\)"),
        ({"train": (X.numpy(), Y.tolist())}, r"got \(ndarray, list\)"),
        ({"train": [X, Y]}, "got list"),
        ({"train": DataLoader(TensorDataset(X, Y))}, "got DataLoader"),
        ({"validation": (X[:0], Y[:0])}, "Task.validation needs at least one example"),
        ({"test": X}, "Task.test must be"),
    ],
)
def test_bad_fields(changes, message):
    with pytest.raises(LrsearchError, match=message):
        replace(toy_task(), **changes)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (accuracy, "accuracy"),
        (partial(nn.functional.huber_loss, delta=2), "huber_loss"),
        (nn.L1Loss(), "L1Loss"),
        (lambda outputs, targets: 0, "metric"),
    ],
)
def test_metric_name(metric, name):
    assert toy_task(metric=metric, direction="maximize").metric_name == name


def test_accuracy_counts_every_label():
    outputs = torch.eye(3)[torch.tensor([[0, 1], [2, 2]])].transpose(1, 2)
    assert accuracy(outputs, torch.tensor([[0, 1], [2, 0]])) == 0.75
