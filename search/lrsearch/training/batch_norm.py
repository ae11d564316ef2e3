"""Measures batch norm's running statistics for averaged weights."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase

from lrsearch.training.data import size
from lrsearch.training.models import evaluating
from lrsearch.training.task import Task

_CALIBRATION_EXAMPLES = 2048


def norm_layers(model: nn.Module) -> dict[str, _NormBase]:
    """The layers whose running statistics follow training. `model` must be in training mode."""
    return {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, _NormBase) and layer.track_running_stats and layer.training
    }


def statistics_names(model: nn.Module) -> list[str]:
    """The names of the running means and variances of `norm_layers`."""
    return [f"{name}.running_{kind}".lstrip(".") for name in norm_layers(model) for kind in ("mean", "var")]


def calibration_rows(task: Task, batch_size: int) -> Tensor:
    """A fixed random sample of the training data, in whole batches."""
    count = size(task.train)
    batches = max(1, min(count, _CALIBRATION_EXAMPLES) // batch_size)
    return torch.randperm(count, generator=torch.Generator().manual_seed(0))[: batches * batch_size]


def measure_statistics(
    model: nn.Module, forward: Callable[[Tensor], object], batches: Iterable[Tensor]
) -> None:
    """Set the running statistics to their mean over `batches`, with dropout off as in evaluation."""
    momenta = {layer: layer.momentum for layer in norm_layers(model).values()}
    try:
        with evaluating(model):
            for count, inputs in enumerate(batches, start=1):
                for layer in momenta:
                    layer.train().momentum = 1 / count
                forward(inputs)
    finally:
        for layer, momentum in momenta.items():
            layer.momentum = momentum
