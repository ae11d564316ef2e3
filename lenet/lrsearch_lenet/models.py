"""The two LeNets, as plain modules."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Literal

from torch import nn

type Init = Literal["xavier", "pytorch"]


def lenet(init: Init = "xavier") -> nn.Sequential:
    """LeNet with ReLU and max pooling."""
    return _lenet(nn.ReLU, nn.MaxPool2d, init)


def lenet_classic(init: Init = "xavier") -> nn.Sequential:
    """LeNet with sigmoids and average pooling."""
    return _lenet(nn.Sigmoid, nn.AvgPool2d, init)


def _lenet(
    activation: Callable[[], nn.Module], pool: Callable[[int], nn.Module], init: Init
) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(1, 6, kernel_size=5, padding=2),  # (6, 28, 28)
        activation1=activation(),
        pool1=pool(2),  # (6, 14, 14)
        conv2=nn.Conv2d(6, 16, kernel_size=5),  # (16, 10, 10)
        activation2=activation(),
        pool2=pool(2),  # (16, 5, 5)
        flatten=nn.Flatten(),
        dense1=nn.Linear(400, 120),
        activation3=activation(),
        dense2=nn.Linear(120, 84),
        activation4=activation(),
        dense3=nn.Linear(84, 10),
    )
    if init == "xavier":
        for layer in layers.values():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
    return nn.Sequential(layers)
