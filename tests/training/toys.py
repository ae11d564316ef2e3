"""Small tasks, and shorthand for training them."""

from dataclasses import replace

import torch
from torch import nn
from torch.utils.data import Dataset

from lrsearch.config.runs import RunSpec
from lrsearch.config.training import TrainingSettings
from lrsearch.schedules import Schedule
from lrsearch.training.loop import Pack
from lrsearch.training.task import Task


def blobs(count, seed, dtype=torch.float32):
    """Three classes of noisy 1 × 6 × 6 images."""
    centres = torch.randn(3, 1, 6, 6, generator=torch.Generator().manual_seed(99))
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(3, (count,), generator=generator)
    return (centres[labels] + 2 * torch.randn(count, 1, 6, 6, generator=generator)).to(dtype), labels


def mlp():
    return nn.Sequential(nn.Flatten(), nn.Linear(36, 8), nn.ReLU(), nn.Linear(8, 3))


def norm_cnn():
    return nn.Sequential(
        nn.Conv2d(1, 4, 3, bias=False),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(16, 3),
    )


def dropout_mlp():
    return nn.Sequential(nn.Flatten(), nn.Linear(36, 16), nn.ReLU(), nn.Dropout(0.5), nn.Linear(16, 3))


class Awkward(nn.Module):
    """Integer inputs, tied weights, a frozen and an unused layer, a scalar, and a mask of -inf."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(5, 4)
        self.frozen = nn.Linear(4, 4).requires_grad_(False)
        self.unused = nn.Linear(4, 4)
        self.head = nn.Linear(4, 5, bias=False)
        self.head.weight = self.embedding.weight
        self.gain = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("mask", torch.tensor([0, 0, -torch.inf]))

    def forward(self, tokens):
        mixed = (self.embedding(tokens) * self.mask.softmax(0)[:, None]).sum(1)
        return self.gain * self.head(self.frozen(mixed))


def awkward_task():
    tokens = torch.randint(5, (100, 3), generator=torch.Generator().manual_seed(0))
    return Task(model=Awkward, train=(tokens, tokens[:, 0]), validation=(tokens[:30], tokens[:30, 0]))


class Noisy(Dataset):
    """Adds `noise()` to every input that is read."""

    def __init__(self, data, noise):
        self.inputs, self.labels = data
        self.noise = noise

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, row):
        return self.inputs[row] + self.noise(), int(self.labels[row])


def toy_task(model=mlp, dtype=torch.float32, **changes):
    """100 examples to train on: at batch 16, six whole batches and one of 4."""
    data = {"train": blobs(100, 0, dtype), "validation": blobs(60, 1, dtype), "test": blobs(40, 2, dtype)}
    return replace(Task(model=lambda: model().to(dtype), **data), **changes)


def settings(**changes):
    return TrainingSettings(**{"epochs": 3, "batch_size": 16, **changes})


def spec(seed=0, peak=0.05, momentum=0.9, weight_decay=1e-3, family="cosine"):
    return RunSpec(
        Schedule(family, peak=peak, warmup=0.1), seed, {"momentum": momentum, "weight_decay": weight_decay}
    )


def finish(pack):
    while not all(run.finished for run in pack.runs):
        pack.train_epoch()


def train_alone(task, training, run_spec, device="cpu"):
    """The finished run and its model."""
    pack = Pack(task, training, device)
    run = pack.add(run_spec)
    finish(pack)
    return run, pack.model(run)


def curve(run):
    """The run's history without its timings."""
    return [(epoch.loss, epoch.score, epoch.averaged_score) for epoch in run.history]


def assert_same_weights(model, other, tolerance=0.0):
    torch.testing.assert_close(model.state_dict(), other.state_dict(), rtol=tolerance, atol=tolerance)
