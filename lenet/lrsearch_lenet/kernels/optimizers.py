"""`torch.optim.SGD` and `torch.optim.AdamW`, on flat float32 arrays."""

import math
from typing import NamedTuple

from lrsearch.training.engines.base import ADAM_BETA2, ADAM_EPSILON
from lrsearch_lenet.kernels.activations import TINY, flushed
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import WIDTH, Floats, load, sqrt, store


class Optimizer(NamedTuple):
    """A run's update rule and what it acts on. The arrays are equally long, in whole vectors."""

    adamw: bool
    momentum: float
    weight_decay: float
    weights: Floats
    gradient: Floats
    velocity: Floats
    """SGD's momentum buffer, or AdamW's running mean of the gradient."""
    squares: Floats
    """AdamW's running mean of the squared gradient."""
    # Passed in, because a constant from another package would be frozen into the cached code.
    beta2: float = ADAM_BETA2
    epsilon: float = ADAM_EPSILON


@kernel
def update(optimizer: Optimizer, rate: float, number: int) -> None:
    """Make a run's `number`th update, counting from 1, and clear the gradient for the next."""
    if optimizer.adamw:
        _adamw(optimizer, rate, number)
    else:
        _sgd(optimizer, rate)
    optimizer.gradient[:] = 0


@kernel
def _sgd(optimizer: Optimizer, rate: float) -> None:
    """v = momentum * v + g + decay * w;  w -= rate * v"""
    _, momentum, decay, weights, gradient, velocity = optimizer[:6]
    for at in range(0, weights.size, WIDTH):
        w = load(weights, at)
        v = flushed(momentum * load(velocity, at) + (load(gradient, at) + decay * w))
        store(velocity, at, v)
        store(weights, at, flushed(w - rate * v))


@kernel
def _adamw(optimizer: Optimizer, rate: float, number: int) -> None:
    """w = (1 - rate * decay) * w - rate * m / (sqrt(s) + epsilon), with m and s unbiased means of g and g²"""
    _, beta1, decay, weights, gradient, means, squares, beta2, epsilon = optimizer
    step = rate / (1 - beta1**number)
    unbias = 1 / math.sqrt(1 - beta2**number)
    for at in range(0, weights.size, WIDTH):
        g = flushed(load(gradient, at))
        m = flushed(beta1 * load(means, at) + (1 - beta1) * g)
        s = flushed(beta2 * load(squares, at) + (1 - beta2) * g * g, TINY * TINY)
        store(means, at, m)
        store(squares, at, s)
        w = (1 - rate * decay) * load(weights, at)
        store(weights, at, flushed(w - step * m / (sqrt(s) * unbias + epsilon)))
