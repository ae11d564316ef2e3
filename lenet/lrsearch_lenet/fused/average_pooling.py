"""`lenet-classic` from the images to pool2 and back: convolution, sigmoid and average pooling, twice."""

from lrsearch_lenet.fused.convolutions import conv1, conv1_db, conv1_dw, conv2, conv2_da, conv2_db, conv2_dw
from lrsearch_lenet.fused.layout import GROUP, Activations, Parameters, Scratch
from lrsearch_lenet.kernels.activations import flushed, sigmoid
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import Floats, load, store


@kernel
def forward(p: Parameters, a: Activations, s: Scratch) -> None:
    for y in range(14):
        conv1(a.conv1[2 * y :], p.b1, p.w1, s.images[2 * y :])
        _pool(a.pool1[y], a.conv1[2 * y :])
    for y in range(5):
        conv2(a.conv2[2 * y :], p.b2, p.w2, a.pool1[2 * y :])
        _pool(a.pool2[y], a.conv2[2 * y :])


@kernel
def backward(p: Parameters, dp: Parameters, a: Activations, da: Activations, s: Scratch) -> None:
    """From `da.pool2`, add to the convolutions' gradients in `dp`."""
    da.pool1[:] = 0
    for y in range(5):
        _unpool(da.conv2, da.pool2[y], a.conv2[2 * y :])
        conv2_db(dp.b2, da.conv2)
        conv2_dw(dp.w2, da.conv2, a.pool1[2 * y :])
        conv2_da(da.pool1[2 * y :], p.w2, da.conv2)
    for y in range(14):
        _unpool(da.conv1, da.pool1[y], a.conv1[2 * y :])
        conv1_db(dp.b1, da.conv1)
        conv1_dw(dp.w1, da.conv1, s.images[2 * y :])


@kernel
def _pool(pooled: Floats, rows: Floats) -> None:
    """Replace two rows (y, x, o, n) by their sigmoids, and put each 2 × 2 mean in `pooled` (x, o, n)."""
    for y in range(2):
        row = rows[y]
        for at in range(0, row.size, GROUP):
            store(row, at, sigmoid(load(row, at)))
    for x in range(len(pooled)):
        for o in range(rows.shape[2]):
            top = load(rows, (0, 2 * x, o)) + load(rows, (0, 2 * x + 1, o))
            bottom = load(rows, (1, 2 * x, o)) + load(rows, (1, 2 * x + 1, o))
            store(pooled, (x, o), (top + bottom) * 0.25)


@kernel
def _unpool(dz: Floats, dpooled: Floats, sigmoids: Floats) -> None:
    """dz = dpooled / 4 * s * (1 - s), for two rows."""
    for y in range(2):
        for x in range(dz.shape[1]):
            for o in range(dz.shape[2]):
                s = load(sigmoids, (y, x, o))
                store(dz, (y, x, o), flushed(load(dpooled, (x // 2, o)) * 0.25 * s * (1 - s)))
