"""The packed engine, with the kernels in place of `vmap`."""

from functools import partial

import torch
from torch import Tensor

from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.engines.packed import CannotPack, PackedEngine
from lrsearch.training.task import Data
from lrsearch_lenet.checks import check_rows, check_scored, checked_images
from lrsearch_lenet.gpu.network import Network

_SCORED_AT_ONCE = 512
_LARGEST_BATCH = 400_000
"""Places within one slot's buffers are 32-bit numbers."""


class FusedLenetPack(PackedEngine):
    """Trains `setup.slots` runs of `lenet`, or of `lenet-classic`, on one GPU."""

    def __init__(self, setup: EngineSetup, *, classic: bool) -> None:
        self._images, self._labels = checked_images(setup.task.train)
        check_scored(setup.task)
        if (count := min(setup.batch_size, len(self._labels))) > _LARGEST_BATCH:
            raise CannotPack(f"a batch may hold {_LARGEST_BATCH:,} images")
        new_network = partial(Network, setup.slots, device=setup.device, classic=classic)
        self._network = new_network(count, training=True)
        self._scoring = new_network(_SCORED_AT_ONCE, training=False)
        super().__init__(setup)

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        check_rows(order.numpy(), len(self._labels))
        return super().advance(order, rates)

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images = checked_images(data)[0].to(weights.device)
        self._scoring.load(weights.contiguous())
        logits = weights.new_empty(len(weights), len(images), 10)
        every_row = torch.arange(len(images), device=weights.device)[None]
        for start in range(0, len(images), _SCORED_AT_ONCE):
            part = slice(start, start + _SCORED_AT_ONCE)
            logits[:, part] = self._scoring.forward(images, every_row[:, part])
        return logits

    def losses_and_gradient(self, weights: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        gradient = torch.empty_like(weights)
        self._network.load(weights)
        self._network.forward(self._images, rows)
        return self._network.backward(gradient, self._labels, rows), gradient
