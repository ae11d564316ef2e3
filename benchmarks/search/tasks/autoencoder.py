"""An autoencoder of Fashion-MNIST, by Nesterov's SGD. The usual range of peaks is far too low for it.

Its loss is a mean over pixels, which makes the gradients small.
"""

from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from benchmarks.search.tasks.data import small_fashion
from benchmarks.search.tasks.loop import Examples, Recipe, Splits, as_task
from lrsearch.schedules import Range

PIXELS, WIDTH, CODE = 14 * 14, 64, 16


def autoencoder() -> nn.Module:
    encoder = nn.Linear(PIXELS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, CODE)
    return nn.Sequential(*encoder, nn.Linear(CODE, WIDTH), nn.ReLU(), nn.Linear(WIDTH, PIXELS))


def root_mean_square_error(images: Tensor, targets: Tensor) -> Tensor:
    """In levels, of 255."""
    return 255 * mse_loss(images, targets).sqrt()


@cache
def _images() -> Splits[Examples]:
    return Splits(*((images.flatten(1), images.flatten(1)) for images, _ in small_fashion()))


TASK = as_task(
    "autoencoder",
    Recipe(
        data=_images,
        model=autoencoder,
        optimizer=partial(torch.optim.SGD, momentum=0.9, nesterov=True, fused=True),
        loss=mse_loss,
        metric=root_mean_square_error,
        direction="minimize",
        batch_size=64,
        updates_per_epoch=100,
    ),
    peak=Range(1e-3, 0.3, log=True),
    trivial_score=68.5,
)
