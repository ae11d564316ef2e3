"""The 5 × 5 convolutions by Winograd's F(2, 5), which needs 6 products in place of 10.

Five weights and 6 inputs each become 6 *points*, for 0, ±1, ±2 and infinity. The products of points are
summed over the other indices, and the 6 sums give two neighbouring outputs: the side of a pool. Making more
outputs at once would save more products, but lose digits.

The first convolution does so along its rows, with points `t`. The second has enough channels to pay for
doing it down its columns too, with points `s`. Neither stores its outputs: each square of four goes to
`pool(pooled, kept, (y, x, o), four)`, in reading order.
"""

import numpy as np

from lrsearch_lenet.fused.layout import GROUP, PIXEL, Points
from lrsearch_lenet.kernels.compiler import Kernel, inlined, kernel
from lrsearch_lenet.kernels.target import registers
from lrsearch_lenet.kernels.vectors import Floats, Vector, item, load, loader, put, store

_LANES = registers().lanes
_load_register = loader(_LANES)


def first_convolution(pool: Kernel) -> Kernel:
    """Make the kernel for z[y,x,o,n] = b[o] + w[o,i,j] * images[y+i,x+j,n], a column of pools at a time."""

    @kernel
    def convolve(pooled: Floats, kept: Floats, b: Floats, images: Floats, points: Points) -> None:
        u, v, m = points.first_filters, points.first_inputs, points.first_sums
        for x in range(14):
            for y in range(2, 30):  # The border's points stay 0.
                _take_inputs(v, y * 6 * GROUP, GROUP, images, (y * 32 + 2 * x) * GROUP, GROUP)
            for o in range(6):
                for at in range(0, 6 * GROUP, _LANES):
                    _slide_down(m, v, at, u, (o * 6 + at // GROUP) * 5)
                for y in range(14):
                    pool(pooled, kept, (y, x, o), _square(m, y * 12 * GROUP, item(b, o)))

    return convolve


@inlined
def _slide_down(m: Floats, v: Floats, at: int, u: Floats, first: int) -> None:
    """m[y] = u[i] * v[y+i]. The weights and the window stay in registers, as loads are what is scarce."""
    down = 6 * GROUP
    u0, u1, u2 = item(u, first), item(u, first + 1), item(u, first + 2)
    u3, u4 = item(u, first + 3), item(u, first + 4)
    v0, v1 = _load_register(v, at), _load_register(v, at + down)
    v2, v3 = _load_register(v, at + 2 * down), _load_register(v, at + 3 * down)
    for y in range(28):
        v4 = _load_register(v, at + (y + 4) * down)
        store(m, at + y * down, u0 * v0 + u1 * v1 + u2 * v2 + u3 * v3 + u4 * v4)
        v0, v1, v2, v3 = v1, v2, v3, v4


def second_convolution(pool: Kernel) -> Kernel:
    """Make the kernel for z[y,x,o,n] = b[o] + w[o,i,j,c] * a[y+i,x+j,c,n]."""

    @kernel
    def convolve(pooled: Floats, kept: Floats, b: Floats, a: Floats, points: Points) -> None:
        for x in range(5):
            for y in range(5):
                for row in range(2 * y + 4 if y else 0, 2 * y + 6):
                    for c in range(6):
                        at = ((row * 14 + 2 * x) * PIXEL + c) * GROUP
                        _take_inputs(points.rows, (row * 6 + c) * 6 * GROUP, GROUP, a, at, PIXEL * GROUP)
                _down_the_columns(points, y)
                for o in range(16):
                    pool(pooled, kept, (y, x, o), _square(points.columns, o * 12 * GROUP, item(b, o)))

    return convolve


@kernel
def _down_the_columns(points: Points, y: int) -> None:
    """From the `rows` of one pool to its `columns`."""
    v, m = points.second_inputs, points.second_sums
    for t in range(6):
        for c in range(6):
            _take_inputs(v, c * GROUP, 6 * GROUP, points.rows, ((12 * y + c) * 6 + t) * GROUP, 36 * GROUP)
        for s in range(6):
            _mix_channels(m[s], points.second_filters[t, s], v[s])
        for o in range(16):
            upper, lower = _outputs(m, o * GROUP, 16 * GROUP, -0.0)
            store(points.columns, (o * 12 + t) * GROUP, upper)
            store(points.columns, (o * 12 + 6 + t) * GROUP, lower)


@inlined
def _mix_channels(m: Floats, u: Floats, v: Floats) -> None:
    """m[o] = u[c,o] * v[c], with all of v in registers."""
    v0, v1, v2 = load(v, 0), load(v, GROUP), load(v, 2 * GROUP)
    v3, v4, v5 = load(v, 3 * GROUP), load(v, 4 * GROUP), load(v, 5 * GROUP)
    for o in range(16):
        some = item(u, o) * v0 + item(u, 16 + o) * v1 + item(u, 32 + o) * v2
        store(m, o * GROUP, some + item(u, 48 + o) * v3 + item(u, 64 + o) * v4 + item(u, 80 + o) * v5)


@kernel
def take_filters(points: Points, w1: Floats, w2: Floats) -> None:
    """Whenever the weights have changed."""
    for o in range(6):
        for i in range(5):
            for t, point in enumerate(_row_points(w1, (o * 5 + i) * 5, 1)):
                put(points.first_filters, (o * 6 + t) * 5 + i, point)
    down = 5 * PIXEL
    for o in range(16):
        for c in range(6):
            at = o * 5 * down + c
            r0, r1 = _row_points(w2, at, PIXEL), _row_points(w2, at + down, PIXEL)
            r2, r3 = _row_points(w2, at + 2 * down, PIXEL), _row_points(w2, at + 3 * down, PIXEL)
            r4 = _row_points(w2, at + 4 * down, PIXEL)
            for t in range(6):
                for s, point in enumerate(_filter_points(r0[t], r1[t], r2[t], r3[t], r4[t])):
                    put(points.second_filters, ((t * 6 + s) * 6 + c) * 16 + o, point)


@inlined
def _row_points(w: Floats, at: int, step: int) -> tuple[float, ...]:
    """In float64, so that each point is rounded once."""
    w0, w1 = np.float64(item(w, at)), np.float64(item(w, at + step))
    w2, w3 = np.float64(item(w, at + 2 * step)), np.float64(item(w, at + 3 * step))
    return _filter_points(w0, w1, w2, w3, np.float64(item(w, at + 4 * step)))


@inlined
def _filter_points(w0: float, w1: float, w2: float, w3: float, w4: float) -> tuple[float, ...]:
    even1, odd1 = (w0 + w2 + w4) * (-1 / 6), (w1 + w3) * (-1 / 6)
    even2, odd2 = (w0 + 4 * w2 + 16 * w4) * (1 / 24), (2 * w1 + 8 * w3) * (1 / 24)
    return w0 / 4, even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, w4


@inlined
def _take_inputs(v: Floats, to: int, to_step: int, a: Floats, at: int, step: int) -> None:
    a0, a1, a2 = load(a, at), load(a, at + step), load(a, at + 2 * step)
    a3, a4, a5 = load(a, at + 3 * step), load(a, at + 4 * step), load(a, at + 5 * step)
    even1, odd1, even2, odd2 = a4 - 4 * a2, a3 - 4 * a1, a4 - a2, a3 - a1
    first, last = even2 + 4 * (a0 - a2), (a5 - a3) - 4 * odd2
    six = first, even1 + odd1, even1 - odd1, even2 + 2 * odd2, even2 - 2 * odd2, last
    for k in range(6):
        store(v, to + k * to_step, six[k])


@inlined
def _square(m: Floats, at: int, bias: float) -> tuple[Vector, ...]:
    """From two rows of 6 sums."""
    return _outputs(m, at, GROUP, bias) + _outputs(m, at + 6 * GROUP, GROUP, bias)


@inlined
def _outputs(m: Floats, at: int, step: int, bias: float) -> tuple[Vector, Vector]:
    m0, m1, m2 = load(m, at), load(m, at + step) + bias, load(m, at + 2 * step)
    m3, m4, m5 = load(m, at + 3 * step), load(m, at + 4 * step), load(m, at + 5 * step)
    return m0 + (m1 + m2) + (m3 + m4), m5 + (m1 - m2) + 2 * (m3 - m4)
