"""Turn a sum of products, written in index notation, into a register-tiled kernel."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce

from llvmlite import ir

from lrsearch_lenet.kernels.llvm import (
    FLOAT,
    FUSE,
    INDEX,
    Builder,
    Value,
    cgutils,
    lane_sum,
    loop,
    read,
    routine,
    splat,
    write,
)
from lrsearch_lenet.kernels.target import Registers, registers

type ByIndex = Mapping[str, int]
"""A number for each index letter: its size, its stride, or a position along it."""

_ARRAY = re.compile(r"\w+\[([^]]+)]")
# Two multiply-add units with a latency of four cycles need this many independent sums to stay busy.
_SUMS_IN_FLIGHT = 8
_SHORT_SUM = 5


def formula(
    text: str, sizes: ByIndex, *, lanes: str, tile: str, padded: ByIndex | None = None
) -> Callable[..., None]:
    """Make the kernel for `out[...] = start[...] + a[...] * b[...]`. It takes the arrays in that order.

    `start` and `b` may be left out, and `+=` adds to `out`. An index that `out` lacks is summed over.
    Arrays are contiguous float32 with the shapes that their indices imply, or longer in the first axis.

    `sizes` gives each index its range, outermost loop first; the sums always go innermost.
    `lanes` is the index that runs along vectors. It must be the last axis of the arrays that have it.
    `tile` lists the indices of `out` along which several sums may be held in registers at once.
    `padded` gives the stored length of axes that are longer than their index's range.
    """

    def emit(builder: Builder, addresses: list[Value]) -> None:
        strides = [_strides(axes, {**sizes, **(padded or {})}) for axes in _ARRAY.findall(text)]
        arrays = [_Array(*pair) for pair in zip(addresses, strides, strict=True)]
        first_factor = -2 if "*" in text else -1
        out, *given = arrays[:first_factor]
        start = out if "+=" in text else next(iter(given), None)
        ranges = {index: size for index, size in sizes.items() if any(index in each for each in strides)}
        _Nest(builder, out, start, arrays[first_factor:], ranges, lanes, registers()).emit(tile)

    return routine(emit)


def _strides(axes: str, sizes: ByIndex) -> ByIndex:
    """The strides of a contiguous array with axes such as "y+i, x+j, c"."""
    strides: dict[str, int] = {}
    stride = 1
    for axis in reversed(axes.replace(" ", "").split(",")):
        indices = axis.split("+")
        strides |= dict.fromkeys(indices, stride)
        stride *= 1 + sum(sizes[index] - 1 for index in indices)
    return strides


@dataclass
class _Array:
    address: Value
    strides: ByIndex

    def offset(self, position: ByIndex) -> int:
        return sum(self.strides.get(index, 0) * at for index, at in position.items())


@dataclass
class _Nest:
    """The loops of one formula: over tiles of `out`, and inside them over the summed indices."""

    builder: Builder
    out: _Array
    start: _Array | None
    factors: list[_Array]
    ranges: ByIndex
    lanes: str
    registers: Registers

    @property
    def width(self) -> int:
        return math.gcd(self.ranges[self.lanes], self.registers.lanes)

    def emit(self, tile_indices: str) -> None:
        builder = self.builder
        tile = min(self._tiles(tile_indices), key=self._cost)
        cells = self._cells(tile)
        kept = [index for index in self.ranges if index in self.out.strides]
        summed = [index for index in self.ranges if index not in kept]
        # LLVM half unrolls a very short loop, which is slower than either extreme.
        written_out = summed if math.prod(self.ranges[index] for index in summed) <= _SHORT_SUM else []
        terms = self._positions({index: self.ranges[index] for index in written_out})
        vector = ir.VectorType(FLOAT, self.width)
        sums = [cgutils.alloca_once(builder, vector) for _ in cells]
        with self._loops(kept, tile) as corner:
            for total in sums:
                builder.store(vector([-0.0] * self.width), total)  # Only -0 + x is always x, and so is free.
            with self._loops([] if written_out else summed, tile) as position:
                for term, (cell, total) in itertools.product(terms, zip(cells, sums, strict=True)):
                    values = [
                        self._read(each, corner | position, {**cell, **term}, self.width)
                        for each in self.factors
                    ]
                    product = reduce(lambda a, b: builder.fmul(a, b, flags=FUSE), values)
                    builder.store(builder.fadd(builder.load(total), product, flags=FUSE), total)
            for cell, total in zip(cells, sums, strict=True):
                self._finish(builder.load(total), corner, cell)

    def _finish(self, total: Value, corner: dict[str, Value], cell: ByIndex) -> None:
        if self.lanes not in self.out.strides:
            total = lane_sum(self.builder, total)
        if self.start:
            total = self.builder.fadd(total, self._read(self.start, corner, cell, total.type.count))
        write(self.builder, self._address(self.out, corner, cell), total)

    def _step(self, index: str) -> int:
        return self.width if index == self.lanes else 1

    def _tiles(self, indices: str) -> Iterator[ByIndex]:
        """Every tile that divides the output evenly and fits in the registers."""
        counts = [self.ranges[index] // self._step(index) for index in indices]
        divisors = [[size for size in range(1, count + 1) if count % size == 0] for count in counts]
        for shape in itertools.product(*divisors):
            tile = dict(zip(indices, shape, strict=True))
            # One factor's values stay in registers while the other's pass through one more.
            if math.prod(shape) + min(self._loads(tile)) + 1 <= self.registers.number:
                yield tile

    def _loads(self, tile: ByIndex) -> list[int]:
        """How many values of each factor one term of the tile's sums reads."""
        return [math.prod(tile.get(index, 1) for index in factor.strides) for factor in self.factors]

    def _cost(self, tile: ByIndex) -> tuple[float, float]:
        """Time for each multiply-add, and then loads for each."""
        sums, loads = math.prod(tile.values()), sum(self._loads(tile))
        return max(sums, loads, _SUMS_IN_FLIGHT) / sums, loads / sums

    def _cells(self, tile: ByIndex) -> list[ByIndex]:
        """The position of each sum in the tile, ordered so that the factor with more values is read once."""
        loads = self._loads(tile)
        passing = self.factors[loads.index(max(loads))]
        indices = sorted(tile, key=lambda index: index not in passing.strides)
        return self._positions({index: tile[index] * self._step(index) for index in indices})

    def _positions(self, ends: ByIndex) -> list[ByIndex]:
        spans = [range(0, end, self._step(index)) for index, end in ends.items()]
        return [dict(zip(ends, position, strict=True)) for position in itertools.product(*spans)]

    @contextmanager
    def _loops(self, indices: list[str], tile: ByIndex) -> Iterator[dict[str, Value]]:
        with ExitStack() as stack:
            position = {}
            for index in indices:
                step = tile.get(index, 1) * self._step(index)
                counter = stack.enter_context(loop(self.builder, self.ranges[index] // step))
                position[index] = self.builder.mul(counter, INDEX(step))
            yield position

    def _address(self, array: _Array, position: dict[str, Value], cell: ByIndex) -> Value:
        builder, address = self.builder, array.address
        for index, at in position.items():
            address = builder.gep(address, [builder.mul(at, INDEX(array.strides.get(index, 0)))])
        return builder.gep(address, [INDEX(array.offset(cell))])

    def _read(self, array: _Array, position: dict[str, Value], cell: ByIndex, width: int) -> Value:
        """A vector from an array that runs along the lanes, or else one value in every lane."""
        address = self._address(array, position, cell)
        if self.lanes in array.strides:
            return read(self.builder, address, width)
        return splat(self.builder, self.builder.load(address), width)
