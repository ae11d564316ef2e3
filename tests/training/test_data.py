import random

import numpy as np
import pytest
import torch
from torch.utils.data import TensorDataset

from lrsearch.training import data
from lrsearch.training.randomness import CPU
from tests.training.toys import Noisy, blobs, curve, settings, spec, toy_task, train_alone


def test_a_constant_dataset_is_held_as_tensors():
    pair = blobs(600, 0)
    torch.testing.assert_close(data.hold(Noisy(pair, lambda: 0), CPU), pair)


@pytest.mark.parametrize(
    "noise",
    [
        lambda: torch.rand(()),
        lambda: np.random.rand() < 1e-9,
        lambda: random.random() < 1e-9,
        np.random.default_rng(0).random,
    ],
)
def test_augmentation_stays_random(noise):
    dataset = Noisy(blobs(20, 0), noise)
    assert data.hold(dataset, CPU) is dataset


def test_streaming_gives_the_same_run_as_tensors(monkeypatch):
    task = toy_task()
    expected, _ = train_alone(task, settings(), spec())
    monkeypatch.setattr(data, "HOST_BYTES", 100)
    streamed = toy_task(train=TensorDataset(*task.train), validation=TensorDataset(*task.validation))
    assert data.hold(streamed.train, CPU) is streamed.train
    assert curve(train_alone(streamed, settings(), spec())[0]) == curve(expected)


def test_augmentation_changes_between_epochs():
    reader = data.Reader(Noisy(blobs(4, 0), lambda: torch.rand(())), CPU)
    first, second = (next(reader.batches(torch.arange(4), 4))[0] for _ in range(2))
    assert not torch.equal(first, second)


def test_the_number_of_loader_processes_changes_nothing(monkeypatch):
    task = toy_task(train=Noisy(blobs(100, 0), lambda: torch.rand(()) + random.random()))
    expected, _ = train_alone(task, settings(), spec())
    monkeypatch.setattr(data, "loader_workers", lambda _: 2)
    assert curve(train_alone(task, settings(), spec())[0]) == curve(expected)


def test_random_validation_targets_stay_with_their_inputs():
    class Fresh(torch.utils.data.Dataset):
        def __len__(self):
            return 100

        def __getitem__(self, row):
            value = torch.randn(1)
            return value, 2 * value

    loss = torch.nn.functional.mse_loss
    task = toy_task(
        lambda: torch.nn.Linear(1, 1),
        train=Fresh(),
        validation=Fresh(),
        loss=loss,
        metric=loss,
        direction="minimize",
    )
    run, _ = train_alone(task, settings(epochs=5), spec(peak=0.2, momentum=0))
    assert run.history[-1].score < 1e-3
