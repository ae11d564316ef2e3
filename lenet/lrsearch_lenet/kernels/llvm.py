"""Small steps in writing LLVM code, shared by the vector type and the generators."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import extending as _extending
from numba import types as _types
from numba.core import cgutils as _cgutils

# Numba's extension API is only partly annotated, so it is used untyped.
cgutils: Any = _cgutils
extending: Any = _extending
types: Any = _types

type Builder = Any
type Value = Any

FLOAT = ir.FloatType()
INT32 = ir.IntType(32)
INDEX = ir.IntType(64)
# A multiply and an add may fuse, where the CPU can. Nothing else of fast-math is allowed.
FUSE = ("contract",)


def routine(emit: Callable[[Builder, list[Value]], None]) -> Callable[..., None]:
    """A function of float32 arrays for kernels to call. `emit` writes its code, given their addresses."""

    def define(_: object, *arrays: Any) -> Any:
        if not all(array.dtype == types.float32 and array.layout == "C" for array in arrays):
            return None

        def generate(context: Any, builder: Builder, _: object, packed: list[Value]) -> None:
            values = zip(arrays, cgutils.unpack_tuple(builder, packed[0]), strict=True)
            emit(builder, [context.make_array(kind)(context, builder, value).data for kind, value in values])

        return types.void(types.StarArgTuple.from_types(arrays)), generate

    result: Callable[..., None] = extending.intrinsic(define)
    return result


@contextmanager
def loop(builder: Builder, count: int) -> Iterator[Value]:
    """Repeat the code written inside `count` times, and give it the counter."""
    before, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    counter = builder.phi(INDEX)
    counter.add_incoming(INDEX(0), before)
    yield counter
    following = builder.add(counter, INDEX(1))
    counter.add_incoming(following, builder.block)
    after = builder.append_basic_block()
    builder.cbranch(builder.icmp_signed("<", following, INDEX(count)), body, after)
    builder.position_at_end(after)


def read(builder: Builder, address: Value, width: int) -> Value:
    """The `width` values that start at `address`."""
    pointer = builder.bitcast(address, ir.VectorType(address.type.pointee, width).as_pointer())
    return builder.load(pointer, align=1)


def write(builder: Builder, address: Value, vector: Value) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def shuffle(builder: Builder, first: Value, second: Value, picks: list[int]) -> Value:
    """The lanes at `picks`, counting through `first` and on through `second`."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT32, len(picks)), picks))


def splat(builder: Builder, scalar: Value, width: int) -> Value:
    """`scalar` in every lane."""
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
    return shuffle(builder, single, single, [0] * width)


def lane_sum(builder: Builder, vector: Value) -> Value:
    """The sum of a power-of-two number of lanes, as a vector of one."""
    while half := vector.type.count // 2:
        low, high = (shuffle(builder, vector, vector, list(range(at, at + half))) for at in (0, half))
        vector = builder.fadd(low, high)
    return vector
