"""Both passes through a LeNet for every slot: the buffers, and the kernels in their order.

The tiles' sizes were chosen by timing each kernel on an H100, in packs of 1 and of 128.
"""

import math
from functools import partial

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from lrsearch_lenet.gpu import ends, layers
from lrsearch_lenet.gpu.tables import COLUMN_TILE, Layer, lenet_layers

PRECISION = "tf32x3"
"""Three products on the tensor cores, of each float32's upper and lower bits: as exact as float32."""


class Network:
    """Room for `count` images in each slot. With `training` off, all slots read the same images."""

    def __init__(
        self, slots: int, count: int, device: torch.device, *, classic: bool, training: bool
    ) -> None:
        self._slots, self._classic, self._training = slots, classic, training
        self._images = min(64, max(32, next_power_of_2(count)))
        self._width = width = cdiv(count, self._images) * self._images
        self._layers = lenet_layers()
        zeros = partial(torch.zeros, device=device, dtype=torch.float32)

        def table(values: Tensor) -> Tensor:
            return values.to(device, torch.int32).contiguous()

        self._patches = [table(layer.patches) for layer in self._layers]
        self._entries = table(torch.cat([layer.matrix.flatten() for layer in self._layers])[None])
        self._all_matrices = zeros(slots, self._entries.numel())
        self._matrices = torch.split(self._all_matrices, [each.matrix.numel() for each in self._layers], 1)
        pixels = zeros(slots if training else 1, self._layers[0].inputs + 2, width)
        self._values = [pixels, *(zeros(slots, layer.outputs + 2, width) for layer in self._layers)]
        for values in self._values:
            values[:, -2] = 1
        self._values[0] = pixels.expand(slots, -1, -1)

        self._slopes: list[Tensor | None] = [None] * len(self._layers)
        if training:
            self._deltas = [zeros(slots, layer.pool, layer.outputs, width) for layer in self._layers]
            # A ReLU's slope is 0 or 1, which takes a quarter of the memory traffic.
            kind = torch.float32 if classic else torch.int8
            self._slopes[:-1] = [torch.zeros_like(deltas, dtype=kind) for deltas in self._deltas[:-1]]
            self._overlaps = [[table(part) for part in layer.overlaps()] for layer in self._layers]
            self._partial_sums = [zeros(slots, _parts(each), each.matrix.numel()) for each in self._layers]
            self._terms = [table(_terms(layer)) for layer in self._layers]

    def load(self, weights: Tensor) -> None:
        """Fill the matrices from the parameters (slots, parameters)."""
        _gather_sums(self._all_matrices, weights, self._entries)

    def forward(self, images: Tensor, rows: Tensor) -> Tensor:
        """The logits (slots, count, 10) of `images[rows]`, valid until the next call."""
        pixels, tile = self._layers[0].inputs, 128
        ends.read_images[self._width // 32, len(rows), cdiv(pixels, tile)](
            self._values[0], images, rows, rows.shape[1], self._width, PIXELS=pixels, IMAGES=32, TILE=tile
        )
        for number in range(len(self._layers)):
            self._forward(number)
        return self._values[-1][:, :-2, : rows.shape[1]].transpose(1, 2)

    def backward(self, gradient: Tensor, labels: Tensor, rows: Tensor) -> Tensor:
        """After `forward`, fill `gradient` (slots, parameters), and return each slot's mean loss."""
        losses, classes = gradient.new_empty(self._slots), self._layers[-1].channels
        ends.cross_entropy[(self._slots,)](
            *(losses, self._deltas[-1], self._values[-1], labels, rows, rows.shape[1], self._width),
            CLASSES=classes,
            ROWS=next_power_of_2(classes),
            IMAGES=self._images,
        )
        parts = torch.split(gradient, [terms.shape[1] for terms in self._terms], dim=1)
        for number in reversed(range(len(self._layers))):
            self._matrix_gradient(number)
            _gather_sums(parts[number], self._partial_sums[number], self._terms[number])
            if number:
                self._input_gradient(number)
        return losses

    def _forward(self, number: int) -> None:
        layer, inputs, matrices = self._layers[number], self._values[number], self._matrices[number]
        activation = "sigmoid" if self._classic else "relu"
        layers.forward[layer.windows * self._width // self._images, self._slots](
            *(self._values[number + 1], self._slopes[number], inputs, matrices, self._patches[number]),
            *(inputs.stride(0), matrices.stride(0), self._width),
            USED_COLUMNS=layer.used_columns,
            ACTIVATION="none" if layer is self._layers[-1] else activation,
            IMAGES=self._images,
            STEP=32 if number else 16,
            num_stages=2 if number else 1,
            **_constants(layer),
        )

    def _matrix_gradient(self, number: int) -> None:
        layer, inputs = self._layers[number], self._values[number]
        layers.matrix_gradient[_parts(layer) * layer.patches.shape[1] // COLUMN_TILE, self._slots](
            *(self._partial_sums[number], self._deltas[number], inputs, self._patches[number]),
            *(inputs.stride(0), self._width),
            PARTS=_parts(layer),
            TILE=COLUMN_TILE,
            STEP=min(self._images, 64 if layer.windows > 1 else 32),
            num_stages=2,
            **_constants(layer),
        )

    def _input_gradient(self, number: int) -> None:
        layer, matrices, overlaps = self._layers[number], self._matrices[number], self._overlaps[number]
        pieces = len(overlaps[0])
        layers.input_gradient[pieces * self._width // self._images, self._slots](
            *(self._deltas[number - 1], self._slopes[number - 1], self._deltas[number], matrices, *overlaps),
            *(matrices.stride(0), self._width),
            INPUTS=layer.inputs,
            EARLIER_POOL=self._layers[number - 1].pool,
            PIECES=pieces,
            PIECE=layer.piece,
            TILE=next_power_of_2(layer.piece),
            IMAGES=self._images,
            STEP=min(32, layer.rows),
            num_stages=2,
            **_constants(layer),
        )


def _constants(layer: Layer) -> dict[str, int | str]:
    return {
        "WINDOWS": layer.windows,
        "POOL": layer.pool,
        "CHANNELS": layer.channels,
        "ROWS": layer.rows,
        "COLUMNS": layer.matrix.shape[2],
        "PRECISION": PRECISION,
    }


def _parts(layer: Layer) -> int:
    """A matrix's gradient is summed a row of windows at a time, so that even one run keeps a GPU busy."""
    return math.isqrt(layer.windows)


def _terms(layer: Layer) -> Tensor:
    """The partial sums (terms, parameters) that make up the gradient of each of the layer's parameters."""
    entries = layer.entries_of_parameters()
    return torch.cat([entries + part * layer.matrix.numel() for part in range(_parts(layer))])


def _gather_sums(sums: Tensor, values: Tensor, places: Tensor) -> None:
    terms, size = places.shape
    term_tile = next_power_of_2(terms)
    tile = 1024 // term_tile
    ends.gather_sums[cdiv(size, tile), len(sums)](
        *(sums, values, places, sums.stride(0), values.stride(0), size),
        TERMS=terms,
        TERM_TILE=term_tile,
        TILE=tile,
    )
