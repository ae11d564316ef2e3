"""A small CNN with a searched dropout, under an optimizer of its own. Run `lrsearch run cnn_study.toml`."""

from collections.abc import Iterable

import torch
from torch import nn

import lrsearch
from lrsearch_lenet.data import fashion_mnist

data = fashion_mnist()
images = torch.tensor(data.train_images[:5000]).unsqueeze(1) / 255
labels = torch.tensor(data.train_labels[:5000]).long()


def model(dropout: float) -> nn.Module:
    layers = nn.Conv2d(1, 8, 5, stride=2), nn.ReLU(), nn.Conv2d(8, 16, 3, stride=2), nn.ReLU()
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(dropout), nn.Linear(400, 10))


class Lion(torch.optim.Optimizer):
    """Steps by the sign of a blend of the gradient and its running mean."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float = 1e-3) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weights in group["params"]:
                mean = self.state[weights].setdefault("mean", torch.zeros_like(weights))
                weights.sub_(mean.lerp(weights.grad, 0.1).sign(), alpha=group["lr"])
                mean.lerp_(weights.grad, 0.01)


task = lrsearch.Task(
    model=model,
    optimizer=lambda model: Lion(model.parameters()),
    train=(images[:4000], labels[:4000]),
    validation=(images[4000:], labels[4000:]),
)
