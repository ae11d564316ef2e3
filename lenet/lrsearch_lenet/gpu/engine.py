"""The packed engine, with the kernels in place of `vmap`."""

from functools import lru_cache, partial

import torch
from torch import Tensor
from triton import next_power_of_2

from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.task import Data
from lrsearch_lenet.checks import check_rows, checked_images
from lrsearch_lenet.gpu.network import Network

_SCORED_AT_ONCE = 2**16
"""Images times slots. Enough to fill a GPU, in half a gigabyte."""


class FusedLenetPack(PackedEngine):
    """Trains `setup.slots` runs of `lenet`, or of `lenet-classic`, on one GPU."""

    def __init__(self, setup: EngineSetup, *, classic: bool) -> None:
        self._images, self._labels = checked_images(setup.task.train)
        count = min(setup.batch_size, len(self._labels))
        new_network = partial(Network, setup.slots, device=setup.device, classic=classic)
        self._network = new_network(count, training=True)
        self._scoring = lru_cache(1)(partial(new_network, training=False))
        super().__init__(setup)

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        check_rows(order.numpy(), len(self._labels))
        return super().advance(order, rates)

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images = checked_images(data)[0].to(weights.device)
        chunk = min(len(images), max(1, _SCORED_AT_ONCE // next_power_of_2(len(weights))))
        network = self._scoring(chunk)
        network.load(weights.contiguous())
        logits = weights.new_empty(len(weights), len(images), 10)
        every_row = torch.arange(len(images), device=weights.device)[None]
        for start in range(0, len(images), chunk):
            logits[:, start : start + chunk] = network.forward(images, every_row[:, start : start + chunk])
        return logits

    def losses_and_gradient(self, weights: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        gradient = torch.empty_like(weights)
        self._network.load(weights)
        self._network.forward(self._images, rows)
        return self._network.backward(gradient, self._labels, rows), gradient
