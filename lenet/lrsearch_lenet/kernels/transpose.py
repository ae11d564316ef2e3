"""Transpose a matrix in 8 × 8 blocks, each within registers."""

from collections.abc import Callable

from lrsearch_lenet.kernels.llvm import INDEX, Builder, Value, loop, read, routine, shuffle, write

_BLOCK = 8


def transposer(rows: int, columns: int) -> Callable[..., None]:
    """Make `transpose(out, matrix)` for a contiguous matrix of this shape, at least 8 × 8."""

    def emit(builder: Builder, addresses: list[Value]) -> None:
        def block_start(counter: Value, size: int) -> Value:
            # The last block overlaps its neighbour when 8 does not divide the size.
            start, last = builder.mul(counter, INDEX(_BLOCK)), INDEX(size - _BLOCK)
            return (
                builder.select(builder.icmp_signed("<", start, last), start, last) if size % _BLOCK else start
            )

        def lines(address: Value, row: Value, column: Value, length: int) -> list[Value]:
            corner = builder.gep(address, [builder.add(builder.mul(row, INDEX(length)), column)])
            return [builder.gep(corner, [INDEX(line * length)]) for line in range(_BLOCK)]

        out, matrix = addresses
        with loop(builder, -(-rows // _BLOCK)) as down, loop(builder, -(-columns // _BLOCK)) as across:
            row, column = block_start(down, rows), block_start(across, columns)
            block = [read(builder, line, _BLOCK) for line in lines(matrix, row, column, columns)]
            for line, vector in zip(lines(out, column, row, rows), _transposed(builder, block), strict=True):
                write(builder, line, vector)

    return routine(emit)


def _transposed(builder: Builder, block: list[Value]) -> list[Value]:
    """Swap the off-diagonal quarters of the block, then of each quarter, then of each 2 × 2."""
    for half in (4, 2, 1):
        upper = [lane + _BLOCK - half if lane & half else lane for lane in range(_BLOCK)]
        lower = [lane + half for lane in upper]
        block = [
            shuffle(builder, block[row & ~half], block[row | half], lower if row & half else upper)
            for row in range(_BLOCK)
        ]
    return block
