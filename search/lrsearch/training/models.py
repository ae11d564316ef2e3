"""What the loop and the torch-based engines do with a task's model."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import deepcopy
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.parameter import is_lazy

from lrsearch.config.runs import derive_seed
from lrsearch.errors import LrsearchError
from lrsearch.training.data import read, size, spread
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.task import Task

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]

_CALIBRATION_EXAMPLES = 2048


def new_model(task: Task, seed: int) -> nn.Module:
    """The model that a run with this seed starts from, on the CPU."""
    with seeded(derive_seed("model", seed)):
        model = task.model()
        if not isinstance(model, nn.Module):
            raise LrsearchError(f"Task.model must return a torch.nn.Module; got {type(model).__name__}.")
        model.cpu()
        if any(map(is_lazy, [*model.parameters(), *model.buffers()])):
            with torch.no_grad():
                model.eval()(prepared(task, read(task.train, spread(task.train, 2))[0].cpu()))
    return model.train()


def prepared(task: Task, inputs: Tensor) -> Tensor:
    """A batch of stored inputs as the model takes them."""
    return inputs if task.prepare is None else task.prepare(inputs)


def untrained_outputs(task: Task, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """A new model's outputs for `count` training examples, and their targets."""
    with seeded(0, device), torch.no_grad():
        inputs, targets = (part.to(device) for part in read(task.train, spread(task.train, count)))
        return new_model(task, 0).to(device).eval()(prepared(task, inputs)), targets


def loss_on(task: Task, device: torch.device) -> Loss:
    """The task's loss, with any tensors of its own (class weights, say) on `device`."""
    return deepcopy(task.loss).to(device) if isinstance(task.loss, nn.Module) else task.loss


def diverging_loss_on(task: Task, device: torch.device) -> Loss:
    """The task's loss, such that outputs of NaN give NaN.

    Binary cross-entropy refuses them instead, and on a GPU that ends the process, with every run in it.
    """
    loss = loss_on(task, device)
    outputs, targets = untrained_outputs(task, 2, device)
    with suppress(RuntimeError, ValueError):
        loss_on(task, CPU)(torch.full_like(outputs, torch.nan, device=CPU), targets.cpu())
        return loss

    def guarded(outputs: Tensor, targets: Tensor) -> Tensor:
        lost = outputs.isnan()
        return loss(outputs.masked_fill(lost, 0.5), targets).masked_fill(lost.any(), torch.nan)

    return guarded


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
    model.eval()
    try:
        for count, inputs in enumerate(batches, start=1):
            for layer in momenta:
                layer.train().momentum = 1 / count
            forward(inputs)
    finally:
        for layer, momentum in momenta.items():
            layer.momentum = momentum
        model.train()
