"""Explicit float32 vectors for kernels.

A vector supports `+ - * /`, `< > !=` and `abs`, with another vector or a number. Its width is a power of two,
which LLVM splits over whatever registers the CPU has. Loads and stores are not bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.types import Type
from numba.extending import models, register_model
from numpy.typing import NDArray

from lrsearch_lenet.kernels.llvm import (
    FLOAT,
    FUSE,
    INT32,
    Builder,
    Value,
    cgutils,
    extending,
    read,
    splat,
    types,
    write,
)

type Vector = Any
type Floats = NDArray[np.float32]
type Index = int | tuple[int, ...]
"""A tuple indexes the leading axes. A single number is an offset into the flattened array."""

WIDTH = 16
"""The usual vector: one cache line."""


class VectorType(Type):
    """Numba's view of `width` floats, or of the `width` truth values that a comparison gives."""

    def __init__(self, width: int, mask: bool = False) -> None:
        self.width = width
        self.llvm = ir.VectorType(ir.IntType(1) if mask else FLOAT, width)
        super().__init__(f"{'Mask' if mask else 'Vector'}{width}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)  # type: ignore[no-untyped-call]


def loader(width: int) -> Callable[[NDArray[Any], Index], Vector]:
    """Make `load(array, index)`: the `width` floats or bytes that start there, as floats."""

    def define(_: object, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
            vector = read(builder, _address(context, builder, signature, arguments), width)
            return builder.uitofp(vector, VectorType(width).llvm) if array.dtype == types.uint8 else vector

        return VectorType(width)(array, index), generate

    result: Callable[[NDArray[Any], Index], Vector] = extending.intrinsic(define)
    return result


def _item(_: object, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
        return builder.load(_address(context, builder, signature, arguments))

    return array.dtype(array, index), generate


def _put(_: object, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> None:
        converted = context.cast(builder, arguments[2], value, array.dtype)
        builder.store(converted, _address(context, builder, signature, arguments))

    return types.void(array, index, value), generate


def _store(_: object, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> None:
        value = arguments[2]
        if array.dtype == types.int32:
            value = builder.fptosi(value, ir.VectorType(INT32, vector.width))
        write(builder, _address(context, builder, signature, arguments), value)

    return types.void(array, index, vector), generate


def _address(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
    (array_type, index_type, *_), (array, index, *_) = signature.args, arguments
    array = context.make_array(array_type)(context, builder, array)
    if isinstance(index_type, types.Integer):
        return builder.gep(array.data, [context.cast(builder, index, index_type, types.intp)])
    leading = cgutils.unpack_tuple(builder, index)
    rest = [context.get_constant(types.intp, 0)] * (array_type.ndim - len(leading))
    return cgutils.get_item_pointer(context, builder, array_type, array, leading + rest)


def _lanewise(
    function: Callable[..., Any], arity: int, emit: Callable[..., Value], mask: bool = False
) -> None:
    """Teach Numba `function` on vectors. Numbers among its operands go to every lane."""

    def result(*operands: Any) -> VectorType | None:
        vectors = [operand for operand in operands if isinstance(operand, VectorType)]
        return VectorType(vectors[0].width, mask) if vectors else None

    def generate(context: Any, builder: Builder, signature: Any, arguments: list[Value]) -> Value:
        def as_vector(value: Value, kind: Any) -> Value:
            if isinstance(kind, VectorType):
                return value
            scalar = context.cast(builder, value, kind, types.float32)
            return splat(builder, scalar, signature.return_type.width)

        return emit(builder, *map(as_vector, arguments, signature.args, strict=True))

    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b), 3: lambda a, b, c: result(a, b, c)}
    extending.type_callable(function)(lambda _: typers[arity])
    extending.lower_builtin(function, VectorType, *[types.Any] * (arity - 1))(generate)
    if arity == 2:
        extending.lower_builtin(function, types.Number, VectorType)(generate)


def _builtin(name: str) -> Callable[[Builder, Value], Value]:
    def emit(builder: Builder, vector: Value) -> Value:
        kind = ir.FunctionType(vector.type, [vector.type])
        symbol = f"llvm.{name}.v{vector.type.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), [vector])

    return emit


def _power_of_two(builder: Builder, exponent: Value) -> Value:
    integers = ir.VectorType(INT32, exponent.type.count)
    # Adding 2**23 leaves a whole number in the low bits, and 127 is the bias of float32's exponent field.
    biased = builder.bitcast(
        builder.fadd(exponent, splat(builder, FLOAT(2**23 + 127), integers.count)), integers
    )
    return builder.bitcast(builder.shl(biased, splat(builder, INT32(23), integers.count)), exponent.type)


def where(mask: Vector, chosen: Vector, otherwise: Vector) -> Vector:
    """`chosen` in the lanes where `mask` holds, and `otherwise` in the rest."""


def sqrt(vector: Vector) -> Vector:
    """The square root of each lane."""


def power_of_two(exponent: Vector) -> Vector:
    """2 ** `exponent`, for whole numbers from -126 to 127."""


load = loader(WIDTH)
item: Callable[[NDArray[Any], Index], Any] = extending.intrinsic(_item)
"""`item(array, index)` is one value, without Numba's handling of negative indices."""
put: Callable[[NDArray[Any], Index, Any], None] = extending.intrinsic(_put)
"""`put(array, index, value)` writes one value, likewise."""
store: Callable[[NDArray[Any], Index, Vector], None] = extending.intrinsic(_store)
"""`store(array, index, vector)` writes the lanes, as whole numbers if the array is int32."""

_lanewise(operator.add, 2, lambda builder, a, b: builder.fadd(a, b, flags=FUSE))
_lanewise(operator.sub, 2, lambda builder, a, b: builder.fsub(a, b, flags=FUSE))
_lanewise(operator.mul, 2, lambda builder, a, b: builder.fmul(a, b, flags=FUSE))
_lanewise(operator.truediv, 2, lambda builder, a, b: builder.fdiv(a, b))
_lanewise(operator.lt, 2, lambda builder, a, b: builder.fcmp_ordered("<", a, b), mask=True)
_lanewise(operator.gt, 2, lambda builder, a, b: builder.fcmp_ordered(">", a, b), mask=True)
_lanewise(operator.ne, 2, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), mask=True)
_lanewise(operator.or_, 2, lambda builder, a, b: builder.or_(a, b), mask=True)
_lanewise(where, 3, lambda builder, mask, a, b: builder.select(mask, a, b))
_lanewise(abs, 1, _builtin("fabs"))
_lanewise(sqrt, 1, _builtin("sqrt"))
_lanewise(power_of_two, 1, _power_of_two)
