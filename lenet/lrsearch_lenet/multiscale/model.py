"""The perceptron on each grid, the boost between grids, and the book's loss and rule."""

import math
from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

GRIDS = (8, 16, 32)
FINEST = GRIDS[-1]
HIDDEN = 32


def perceptron(grid: int, classes: int) -> nn.Sequential:
    """One hidden layer of sigmoids. It gives logits: the outputs' own function belongs to the loss."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        hidden=nn.Linear(grid * grid, HIDDEN), activation=nn.Sigmoid(), output=nn.Linear(HIDDEN, classes)
    )
    return nn.Sequential(layers)


def coarsen(images: Tensor, grid: int) -> Tensor:
    """Bytes (n, 32, 32) as rows of `grid`² floats from 0 to 1, each the mean of a square of pixels."""
    pixels = images.to(torch.float32)
    return (avg_pool2d(pixels, FINEST // grid) if grid < FINEST else pixels).flatten(1) / 255


def boost(name: str, values: Tensor, grid: int, kind: str) -> Tensor:
    """Give each pixel's value to its children.

    Weights are shared out among them, which keeps the net's function. A child's gradient is its pixel times
    the unit's error, on average that of its parent, so the optimizer's means are copied undivided.
    """
    coarse = math.isqrt(values.shape[1])
    ratio = grid // coarse
    children = values.reshape(-1, coarse, 1, coarse, 1).expand(-1, -1, ratio, -1, ratio).flatten(1)
    return children / ratio**2 if kind == "weights" else children


def hidden_units(model: nn.Module) -> Tensor:
    """Each hidden unit's weights, laid out as the image is."""
    weights = model.get_parameter("hidden.weight")
    return weights.reshape(HIDDEN, math.isqrt(weights.shape[1]), -1)


def sigmoid_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Each output is a sigmoid of its own, with the target 1 for the example's class and else 0."""
    targets = torch.zeros_like(logits).scatter(1, labels[:, None], 1.0)
    return binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(labels)


def recognised(logits: Tensor, labels: Tensor, *, sigmoid: bool) -> float:
    """The share of examples whose own output is above 0.9, and every other below 0.1."""
    outputs = logits.sigmoid() if sigmoid else logits.softmax(dim=1)
    own, others = outputs.gather(1, labels[:, None])[:, 0], outputs.scatter(1, labels[:, None], 0.0)
    return int(((own > 0.9) & (others.amax(dim=1) < 0.1)).sum()) / len(labels)
