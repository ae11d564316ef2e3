"""`lenet` from the images to pool2 and back: convolution, ReLU and max pooling, twice.

The way back is sparse. Of each 2 × 2 pool only the winner has a gradient, and only if its ReLU fired.
Winners differ from image to image, so that work is done on images taken apart, a row of a patch at a time.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lrsearch_lenet.fused.fives import add_scaled, load_five, pass_back, store_five
from lrsearch_lenet.fused.layout import (
    FIRST,
    GROUP,
    IMAGE,
    PIXEL,
    SECOND,
    Activations,
    Parameters,
    Scratch,
    Shape,
)
from lrsearch_lenet.fused.winograd import convolution
from lrsearch_lenet.kernels.activations import flushed, relu
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.transpose import transposer
from lrsearch_lenet.kernels.vectors import Floats, Vector, item, load, store, where

_ROW = 14 * PIXEL
_POOL1 = 14 * _ROW

_take_apart = transposer(_POOL1, GROUP)
_conv2_db = formula("db[o] += dpool[p,o,n]", {"o": 16, "p": 25, "n": GROUP}, lanes="n", tile="o")


def _max_pool(shape: Shape) -> Callable[..., None]:
    right, down = shape.pixel, shape.side * shape.pixel  # from one pixel of the layer's input to the next

    @kernel
    def pool(
        pooled: Floats, winners: NDArray[np.int32], place: tuple[int, ...], z: tuple[Vector, ...]
    ) -> None:
        """relu(max of z), and where the winner's patch starts in the layer's input."""
        best, at = _larger(z[0], 0, z[1], right)
        best, at = _larger(best, at, z[2], down)
        best, at = _larger(best, at, z[3], down + right)
        store(pooled, place, relu(best))
        store(winners, place, at + 2 * (place[0] * down + place[1] * right))

    return pool


_first, _second = (convolution(shape, _max_pool(shape)) for shape in (FIRST, SECOND))


@kernel
def forward(p: Parameters, a: Activations, s: Scratch) -> None:
    _first(a.pool1, s.winners1, p.b1, s.images, s.first)
    _second(a.pool2, s.winners2, p.b2, a.pool1, s.second)


@kernel
def _larger(best: Vector, best_at: Vector, rival: Vector, rival_at: int) -> tuple[Vector, Vector]:
    """As in torch, the earlier value wins a tie and NaN beats everything."""
    wins = (rival > best) | (rival != rival)
    return where(wins, rival, best), where(wins, rival_at, best_at)


@kernel
def backward(p: Parameters, dp: Parameters, a: Activations, da: Activations, s: Scratch) -> None:
    """From `da.pool2`, add to the convolutions' gradients in `dp`."""
    _through_relu(da.pool2, a.pool2)
    _conv2_db(dp.b2, da.pool2)
    _take_apart(s.inputs_apart, a.pool1)
    s.gradient_apart[:] = 0
    for y in range(5):
        _list_live_patches(s, da.pool2[y], s.winners2[y])
        _conv2_backward(dp.w2, p.w2, s)
    _through_relu(s.gradient_apart, s.inputs_apart)
    _conv1_backward(dp.w1, dp.b1, s)


@kernel
def _through_relu(gradient: Floats, outputs: Floats) -> None:
    for at in range(0, gradient.size, GROUP):
        store(gradient, at, flushed(where(load(outputs, at) > 0, load(gradient, at), 0)))


@kernel
def _list_live_patches(s: Scratch, dpooled: Floats, winners: NDArray[np.int32]) -> None:
    """List, for each channel, the patches that one row (x, o, n) of pool2 sends a gradient to."""
    for o in range(16):
        count = np.uint64(0)
        for x in range(5):
            for n in range(GROUP):
                # Written always and kept if live: a branch here would be a coin toss.
                s.live_starts[o, count] = n * _POOL1 + winners[x, o, n]
                s.live_gradients[o, count] = dpooled[x, o, n]
                count += np.uint64(dpooled[x, o, n] != 0)
        s.live_counts[o] = count


@kernel
def _conv2_backward(dw: Floats, w: Floats, s: Scratch) -> None:
    """For each live patch, with gradient g: dw[o] += g * patch, and the patch's gradient += g * w[o]."""
    for i in range(5):  # Outermost, so that only two rows of each image need to be in the cache.
        for o in range(16):
            row = (o * 5 + i) * 5 * PIXEL
            filter_row, total = load_five(w, row), load_five(dw, row)
            for live in range(s.live_counts[o]):
                at, g = s.live_starts[o, live] + i * _ROW, s.live_gradients[o, live]
                total = pass_back(total, filter_row, g, s, at)
            store_five(dw, row, total)


@kernel
def _conv1_backward(dw: Floats, db: Floats, s: Scratch) -> None:
    """For each pool's winner, with gradient g: dw[o] += g * patch, and db[o] += g.

    Most of these fire, so skipping the others would cost more than it saves.
    """
    rows = s.filter_rows  # Each row of a patch is read as 8 pixels, and the last 3 sums are thrown away.
    rows[:] = 0
    for y in range(14):
        for o in range(6):
            total, bias = load_five(rows[o], 0), np.float32(0)
            for n in range(GROUP):
                for x in range(14):
                    at = n * IMAGE + item(s.winners1, (y, x, o, n))
                    g = item(s.gradient_apart, n * _POOL1 + y * _ROW + x * PIXEL + o)
                    total = add_scaled(total, g, load_five(s.images_apart, at, 32))
                    bias += g
            db[o] += bias
            store_five(rows[o], 0, total)
    for o in range(6):
        for i in range(5):
            for j in range(5):
                dw[o, i, j] += rows[o, i, j]
