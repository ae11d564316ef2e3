import time
from dataclasses import replace
from typing import ClassVar

import pytest
import torch
from sklearn.metrics import mean_squared_error, r2_score
from torch import nn
from torch.nn.functional import cross_entropy, l1_loss, mse_loss
from torch.utils.data import TensorDataset

from lrsearch.errors import LrsearchError
from lrsearch.training import preflight as checks
from lrsearch.training.loop import Pack
from tests.training.toys import Noisy, blobs, mlp, norm_cnn, settings, toy_task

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


def preflight(task, training, device):
    """All that is tried before a trial. Returns the untrained model's score."""
    checks.preflight(task, training, device)
    return Pack(task, training, device).rehearse([0], test=True).untrained


class Sparse(nn.Linear):
    def forward(self, inputs):
        return nn.functional.embedding(inputs.flatten(1)[:, 0].gt(0).long(), self.weight, sparse=True)


class Weighted(nn.CrossEntropyLoss):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(()))


def spoiled(tensor, value):
    return tensor.index_fill(0, torch.tensor([517]), value)


@pytest.mark.parametrize("changes", [{}, {"model": norm_cnn}, {"train": TensorDataset(X, Y)}, REGRESSION])
def test_sound_tasks_pass(changes, device):
    assert preflight(replace(toy_task(), **changes), settings(), device)[0] > 0


@pytest.mark.parametrize(
    "wrap", [tuple, lambda data: TensorDataset(*data), lambda data: Noisy(data, torch.rand(1).zero_)]
)
def test_a_metric_that_needs_a_rare_class_sees_it(wrap):
    def auc(outputs, targets):
        positive = outputs[targets == 1, 1].max()  # Raises where there is none.
        return (outputs[targets == 0, 1] < positive).float().mean()

    rare = wrap((X, spoiled(torch.zeros_like(Y), 1)))
    task = toy_task(validation=rare, test=None, metric=auc, direction="maximize")
    assert 0 <= preflight(task, settings(), "cpu")[0] <= 1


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
        (
            REGRESSION | {"train": (X, Y.float()), "loss": lambda o, t: (o - t).square().mean()},
            "every target",
        ),
        (REGRESSION | {"metric": r2_score}, 'needs direction="maximize"'),
        (REGRESSION | {"metric": mean_squared_error, "direction": "maximize"}, 'needs direction="minimize"'),
        ({"model": lambda: Sparse(3, 2)}, "leave out sparse=True"),
        ({"loss": Weighted()}, "parameters of its own"),
        ({"metric": lambda outputs, labels: outputs[50].sum(), "direction": "maximize"}, "its test data"),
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


class Slow(nn.Module):
    """Two milliseconds an example, and a note of each batch's size."""

    seen: ClassVar[list[int]] = []

    def __init__(self):
        super().__init__()
        self.net = mlp()

    def forward(self, inputs):
        self.seen.append(len(inputs))
        time.sleep(0.002 * len(inputs))
        return self.net(inputs)


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr(Slow, "seen", [])
    return toy_task(model=Slow, train=(X, Y), validation=(X, Y), test=(X, Y))


def test_a_slow_task_is_checked_on_a_few_examples_and_its_epoch_is_still_forecast(slow):
    training = settings(batch_size=1000)
    checks.preflight(slow, training, "cpu")
    rehearsal = Pack(slow, training, "cpu").rehearse([0, 1], test=True)
    assert (rehearsal.untrained, sum(Slow.seen) < 300) == ([], True)
    assert rehearsal.epoch_seconds > 0.002 * 4000


def test_a_slow_tasks_metric_still_meets_every_target_at_once(slow):
    def metric(outputs, targets):
        return float(cross_entropy(outputs, targets))

    task = replace(slow, test=(X, spoiled(Y, 99)), metric=metric, direction="minimize")
    with pytest.raises(LrsearchError, match=r"(?s)scoring its test data.*99"):
        Pack(task, settings(), "cpu").rehearse([0], test=True)


def test_a_loss_that_needs_a_whole_batch_passes():
    def hardest(outputs, targets):
        return cross_entropy(outputs, targets, reduction="none").topk(20).values.mean()

    assert preflight(toy_task(loss=hardest, train=(X, Y)), settings(batch_size=50), "cpu")


def test_one_streamed_example_that_gives_nan_is_found():
    streamed = Noisy((spoiled(X, torch.nan), Y), torch.rand(1).zero_)
    with pytest.raises(LrsearchError, match="must not give NaN"):
        preflight(toy_task(validation=streamed), settings(), "cpu")


def test_a_slow_tasks_metric_may_need_outputs_that_differ(slow):
    def deciles(outputs, targets):
        return float(outputs[:, 0].unique()[9])

    task = replace(slow, test=None, metric=deciles, direction="minimize")
    assert Pack(task, settings(), "cpu").rehearse([0], test=True).untrained == []
