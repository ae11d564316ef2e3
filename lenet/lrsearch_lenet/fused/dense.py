"""The three dense layers, from pool2 to the logits and back."""

from lrsearch_lenet.fused.fives import load_five, pass_back, store_five
from lrsearch_lenet.fused.layout import GROUP, Activations, Parameters, Scratch
from lrsearch_lenet.kernels.activations import flushed, relu, sigmoid
from lrsearch_lenet.kernels.bits import bits, pop_lowest
from lrsearch_lenet.kernels.compiler import Kernel, kernel
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.transpose import transposer
from lrsearch_lenet.kernels.vectors import Floats, item, load, store, where


def _layer(inputs: int, outputs: int) -> tuple[Kernel, Kernel]:
    sizes = {"o": outputs, "c": inputs, "n": GROUP}
    forward = formula("z[o,n] = b[o] + w[o,c] * a[c,n]", sizes, lanes="n", tile="on")
    input_gradient = formula("da[c,n] = w[o,c] * dz[o,n]", sizes, lanes="n", tile="cn")
    weight_gradient = formula("dw[o,c] += dz[o,n] * apart[n,c]", sizes, lanes="c", tile="oc")
    bias_gradient = formula("db[o] += dz[o,n]", sizes, lanes="n", tile="o")
    take_apart, put_together = transposer(inputs, GROUP), transposer(GROUP, inputs)

    @kernel
    def backward(
        sparse: bool, dw: Floats, db: Floats, da: Floats, w: Floats, a: Floats, dz: Floats, s: Scratch
    ) -> None:
        take_apart(s.inputs_apart, a)
        bias_gradient(db, dz)
        if sparse:
            _sparse_backward(dw, w, dz, inputs, s)
            put_together(da, s.gradient_apart)
        else:
            weight_gradient(dw, dz, s.inputs_apart)
            input_gradient(da, w, dz)

    return forward, backward


@kernel
def _sparse_backward(dw: Floats, w: Floats, dz: Floats, inputs: int, s: Scratch) -> None:
    """Both gradients from only the units whose ReLU fired, about a third. `inputs` is a multiple of 40."""
    s.gradient_apart[: GROUP * inputs] = 0
    for o in range(len(dz)):
        fired = bits(load(dz, (o,)) != 0)
        for c in range(0, inputs if fired else 0, 40):
            row, total, left = load_five(w, o * inputs + c), load_five(dw, o * inputs + c), fired
            while left:
                n, left = pop_lowest(left)
                total = pass_back(total, row, item(dz, (o, n)), s, n * inputs + c)
            store_five(dw, o * inputs + c, total)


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
    classic: bool, p: Parameters, dp: Parameters, a: Activations, da: Activations, s: Scratch
) -> None:
    """From `da.logits`, add to the layers' gradients in `dp` and set `da.pool2`."""
    _backward3(False, dp.w5, dp.b5, da.dense2, p.w5, a.dense2, da.logits, s)
    _through_activation(classic, da.dense2, a.dense2)
    _backward2(not classic, dp.w4, dp.b4, da.dense1, p.w4, a.dense1, da.dense2, s)
    _through_activation(classic, da.dense1, a.dense1)
    _backward1(not classic, dp.w3, dp.b3, da.pool2, p.w3, a.pool2, da.dense1, s)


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
