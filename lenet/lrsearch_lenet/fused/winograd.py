"""A 5 × 5 convolution with 6 products in place of 10: Winograd's F(2, 5), along the rows.

A filter row and 6 inputs each become 6 *points*, `t`, for 0, ±1, ±2 and infinity. The products of points
are summed over rows and channels, and the 6 sums give two neighbouring outputs: the width of a pool.
Making more outputs at once would save more products, but lose digits.
"""

from collections.abc import Callable

import numpy as np

from lrsearch_lenet.fused.layout import GROUP, Points, Shape
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.vectors import Floats, Vector, item, load, store


def convolution(shape: Shape, pool: Callable[..., None]) -> Callable[..., None]:
    """Make the kernel for z[y,x,o,n] = b[o] + w[o,i,j,c] * a[y+i,x+j,c,n], with w from `take_filters`.

    z is never stored. Each square of four goes to `pool(pooled, kept, (y, x, o), four)`, in reading order.
    """
    outputs, channels, pixel, side, stretches, pools = shape
    multiply = formula(
        "m[y,t,x,o,n] = u[t,i,c,o] * v[y+i,t,x,c,n]",
        {"t": 6, "y": 2, "x": pools, "o": outputs, "c": channels, "i": 5, "n": GROUP},
        lanes="n",
        tile="on" if channels == 1 else "yon",
    )

    @kernel
    def take_row(v: Floats, a: Floats, y: int) -> None:
        for stretch in range(stretches):
            for x in range(pools):
                for c in range(channels):
                    at = ((y * side + 2 * (stretch * pools + x)) * pixel + c) * GROUP
                    for t, point in enumerate(_input_points(a, at, pixel * GROUP)):
                        store(v, ((((stretch * side + y) * 6 + t) * pools + x) * channels + c) * GROUP, point)

    @kernel
    def convolve(pooled: Floats, kept: Floats, b: Floats, a: Floats, points: Points) -> None:
        u, v, m = points
        step = pools * outputs * GROUP
        for y in range(len(pooled)):
            for row in range(2 * y + 4 if y else 0, 2 * y + 6):
                take_row(v, a, row)
            for stretch in range(stretches):
                multiply(m, u, v[stretch, 2 * y :])
                for x in range(pools):
                    for o in range(outputs):
                        at, bias = (x * outputs + o) * GROUP, item(b, o)
                        four = _outputs(m, at, step, bias) + _outputs(m, at + 6 * step, step, bias)
                        pool(pooled, kept, (y, stretch * pools + x, o), four)

    return convolve


@kernel
def take_filters(points: Points, w: Floats, pixel: int) -> None:
    """From w (o, i, j, c), whenever it has changed."""
    u = points.filters
    for o in range(u.shape[3]):
        for i in range(5):
            for c in range(u.shape[2]):
                at = (o * 5 + i) * 5 * pixel + c
                # In float64, so that each point is rounded once.
                w0, w1 = np.float64(item(w, at)), np.float64(item(w, at + pixel))
                w2, w3 = np.float64(item(w, at + 2 * pixel)), np.float64(item(w, at + 3 * pixel))
                w4 = np.float64(item(w, at + 4 * pixel))
                even1, odd1 = (w0 + w2 + w4) * (-1 / 6), (w1 + w3) * (-1 / 6)
                even2, odd2 = (w0 + 4 * w2 + 16 * w4) * (1 / 24), (2 * w1 + 8 * w3) * (1 / 24)
                six = w0 / 4, even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, w4
                for t, point in enumerate(six):
                    u[t, i, c, o] = point


@kernel
def _input_points(a: Floats, at: int, step: int) -> tuple[Vector, ...]:
    a0, a1, a2 = load(a, at), load(a, at + step), load(a, at + 2 * step)
    a3, a4, a5 = load(a, at + 3 * step), load(a, at + 4 * step), load(a, at + 5 * step)
    even1, odd1, even2, odd2 = a4 - 4 * a2, a3 - 4 * a1, a4 - a2, a3 - a1
    first, last = even2 + 4 * (a0 - a2), (a5 - a3) - 4 * odd2
    return first, even1 + odd1, even1 - odd1, even2 + 2 * odd2, even2 - 2 * odd2, last


@kernel
def _outputs(m: Floats, at: int, step: int, bias: float) -> tuple[Vector, Vector]:
    m0, m1, m2 = load(m, at), load(m, at + step) + bias, load(m, at + 2 * step)
    m3, m4, m5 = load(m, at + 3 * step), load(m, at + 4 * step), load(m, at + 5 * step)
    return m0 + (m1 + m2) + (m3 + m4), m5 + (m1 - m2) + 2 * (m3 - m4)
