"""The loss of one example, and its gradient."""

import math

from lrsearch_lenet.kernels.activations import TINY
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import Floats


@kernel
def softmax_loss(dz: Floats, z: Floats, label: int, batch: int) -> float:
    """Return -log(softmax[label]), and set dz = (softmax - one_hot) / batch.

    In float64, because softmax - 1 would lose every digit on an easy example.
    """
    top, total = -math.inf, 0.0
    for value in z:
        top = max(top, value)
    for value in z:
        total += math.exp(value - top)
    surprise = math.log(total) + top
    for k in range(len(z)):
        error = (math.exp(z[k] - surprise) - (k == label)) / batch
        dz[k] = 0 if abs(error) < TINY else error
    return float(surprise - z[label])
