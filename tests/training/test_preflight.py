from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, l1_loss, mse_loss
from torch.utils.data import TensorDataset

from lrsearch.errors import LrsearchError
from lrsearch.training.preflight import preflight
from tests.training.toys import blobs, mlp, norm_cnn, settings, toy_task

X, Y = blobs(1000, 0)
SHARED = mlp()
REGRESSION = {
    "model": lambda: nn.Sequential(nn.Flatten(), nn.Linear(36, 1)),
    "train": (X, Y[:, None].float()),
    "validation": (X, Y[:, None].float()),
    "test": None,
    "loss": mse_loss,
    "metric": l1_loss,
    "direction": "minimize",
}


def spoiled(tensor, value):
    return tensor.index_fill(0, torch.tensor([517]), value)


@pytest.mark.parametrize("changes", [{}, {"model": norm_cnn}, {"train": TensorDataset(X, Y)}, REGRESSION])
def test_sound_tasks_pass(changes, device):
    assert preflight(replace(toy_task(), **changes), settings(), device) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": lambda: None}, "must return a torch.nn.Module"),
        ({"model": nn.Flatten}, "parameters to train"),
        ({"model": lambda: SHARED}, "two calls shared parameters"),
        ({"model": lambda: nn.Sequential(nn.Flatten(), nn.GRU(36, 3))}, "it gave a tuple"),
        ({"model": lambda: nn.Linear(5, 3)}, "shapes cannot be multiplied"),
        ({"loss": nn.CrossEntropyLoss(reduction="none")}, r"got a tensor of shape \(16,\)"),
        ({"loss": lambda outputs, labels: cross_entropy(outputs, labels).item()}, "got a float"),
        (
            {"metric": lambda outputs, labels: outputs.argmax(1) == labels, "direction": "maximize"},
            "must return one number",
        ),
        ({"metric": cross_entropy, "direction": "maximize"}, 'needs direction="minimize"'),
        (REGRESSION | {"loss": cross_entropy}, "default loss, cross-entropy, needs one output per class"),
        ({"train": (X, spoiled(Y, 3))}, "Target 3 is out of bounds"),
        ({"train": (spoiled(X, torch.nan), Y)}, "NaN in the data"),
        ({"test": (spoiled(X, torch.nan), Y)}, "must not give NaN"),
        ({"test": (X[:, :, :5], Y)}, "scoring its test data"),
        ({"train": TensorDataset(X)}, r"an \(input, target\) pair"),
        (REGRESSION | {"train": (X, Y.float())}, "Using a target size"),
        (REGRESSION | {"metric": toy_task().metric, "direction": None}, "give the Task a loss, a metric"),
    ],
)
def test_faults(changes, message):
    with pytest.raises(LrsearchError, match=message):
        preflight(replace(toy_task(), **changes), settings(), "cpu")


def test_the_traceback_is_the_users():
    class Broken(nn.Linear):
        def forward(self, inputs):
            return inputs.no_such_method()

    with pytest.raises(LrsearchError) as caught:
        preflight(toy_task(lambda: Broken(1, 1)), settings(), "cpu")
    assert "return inputs.no_such_method()" in str(caught.value)
    assert str(caught.value).count('File "') == 1


def test_batch_norm_on_a_last_batch_of_one():
    task = toy_task(lambda: nn.Sequential(mlp(), nn.BatchNorm1d(3)))
    preflight(task, settings(batch_size=10), "cpu")
    with pytest.raises(LrsearchError, match="last batch, which holds 1 of the 100"):
        preflight(task, settings(batch_size=11), "cpu")
    with pytest.raises(LrsearchError, match="last batch, which holds 1 of the 160"):
        preflight(task, settings(batch_size=53, data="all"), "cpu")


@pytest.mark.parametrize(
    ("changes", "message"), [({"data": "all"}, "has none"), ({"engine": "fused"}, "no fused")]
)
def test_settings_that_the_task_cannot_meet(changes, message):
    with pytest.raises(LrsearchError, match=message):
        preflight(toy_task(test=None), settings(**changes), "cpu")
