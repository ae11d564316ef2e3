"""The three dense layers, from pool2 to the logits and back."""

from collections.abc import Callable
from typing import TypeAlias

from lrsearch_lenet.fused.layout import GROUP, Activations, Parameters
from lrsearch_lenet.kernels.activations import flushed, relu, sigmoid
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.transpose import transposer
from lrsearch_lenet.kernels.vectors import Floats, load, store, where

Kernel: TypeAlias = Callable[..., None]


def _layer(inputs: int, outputs: int) -> tuple[Kernel, Kernel]:
    sizes = {"o": outputs, "c": inputs, "n": GROUP}
    forward = formula("z[o,n] = b[o] + w[o,c] * a[c,n]", sizes, lanes="n", tile="on")
    input_gradient = formula("da[c,n] = w[o,c] * dz[o,n]", sizes, lanes="n", tile="cn")
    weight_gradient = formula("dw[o,c] += dz[o,n] * apart[n,c]", sizes, lanes="c", tile="oc")
    bias_gradient = formula("db[o] += dz[o,n]", sizes, lanes="n", tile="o")
    take_apart = transposer(inputs, GROUP)

    @kernel
    def backward(dw: Floats, db: Floats, da: Floats, w: Floats, a: Floats, dz: Floats, apart: Floats) -> None:
        take_apart(apart, a)
        weight_gradient(dw, dz, apart)
        bias_gradient(db, dz)
        input_gradient(da, w, dz)

    return forward, backward


_forward1, _backward1 = _layer(400, 120)
_forward2, _backward2 = _layer(120, 84)
_forward3, _backward3 = _layer(84, 10)


@kernel
def forward(classic: bool, p: Parameters, a: Activations) -> None:
    _forward1(a.dense1, p.b3, p.w3, a.pool2)
    _activate(classic, a.dense1)
    _forward2(a.dense2, p.b4, p.w4, a.dense1)
    _activate(classic, a.dense2)
    _forward3(a.logits, p.b5, p.w5, a.dense2)


@kernel
def backward(
    classic: bool, p: Parameters, dp: Parameters, a: Activations, da: Activations, apart: Floats
) -> None:
    """From `da.logits`, add to the layers' gradients in `dp` and set `da.pool2`."""
    _backward3(dp.w5, dp.b5, da.dense2, p.w5, a.dense2, da.logits, apart)
    _through_activation(classic, da.dense2, a.dense2)
    _backward2(dp.w4, dp.b4, da.dense1, p.w4, a.dense1, da.dense2, apart)
    _through_activation(classic, da.dense1, a.dense1)
    _backward1(dp.w3, dp.b3, da.pool2, p.w3, a.pool2, da.dense1, apart)


@kernel
def _activate(classic: bool, values: Floats) -> None:
    for at in range(0, values.size, GROUP):
        z = load(values, at)
        store(values, at, sigmoid(z) if classic else relu(z))


@kernel
def _through_activation(classic: bool, gradient: Floats, outputs: Floats) -> None:
    """dz = da * a * (1 - a) for a sigmoid; for a ReLU, da where it fired."""
    for at in range(0, gradient.size, GROUP):
        da, a = load(gradient, at), load(outputs, at)
        store(gradient, at, flushed(da * a * (1 - a) if classic else where(a > 0, da, 0)))
