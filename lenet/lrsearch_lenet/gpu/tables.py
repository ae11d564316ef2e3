"""Turns each layer into one matrix that is applied to windows of its input.

A 5 × 5 convolution with 2 × 2 pooling makes each pooled pixel from a window of 6 × 6. So it is a dense layer
on that window, with four rows for each channel: the filter in each of its four places, among zeros. A dense
layer has one window, and nothing to pool. The tables here say where each number of a window or a matrix is.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad, pixel_unshuffle

NOWHERE = -1
"""In a table: a value that is zero."""
COLUMN_TILE = 64
"""Matrices are padded to a multiple of this many columns."""


@dataclass(frozen=True)
class Layer:
    """Inputs and outputs are numbered as torch flattens them. A constant 1, then a 0, follow the inputs."""

    inputs: int
    channels: int
    patches: Tensor
    """(windows, columns): the input that meets each column of the matrix."""
    matrix: Tensor
    """(pool, padded channels, columns): where each entry is among the model's parameters."""
    used_columns: int
    piece: int
    """Windows overlap in whole pieces of this many columns, or not at all."""

    @property
    def windows(self) -> int:
        return len(self.patches)

    @property
    def pool(self) -> int:
        return len(self.matrix)

    @property
    def rows(self) -> int:
        return self.pool * self.matrix.shape[1]

    @property
    def outputs(self) -> int:
        return self.channels * self.windows

    def overlaps(self) -> tuple[Tensor, Tensor, Tensor]:
        """The distinct pieces of input; where each one's uses start; and the uses, as (window, column)."""
        count = math.ceil((self.used_columns - 1) / self.piece)
        pieces = self.patches[:, : count * self.piece].reshape(-1, self.piece)
        distinct, which, repeats = torch.unique(pieces, dim=0, return_inverse=True, return_counts=True)
        order = which.argsort(stable=True)
        uses = torch.stack([order // count, order % count * self.piece], dim=1)
        return distinct, pad(repeats.cumsum(0), (1, 0)), uses

    def entries_of_parameters(self) -> Tensor:
        """The entries (pool, parameters) of the matrix that each of the layer's parameters fills."""
        places = self.matrix.flatten()
        filled = (places != NOWHERE).nonzero()[:, 0]
        entries = filled[places[filled].argsort(stable=True)]
        return entries.view(-1, self.pool).T


def lenet_layers() -> list[Layer]:
    shapes = [(6, 1, 5, 5), (16, 6, 5, 5), (120, 400), (84, 120), (10, 84)]
    sizes = [size for shape in shapes for size in (math.prod(shape), shape[0])]
    places = iter(torch.split(torch.arange(sum(sizes)), sizes))
    first, second, *dense = [(next(places).view(shape), next(places)) for shape in shapes]
    return [
        _convolution(*first, side=28, padding=2),
        _convolution(*second, side=14, padding=0),
        *(_dense(weights, biases) for weights, biases in dense),
    ]


def _convolution(filters: Tensor, biases: Tensor, side: int, padding: int) -> Layer:
    depth = filters.shape[1]
    inputs = depth * side * side
    pixels = pad(torch.arange(inputs).view(depth, side, side), [padding] * 4, value=inputs + 1)
    placed = torch.stack([pad(filters, (x, 1 - x, y, 1 - y), value=NOWHERE) for y in (0, 1) for x in (0, 1)])
    return _layer(inputs, _windows(pixels), _windows(placed).squeeze(-2), biases, piece=4 * depth)


def _windows(pixels: Tensor) -> Tensor:
    """(..., c, y, x) as (..., windows, 36 × c), with the values of each square of 2 × 2 side by side."""
    squares = pixel_unshuffle(pixels, 2).movedim(-3, -1)
    return squares.unfold(-3, 3, 1).unfold(-3, 3, 1).movedim(-3, -1).flatten(-3).flatten(-3, -2)


def _dense(weights: Tensor, biases: Tensor) -> Layer:
    inputs = weights.shape[1]
    return _layer(inputs, torch.arange(inputs)[None], weights[None], biases, piece=COLUMN_TILE)


def _layer(inputs: int, patches: Tensor, matrix: Tensor, biases: Tensor, piece: int) -> Layer:
    """Add the biases as one more column, which meets the constant 1, and pad to whole tiles."""
    pool, channels, columns = matrix.shape
    spare_columns = -(columns + 1) % COLUMN_TILE
    spare_channels = 2 ** math.ceil(math.log2(channels)) - channels
    patches = pad(pad(patches, (0, 1), value=inputs), (0, spare_columns), value=inputs + 1)
    matrix = torch.cat([matrix, biases.expand(pool, -1)[..., None]], dim=2)
    matrix = pad(matrix, (0, spare_columns, 0, spare_channels), value=NOWHERE)
    return Layer(inputs, channels, patches, matrix, columns + 1, piece)
