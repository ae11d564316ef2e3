"""Five vectors of 8 floats, held in registers: a patch of an image, or 40 neighbouring inputs of a layer."""

from lrsearch_lenet.fused.layout import Scratch
from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import Floats, Vector, loader, store

# One vector of 40 would be neater, but LLVM keeps such odd widths in memory between turns of a loop.
type Five = tuple[Vector, Vector, Vector, Vector, Vector]

_load = loader(8)


@kernel
def load_five(array: Floats, at: int, step: int = 8) -> Five:
    return (
        _load(array, at),
        _load(array, at + step),
        _load(array, at + 2 * step),
        _load(array, at + 3 * step),
        _load(array, at + 4 * step),
    )


@kernel
def store_five(array: Floats, at: int, five: Five, step: int = 8) -> None:
    for k in range(5):
        store(array, at + k * step, five[k])


@kernel
def add_scaled(a: Five, g: float, b: Five) -> Five:
    """a + g * b"""
    return a[0] + g * b[0], a[1] + g * b[1], a[2] + g * b[2], a[3] + g * b[3], a[4] + g * b[4]


@kernel
def pass_back(dw: Five, w: Five, g: float, s: Scratch, at: int, step: int = 8) -> Five:
    """Send an output's gradient g to the 40 inputs from `at`: theirs += g * w. Returns dw + g * inputs."""
    store_five(s.gradient_apart, at, add_scaled(load_five(s.gradient_apart, at, step), g, w), step)
    return add_scaled(dw, g, load_five(s.inputs_apart, at, step))
