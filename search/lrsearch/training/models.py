"""What the loop and the torch-based engines do with a task's model."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from lrsearch.config.runs import derive_seed
from lrsearch.errors import LrsearchError
from lrsearch.training.data import read, spread
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.task import Task

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]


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
