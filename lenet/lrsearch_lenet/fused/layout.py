"""Where the network's numbers lie in memory.

Images pass through in groups of 16, side by side: the last axis of an activation, `n`, is the image, so
one vector holds one value of every image. Elsewhere `y, x` is a pixel, `i, j` a place in a 5 × 5 filter,
`c` an input channel or unit, and `o` an output channel or unit.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrsearch_lenet.kernels.memory import aligned_zeros
from lrsearch_lenet.kernels.vectors import WIDTH, Floats

GROUP = WIDTH
PIXEL = 8
"""The second convolution's 6 input channels are stored as 8, so that a pixel is a whole vector."""
IMAGE = 33 * 32
"""A padded image and a spare row. At exactly 4 KB apart, images would compete for the same cache sets."""


class Parameters(NamedTuple):
    """Weights and biases, or their gradients, as views of one flat array."""

    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats
    w3: Floats
    b3: Floats
    w4: Floats
    b4: Floats
    w5: Floats
    b5: Floats


_SHAPES = (
    *((6, 5, 5), (6,)),  # o, i, j
    *((16, 5, 5, PIXEL), (16,)),  # o, i, j, c
    *((120, 5, 5, 16), (120,)),  # o, y, x, c
    *((84, 120), (84,)),  # o, c
    *((10, 84), (10,)),  # o, c
)
*_STARTS, PARAMETERS = itertools.accumulate(
    (math.ceil(math.prod(shape) / WIDTH) * WIDTH for shape in _SHAPES), initial=0
)


def parameters(flat: Floats) -> Parameters:
    """Name the parts of an array of `PARAMETERS` floats."""
    places = zip(_STARTS, _SHAPES, strict=True)
    return Parameters(*(flat[start : start + math.prod(shape)].reshape(shape) for start, shape in places))


def in_torch_order(flat: Floats) -> list[Floats]:
    """Views that hold the same values in the same order as the module's parameters."""
    own = parameters(flat)
    return list(own._replace(w2=own.w2[..., :6].transpose(0, 3, 1, 2), w3=own.w3.transpose(0, 3, 1, 2)))


class Activations(NamedTuple):
    """Each layer's output for one group, or the loss's gradient with respect to it."""

    conv1: Floats
    pool1: Floats
    conv2: Floats
    pool2: Floats
    dense1: Floats
    dense2: Floats
    logits: Floats


def activations() -> Activations:
    shapes = ((28, 28, 6), (14, 14, PIXEL), (10, 10, 16), (5, 5, 16), (120,), (84,), (10,))
    return Activations(*(_floats(*shape, GROUP) for shape in shapes))


class Shape(NamedTuple):
    """Of a convolution."""

    outputs: int
    channels: int
    pixel: int
    """How many channels a pixel of its input has room for."""
    side: int
    """Of its input."""
    stretches: int
    """A row of pools is computed in this many parts, so that each stays in the cache."""
    pools: int
    """In a stretch."""


FIRST = Shape(outputs=6, channels=1, pixel=1, side=32, stretches=7, pools=2)
SECOND = Shape(outputs=16, channels=6, pixel=PIXEL, side=14, stretches=1, pools=5)


class Points(NamedTuple):
    """A convolution's numbers in the form of `winograd.py`."""

    filters: Floats
    """(t, i, c, o)"""
    inputs: Floats
    """(stretch, y, t, x, c, n)"""
    sums: Floats
    """(y, t, x, o, n), for one stretch."""


class Scratch(NamedTuple):
    """The rest of what one group needs."""

    images: Floats
    """(y, x, n), with a border of two zeros."""
    images_apart: Floats
    """(n, y * x): an array "apart" has the image as its first axis."""
    first: Points
    second: Points
    inputs_apart: Floats
    """(n, inputs): the inputs of whichever layer is having its weight gradient taken."""
    gradient_apart: Floats
    """(n * inputs): the gradient of those inputs."""
    winners1: NDArray[np.int32]
    """(y, x, o, n): where the patch that won each max pool starts, within its image's input."""
    winners2: NDArray[np.int32]
    live_starts: NDArray[np.int32]
    """(o, up to x * n): the patches of one row that have a gradient."""
    live_gradients: Floats
    live_counts: NDArray[np.int32]
    filter_rows: Floats
    """(o, i, 8): the gradient of w1, of which the first 5 columns count."""


def scratch() -> Scratch:
    return Scratch(
        images=_floats(33, 32, GROUP),
        images_apart=_floats(GROUP, IMAGE),
        first=_points(FIRST),
        second=_points(SECOND),
        inputs_apart=_floats(GROUP, 14 * 14 * PIXEL),
        gradient_apart=_floats(GROUP * 14 * 14 * PIXEL),
        winners1=aligned_zeros((14, 14, 6, GROUP), np.int32),
        winners2=aligned_zeros((5, 5, 16, GROUP), np.int32),
        live_starts=aligned_zeros((16, 5 * GROUP), np.int32),
        live_gradients=_floats(16, 5 * GROUP),
        live_counts=aligned_zeros((16,), np.int32),
        filter_rows=_floats(6, 5, 8),
    )


def _points(shape: Shape) -> Points:
    return Points(
        _floats(6, 5, shape.channels, shape.outputs),
        _floats(shape.stretches, shape.side, 6, shape.pools, shape.channels, GROUP),
        _floats(2, 6, shape.pools, shape.outputs, GROUP),
    )


def _floats(*shape: int) -> Floats:
    return aligned_zeros(shape, np.float32)
