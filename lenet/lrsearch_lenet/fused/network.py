"""Training and prediction, a group of images at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrsearch_lenet.fused import average_pooling, dense, max_pooling
from lrsearch_lenet.fused.layout import GROUP, Activations, Parameters, Scratch
from lrsearch_lenet.fused.winograd import take_filters
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.losses import softmax_loss
from lrsearch_lenet.kernels.optimizers import Optimizer, update
from lrsearch_lenet.kernels.transpose import transposer
from lrsearch_lenet.kernels.vectors import Floats, load, store

type Images = NDArray[np.uint8]
type Integers = NDArray[np.int64]

_side_by_side = transposer(GROUP, 32)


class Network(NamedTuple):
    """One of the LeNets, with room to work."""

    classic: bool
    parameters: Parameters
    activations: Activations
    scratch: Scratch


def train(
    network: Network,
    dp: Parameters,
    da: Activations,
    optimizer: Optimizer,
    updates_done: int,
    images: Images,
    labels: Integers,
    order: Integers,
    batch_size: int,
    rates: NDArray[np.float64],
) -> float:
    """Make one update for each rate, on successive batches of `order`, and return the summed loss."""
    classic, p, a, s = network
    loss = 0.0
    for number, rate in enumerate(rates):
        batch = order[number * batch_size : (number + 1) * batch_size]
        take_filters(s.points, p.w1, p.w2)
        for first in range(0, len(batch), GROUP):
            group = batch[first : first + GROUP]
            _forward(network, images, group)
            da.logits[:] = 0
            for n, row in enumerate(group):
                loss += softmax_loss(da.logits[:, n], a.logits[:, n], labels[row], len(batch))
            dense.backward(classic, p, dp, a, da, s)
            if classic:
                average_pooling.backward(p, dp, a, da, s)
            else:
                max_pooling.backward(p, dp, a, da, s)
        update(optimizer, rate, updates_done + number + 1)
    return loss


def predict(network: Network, images: Images, order: Integers, logits: Floats) -> None:
    """Put the outputs for `images[order]` in `logits` (examples, 10)."""
    take_filters(network.scratch.points, network.parameters.w1, network.parameters.w2)
    for first in range(0, len(order), GROUP):
        group = order[first : first + GROUP]
        _forward(network, images, group)
        for n in range(len(group)):
            for o in range(10):
                logits[first + n, o] = network.activations.logits[o, n]


@kernel
def _forward(network: Network, images: Images, group: Integers) -> None:
    classic, p, a, s = network
    for n in range(GROUP):
        # A short group repeats its last image, so that nothing depends on what ran before.
        row = group[min(n, len(group) - 1)]
        for y in range(28):
            for x in (0, 28 - GROUP):
                store(s.images_apart, (y + 2, n, x + 2), load(images, (row, 0, y, x)) * (1 / 255))
    for y in range(2, 30):
        _side_by_side(s.images[y], s.images_apart[y])
    if classic:
        average_pooling.forward(p, a, s)
    else:
        max_pooling.forward(p, a, s)
    dense.forward(classic, p, a)
