"""A sine network fits a photograph, from a pixel's place to its colour, by Adam. Its optimum is narrow."""

from functools import cache, partial

import torch
from sklearn.datasets import load_sample_image
from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss

from benchmarks.search.tasks.loop import Examples, Recipe, Splits, as_task
from lrsearch.schedules import Range

WIDTH, FREQUENCY = 64, 30


class Siren(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(2, WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)])
        self.head = nn.Linear(WIDTH, 3)
        hidden_bound = (6 / WIDTH) ** 0.5 / FREQUENCY  # keeps each sine's input at unit variance
        for layer, bound in zip([*self.layers, self.head], [0.5, *[hidden_bound] * 3], strict=True):
            nn.init.uniform_(layer.weight, -bound, bound)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.sin(FREQUENCY * layer(x))
        return self.head(x)


def mean_absolute_error(colours: Tensor, targets: Tensor) -> Tensor:
    """In levels, of 255."""
    return 127.5 * l1_loss(colours, targets)


@cache
def _pixels() -> Splits[Examples]:
    """Places (N, 2) and colours (N, 3), both from -1 to 1."""
    image = torch.tensor(load_sample_image("flower.jpg"))
    places = torch.cartesian_prod(*(torch.linspace(-1, 1, side) for side in image.shape[:2]))
    colours = image.flatten(0, 1) / 127.5 - 1
    order = torch.randperm(len(places), generator=torch.Generator().manual_seed(0))
    parts = order[36_000:], order[:6_000], order[6_000:36_000]
    return Splits(*((places[rows], colours[rows]) for rows in parts))


TASK = as_task(
    "photo",
    Recipe(
        data=_pixels,
        model=Siren,
        optimizer=partial(torch.optim.Adam, fused=True),
        loss=mse_loss,
        metric=mean_absolute_error,
        direction="minimize",
        batch_size=256,
        updates_per_epoch=80,
    ),
    peak=Range(1e-4, 1e-1, log=True),
    trivial_score=45.7,
)
