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


class Points(NamedTuple):
    """The convolutions' numbers in the form of `winograd.py`."""

    first_filters: Floats
    """(o, t, i)"""
    first_inputs: Floats
    """(y, t, n), for one column of pools."""
    first_sums: Floats
    """(y, t, n), for one channel of that."""
    second_filters: Floats
    """(t, s, c, o)"""
    rows: Floats
    """(y, c, t, n): the inputs of one column of pools, halfway to their points."""
    second_inputs: Floats
    """(s, c, n), for one pool and one t."""
    second_sums: Floats
    """(s, o, n), likewise."""
    columns: Floats
    """(o, y, t, n): the sums of one pool, halfway to its outputs."""


class Scratch(NamedTuple):
    """The rest of what one group needs."""

    images: Floats
    """(y, x, n), with a border of two zeros."""
    images_apart: Floats
    """(y, n, x), with a spare row. In an array "apart", a vector holds values of one image."""
    points: Points
    inputs_apart: Floats
    """The inputs of whichever layer is having its weight gradient taken: (n, c), or a row (x, n, c)."""
    gradient_apart: Floats
    """The gradient of those inputs."""
    winners1: NDArray[np.int32]
    """(y, o, x, n): where the patch that won each max pool starts, if it were the first image's."""
    winners2: NDArray[np.int32]
    live_starts: NDArray[np.int32]
    """(y, o, up to x * n): the patches that start in each row, and have a gradient."""
    live_gradients: Floats
    live_ends: NDArray[np.int32]
    """(y, o): where each of those lists ends, counted from the start of the first."""
    filter_rows: Floats
    """(o, i, 8): the gradient of w1, of which the first 5 columns count."""


def scratch() -> Scratch:
    return Scratch(
        images=_floats(32, 32, GROUP),
        images_apart=_floats(33, GROUP, 32),
        points=_points(),
        inputs_apart=_floats(GROUP * 400),
        gradient_apart=_floats(GROUP * 400),
        winners1=aligned_zeros((14, 6, 14, GROUP), np.int32),
        winners2=aligned_zeros((5, 16, 5, GROUP), np.int32),
        live_starts=aligned_zeros((10, 16, 5 * GROUP), np.int32),
        live_gradients=_floats(10, 16, 5 * GROUP),
        live_ends=aligned_zeros((10, 16), np.int32),
        filter_rows=_floats(6, 5, 8),
    )


def _points() -> Points:
    return Points(
        first_filters=_floats(6, 6, 5),
        first_inputs=_floats(32, 6, GROUP),
        first_sums=_floats(28, 6, GROUP),
        second_filters=_floats(6, 6, 6, 16),
        rows=_floats(14, 6, 6, GROUP),
        second_inputs=_floats(6, 6, GROUP),
        second_sums=_floats(6, 16, GROUP),
        columns=_floats(16, 2, 6, GROUP),
    )


def _floats(*shape: int) -> Floats:
    return aligned_zeros(shape, np.float32)
