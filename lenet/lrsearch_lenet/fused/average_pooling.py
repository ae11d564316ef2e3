"""`lenet-classic` from the images to pool2 and back: convolution, sigmoid and average pooling, twice."""

from lrsearch_lenet.fused.convolutions import conv1_db, conv1_dw, conv2_da, conv2_db, conv2_dw
from lrsearch_lenet.fused.layout import Activations, Parameters, Scratch
from lrsearch_lenet.fused.winograd import first_convolution, second_convolution
from lrsearch_lenet.kernels.activations import flushed, sigmoid
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import Floats, Vector, load, store


@kernel
def _pool(pooled: Floats, sigmoids: Floats, place: tuple[int, ...], z: tuple[Vector, ...]) -> None:
    y, x, o = place
    four = sigmoid(z[0]), sigmoid(z[1]), sigmoid(z[2]), sigmoid(z[3])
    for k in range(4):
        store(sigmoids, (2 * y + k // 2, 2 * x + k % 2, o), four[k])
    store(pooled, place, ((four[0] + four[1]) + (four[2] + four[3])) * 0.25)


_first, _second = first_convolution(_pool), second_convolution(_pool)


@kernel
def forward(p: Parameters, a: Activations, s: Scratch) -> None:
    _first(a.pool1, a.conv1, p.b1, s.images, s.points)
    _second(a.pool2, a.conv2, p.b2, a.pool1, s.points)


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
def _unpool(dz: Floats, dpooled: Floats, sigmoids: Floats) -> None:
    """dz = dpooled / 4 * s * (1 - s), for two rows."""
    for y in range(2):
        for x in range(dz.shape[1]):
            for o in range(dz.shape[2]):
                s = load(sigmoids, (y, x, o))
                store(dz, (y, x, o), flushed(load(dpooled, (x // 2, o)) * 0.25 * s * (1 - s)))
