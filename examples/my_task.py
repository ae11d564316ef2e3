"""A task of your own: a small perceptron on Fashion-MNIST. Run it with `lrsearch run my_study.toml`."""

import torch
from torch import nn

import lrsearch
from lrsearch_lenet.data import fashion_mnist

data = fashion_mnist()
images = torch.tensor(data.train_images[:12_000]).unsqueeze(1) / 255  # (12000, 1, 28, 28), float32
labels = torch.tensor(data.train_labels[:12_000]).long()


def model() -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 10))


task = lrsearch.Task(
    model=model,
    train=(images[:10_000], labels[:10_000]),
    validation=(images[10_000:], labels[10_000:]),
)
