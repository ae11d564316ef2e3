import sys

import numpy as np
import pytest
import torch
from torch.utils.data import Dataset

from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from tests.training.toys import Noisy, blobs, toy_task

SOURCE = """
from functools import partial
import torch
from torch import nn
from lrsearch import Task

FOLDER = __file__
POWER = 2

def squash(x):
    return x.tanh()

class Net(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 3))

    def forward(self, x):
        return self.gain * self.layers(squash(x))

data = torch.arange(40.0).view(10, 4).sin(), torch.arange(10) % 3
task = Task(
    model=lambda: Net(1.5),
    train=data,
    validation=data,
    prepare=lambda x: x / 2,
    loss=partial(nn.functional.cross_entropy, label_smoothing=0.05),
    metric=lambda outputs, targets: outputs.pow(POWER).mean(),
    direction="minimize",
)
"""


def differing(first, second):
    first, second = fingerprint(first), fingerprint(second)
    return {part for part in first if first[part] != second[part]}


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("def forward(self, x):", 'def forward(self, x):  # why\n\n        """What."""', set()),
        ("outputs.pow(POWER).mean(),", "outputs.pow( POWER ).mean(),  # why", set()),
        ("% 3", "% 2", {"data"}),
        (".sin()", ".cos()", {"data"}),
        (".sin()", ".sin() * 2", {"data"}),
        (".sin()", ".sin().flip(0)", {"data"}),
        ("x / 2", "x / 3", {"data"}),
        ("    validation=data,", "    validation=data, test=data,", {"data"}),
        ("8", "9", {"model"}),
        ("ReLU", "GELU", {"model"}),
        ("Dropout(0.1)", "Dropout(0.2)", {"model"}),
        ("Net(1.5)", "Net(2.5)", {"model"}),
        ("self.gain * ", "self.gain + ", {"model"}),
        ("x.tanh()", "x.relu()", {"model"}),
        ("0.05", "0.2", {"loss"}),
        ("cross_entropy", "nll_loss", {"loss"}),
        ("POWER = 2", "POWER = 4", {"metric"}),
        (".mean()", ".sum()", {"metric"}),
        ("minimize", "maximize", {"metric"}),
    ],
)
def test_an_edit_changes_only_its_own_part(old, new, parts, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert old in SOURCE
    tasks = []
    for name, source in (("original", SOURCE), ("edited", SOURCE.replace(old, new))):
        (tmp_path / f"{name}.py").write_text(source)
        tasks.append(load_task(f"{tmp_path / name}.py:task", {}))
    assert differing(*tasks) == parts


def test_the_last_bits_of_floats_do_not_count():
    inputs, labels = blobs(1000, 0)
    nudged = torch.nextafter(inputs, torch.randn(inputs.shape, generator=torch.Generator().manual_seed(1)))
    assert not differing(toy_task(train=(inputs, labels)), toy_task(train=(nudged, labels)))


@pytest.mark.parametrize("noise", [lambda: torch.rand(()), np.random.default_rng(0).random])
def test_random_augmentation_does_not_count_but_its_labels_do(noise):
    task = toy_task(train=Noisy(blobs(100, 0), noise))
    assert not differing(task, task)
    assert differing(task, toy_task(train=Noisy(blobs(100, 1), noise))) == {"data"}


def test_a_huge_dataset_is_only_sampled():
    class Huge(Dataset):
        reads = 0

        def __len__(self):
            return 10**12

        def __getitem__(self, row):
            self.reads += 1
            return torch.zeros(1, 6, 6), row % 3

    huge = Huge()
    fingerprint(toy_task(train=huge))
    assert 0 < huge.reads < 100
