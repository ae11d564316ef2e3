import pytest
import torch
from torch import nn

from lrsearch_lenet import models


@pytest.mark.parametrize(
    ("make", "activation", "pool"),
    [(models.lenet, nn.ReLU, nn.MaxPool2d), (models.lenet_classic, nn.Sigmoid, nn.AvgPool2d)],
)
def test_layers_and_their_shapes(make, activation, pool):
    model, values, layers = make(), torch.zeros(2, 1, 28, 28), []
    for layer in model:
        values = layer(values)
        layers.append((type(layer), values.shape[1:]))
    assert layers == [
        (nn.Conv2d, (6, 28, 28)),
        (activation, (6, 28, 28)),
        (pool, (6, 14, 14)),
        (nn.Conv2d, (16, 10, 10)),
        (activation, (16, 10, 10)),
        (pool, (16, 5, 5)),
        (nn.Flatten, (400,)),
        (nn.Linear, (120,)),
        (activation, (120,)),
        (nn.Linear, (84,)),
        (activation, (84,)),
        (nn.Linear, (10,)),
    ]
    assert sum(parameter.numel() for parameter in model.parameters()) == 61_706
