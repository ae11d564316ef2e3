"""The perceptron's kernels. They take one example at a time, so that a batch of 1 wastes nothing.

The hidden units, `o`, run along the lanes. Pixels `c` and classes `k` go through in blocks of a fixed size,
so one compiled kernel serves every grid and any number of classes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrsearch_lenet.kernels.activations import flushed, sigmoid
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.losses import softmax_loss
from lrsearch_lenet.kernels.optimizers import Optimizer, update
from lrsearch_lenet.kernels.vectors import WIDTH, Floats, load, store
from lrsearch_lenet.multiscale.model import HIDDEN

type Images = NDArray[np.uint8] | Floats
type Integers = NDArray[np.int64]

PIXELS = 64
CLASSES = WIDTH

# Even and odd pixels, `p`, are summed apart: 32 sums alone would leave the multiply-add units waiting.
_hidden = formula(
    "z[p,o] += w[c,p,o] * x[c,p]", {"c": PIXELS // 2, "p": 2, "o": HIDDEN}, lanes="o", tile="po"
)
_hidden_weights = formula("dw[c,o] += x[c] * dz[o]", {"c": PIXELS, "o": HIDDEN}, lanes="o", tile="co")
_BLOCK = {"k": CLASSES, "o": HIDDEN}
_output = formula("z[k] = b[k] + w[k,o] * h[o]", _BLOCK, lanes="o", tile="k")
_output_weights = formula("dw[k,o] += dz[k] * h[o]", _BLOCK, lanes="o", tile="ko")
_output_inputs = formula("dh[o] += w[k,o] * dz[k]", _BLOCK, lanes="o", tile="o")


class Parameters(NamedTuple):
    """Weights and biases, or their gradients. Classes are padded with zeros to whole blocks."""

    w1: Floats
    """(c, o)"""
    b1: Floats
    w2: Floats
    """(k, o)"""
    b2: Floats


class Network(NamedTuple):
    """The perceptron on one grid, with room for one example."""

    sigmoid_outputs: bool
    classes: int
    scale: float
    """What a stored pixel is multiplied by."""
    parameters: Parameters
    x: Floats
    sums: Floats
    h: Floats
    dh: Floats
    z: Floats
    dz: Floats


def train(
    network: Network,
    gradients: Parameters,
    optimizer: Optimizer,
    updates_done: int,
    images: Images,
    labels: Integers,
    order: Integers,
    batch_size: int,
    rates: NDArray[np.float64],
) -> float:
    """Make one update for each rate, on successive batches of `order`, and return the summed loss."""
    loss = 0.0
    for number, rate in enumerate(rates):
        batch = order[number * batch_size : (number + 1) * batch_size]
        for row in batch:
            _forward(network, images, row)
            if network.sigmoid_outputs:
                loss += _sigmoid_loss(network, labels[row])
            else:
                loss += softmax_loss(network.dz, network.z[: network.classes], labels[row], 1)
            _backward(network, gradients, 1 / len(batch))
        update(optimizer, rate, updates_done + number + 1)
    return loss


def predict(network: Network, images: Images, logits: Floats) -> None:
    """Put the outputs for `images` in `logits` (examples, classes)."""
    for row in range(len(logits)):
        _forward(network, images, row)
        for k in range(network.classes):
            logits[row, k] = network.z[k]


@kernel
def _forward(network: Network, images: Images, row: int) -> None:
    p, x, sums, h, _, z = network[3:9]
    for c in range(0, x.size, WIDTH):
        store(x, c, load(images, (row, c)) * network.scale)
    sums[:] = 0
    for c in range(0, x.size, PIXELS):
        _hidden(sums, p.w1[c:], x[c:])
    for o in range(0, HIDDEN, WIDTH):
        store(h, o, sigmoid(load(sums, o) + load(sums, HIDDEN + o) + load(p.b1, o)))
    for k in range(0, z.size, CLASSES):
        _output(z[k:], p.b2[k:], p.w2[k:], h)


@kernel
def _backward(network: Network, dp: Parameters, share: float) -> None:
    """From `dz`, add the example's `share` of its batch's gradient to `dp`."""
    p, x, _, h, dh, _, dz = network[3:]
    dh[:] = 0
    for k in range(0, dz.size, CLASSES):
        store(dz, k, flushed(load(dz, k) * share))
        store(dp.b2, k, load(dp.b2, k) + load(dz, k))
        _output_weights(dp.w2[k:], dz[k:], h)
        _output_inputs(dh, p.w2[k:], dz[k:])
    for o in range(0, HIDDEN, WIDTH):
        store(dh, o, flushed(load(dh, o) * load(h, o) * (1 - load(h, o))))
        store(dp.b1, o, load(dp.b1, o) + load(dh, o))
    for c in range(0, x.size, PIXELS):
        _hidden_weights(dp.w1[c:], x[c:], dh)


@kernel
def _sigmoid_loss(network: Network, label: int) -> float:
    """Return the sum of log(1 + exp(z)), less z[label], and set dz = sigmoid(z) - one_hot."""
    z, dz = network.z, network.dz
    for k in range(0, z.size, WIDTH):
        store(dz, k, sigmoid(load(z, k)))
    dz[network.classes :] = 0
    # log(1 + exp(z)) = max(z, 0) - log(sigmoid(|z|)). A product of those needs one logarithm in all,
    # and with each at least a half, float64 holds it for 1,000 classes.
    loss, product = -float(z[label]), 1.0
    for k in range(network.classes):
        loss += max(z[k], 0.0)
        product *= 0.5 + abs(dz[k] - 0.5)
    dz[label] -= 1
    return loss - math.log(product)
