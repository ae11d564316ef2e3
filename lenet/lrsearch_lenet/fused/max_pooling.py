"""`lenet` from the images to pool2 and back: convolution, ReLU and max pooling, twice.

The way back is sparse. Of each 2 × 2 pool only the winner has a gradient, and only if its ReLU fired.
Winners differ from image to image, so that work is done on images taken apart. It goes through pool1 a row
at a time, which keeps it within the first-level cache.
"""

import numpy as np
from numpy.typing import NDArray

from lrsearch_lenet.fused.fives import add_scaled, load_five, pass_back, store_five
from lrsearch_lenet.fused.layout import GROUP, PIXEL, Activations, Parameters, Scratch
from lrsearch_lenet.fused.winograd import first_convolution, second_convolution
from lrsearch_lenet.kernels.activations import flushed, relu
from lrsearch_lenet.kernels.bits import nonzero_bits, pop_lowest
from lrsearch_lenet.kernels.compiler import Kernel, inlined, kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.transpose import transposer
from lrsearch_lenet.kernels.vectors import Floats, Vector, item, load, put, store, where

_IMAGE_ROW = GROUP * 32
_COLUMN = GROUP * PIXEL
"""From one pixel to the next, in a row of pool1 that has been taken apart: (x, n, c)."""
_ROW_BITS = 11
_POOL_ROW = 1 << _ROW_BITS
"""More than such a row. Only one is ever stored, so this just sets a winner's row apart from its place."""
_LIST = 5 * GROUP

_take_apart = transposer(PIXEL, GROUP)
_conv2_db = formula("db[o] += dpool[p,o,n]", {"o": 16, "p": 25, "n": GROUP}, lanes="n", tile="o")


def _max_pool(right: int, down: int) -> Kernel:
    """`right` and `down` lead from one pixel of the layer's input, taken apart, to the next."""

    @inlined
    def pool(
        pooled: Floats, winners: NDArray[np.int32], place: tuple[int, ...], z: tuple[Vector, ...]
    ) -> None:
        """relu(max of z), and where the winner's patch starts. As in torch, the earlier wins a tie.

        Weights that are NaN make all four NaN, so it is enough that NaN in the first passes.
        """
        y, x, o = place
        upper, lower = where(z[1] > z[0], z[1], z[0]), where(z[3] > z[2], z[3], z[2])
        at = where(lower > upper, where(z[3] > z[2], down + right, down), where(z[1] > z[0], right, 0))
        store(pooled, place, relu(where(lower > upper, lower, upper)))
        store(winners, (y, o, x), at + 2 * (y * down + x * right))

    return pool


_first = first_convolution(_max_pool(1, _IMAGE_ROW))
_second = second_convolution(_max_pool(_COLUMN, _POOL_ROW))


@kernel
def forward(p: Parameters, a: Activations, s: Scratch) -> None:
    _first(a.pool1, s.winners1, p.b1, s.images, s.points)
    _second(a.pool2, s.winners2, p.b2, a.pool1, s.points)


@kernel
def backward(p: Parameters, dp: Parameters, a: Activations, da: Activations, s: Scratch) -> None:
    """From `da.pool2`, add to the convolutions' gradients in `dp`."""
    for at in range(0, da.pool2.size, GROUP):
        store(da.pool2, at, flushed(where(load(a.pool2, at) > 0, load(da.pool2, at), 0)))
    _conv2_db(dp.b2, da.pool2)
    _list_live_patches(s, da.pool2)
    s.filter_rows[:] = 0
    for y in range(14):
        for x in range(14):
            _take_apart(s.inputs_apart[x * _COLUMN :], a.pool1[y, x])
        s.gradient_apart[: 14 * _COLUMN] = 0
        _conv2_backward(dp.w2, p.w2, y, s)
        _conv1_backward(dp.b1, a.pool1, y, s)
    for o in range(6):
        for i in range(5):
            for j in range(5):
                dp.w1[o, i, j] += s.filter_rows[o, i, j]


@kernel
def _list_live_patches(s: Scratch, dpooled: Floats) -> None:
    """List the patches that get a gradient, by the row of pool1 in which they start and by their channel."""
    for y in range(5):
        for o in range(16):
            upper, lower = (2 * y * 16 + o) * _LIST, ((2 * y + 1) * 16 + o) * _LIST
            for x in range(5):
                for n in range(GROUP):
                    at = item(s.winners2, ((y * 16 + o) * 5 + x) * GROUP + n)
                    g, is_lower = item(dpooled, ((y * 5 + x) * 16 + o) * GROUP + n), (at >> _ROW_BITS) & 1
                    # Written always and kept if live: a branch here would be a coin toss.
                    end = upper + ((lower - upper) & -is_lower)
                    put(s.live_starts, end, (at & (_POOL_ROW - 1)) + n * PIXEL)
                    put(s.live_gradients, end, g)
                    upper, lower = upper + ((g != 0) & (1 - is_lower)), lower + ((g != 0) & is_lower)
            s.live_ends[2 * y, o], s.live_ends[2 * y + 1, o] = upper, lower


@kernel
def _conv2_backward(dw: Floats, w: Floats, y: int, s: Scratch) -> None:
    """For each live patch that covers this row: dw[o] += g * patch, and the patch's gradient += g * w[o]."""
    for i in range(max(0, y - 9), min(5, y + 1)):
        for o in range(16):
            row, which = (o * 5 + i) * 5 * PIXEL, (y - i) * 16 + o
            filter_row, total = load_five(w, row), load_five(dw, row)
            for live in range(which * _LIST, item(s.live_ends, which)):
                at, g = item(s.live_starts, live), item(s.live_gradients, live)
                total = pass_back(total, filter_row, g, s, at, _COLUMN)
            store_five(dw, row, total)


@kernel
def _conv1_backward(db: Floats, pooled: Floats, y: int, s: Scratch) -> None:
    """For each winner of this row that fired: dw[o] += g * patch, and db[o] += g."""
    rows = s.filter_rows  # Each row of a patch is read as 8 pixels, and the last 3 sums are thrown away.
    for o in range(6):
        total, bias = load_five(rows, o * 40), np.float32(0)
        for x in range(0, 14, 4):
            live = nonzero_bits(pooled, ((y * 14 + x) * PIXEL + o) * GROUP, _COLUMN, min(4, 14 - x))
            while live:
                bit, live = pop_lowest(live)
                at = item(s.winners1, ((y * 6 + o) * 14 + x) * GROUP + bit) + (bit & 15) * 32
                g = item(s.gradient_apart, x * _COLUMN + bit * PIXEL + o)
                total = add_scaled(total, g, load_five(s.images_apart, at, _IMAGE_ROW))
                bias += g
        db[o] += bias
        store_five(rows, o * 40, total)
