"""Masks as whole numbers, so that a kernel can visit only the lanes in which one holds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from lrsearch_lenet.kernels.compiler import inlined
from lrsearch_lenet.kernels.llvm import INDEX, Builder, Value, extending, types
from lrsearch_lenet.kernels.vectors import WIDTH, Floats, Vector, load


def _bits(_: object, mask: Any) -> Any:
    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.width)), INDEX)

    return types.uint64(mask), generate


def _pop_lowest(_: object, word: Any) -> Any:
    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
        [value] = arguments
        lowest, rest = (
            builder.cttz(value, ir.IntType(1)(1)),
            builder.and_(value, builder.sub(value, INDEX(1))),
        )
        return context.make_tuple(builder, signature.return_type, [lowest, rest])

    return types.Tuple([types.int64, types.uint64])(types.uint64), generate


bits: Callable[[Vector], np.uint64] = extending.intrinsic(_bits)
"""`bits(mask)` has bit k set where the mask holds in lane k."""
pop_lowest: Callable[[np.uint64], tuple[int, np.uint64]] = extending.intrinsic(_pop_lowest)
"""`pop_lowest(word)` is the place of the lowest set bit of a word that has one, and the word without it."""


@inlined
def nonzero_bits(array: Floats, at: int, step: int, count: int) -> np.uint64:
    """Of up to four vectors that lie `step` apart, with 16 bits for each."""
    word = np.uint64(0)
    for k in range(count):
        word |= bits(load(array, at + k * step) != 0) << np.uint64(k * WIDTH)
    return word
