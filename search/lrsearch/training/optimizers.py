"""Makes a run's optimizer, built in or the task's own, and gives it each update's rate."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from lrsearch.config.optimizers import OPTIMIZERS
from lrsearch.errors import LrsearchError
from lrsearch.training.faults import described
from lrsearch.training.routing import keywords
from lrsearch.training.task import Task


def new_optimizer(
    task: Task, name: str | None, model: nn.Module, params: Mapping[str, Any]
) -> torch.optim.Optimizer:
    """The task's own if it has one, or else the built-in one of that name."""
    if task.optimizer is None:
        built_in = OPTIMIZERS[str(name)]
        make = getattr(torch.optim, built_in.torch_class)
        fast = {"foreach": True} if "foreach" in inspect.signature(make).parameters else {}
        arguments = fast | built_in.arguments(**keywords(built_in.arguments, params))
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        made: torch.optim.Optimizer = make(trained, lr=built_in.usual_rate, **arguments)
        return made

    optimizer = task.optimizer(model, **keywords(task.optimizer, params, 1))
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise LrsearchError(
            f"Task.optimizer must return one torch.optim.Optimizer; got {described(optimizer)}."
        )
    if not {each for group in optimizer.param_groups for each in group["params"]} <= set(model.parameters()):
        raise LrsearchError("Task.optimizer must optimize the parameters of the model that it is given.")
    rates = [group.get("lr") for group in optimizer.param_groups]
    if any(rate is None for rate in rates) or not 0 < highest_rate(optimizer) < math.inf:
        raise LrsearchError(f"Task.optimizer's groups each need an lr, the highest above 0; got {rates}.")
    return optimizer


def highest_rate(optimizer: torch.optim.Optimizer) -> float:
    return max(float(group["lr"]) for group in optimizer.param_groups)


class Stepper:
    """The group with the highest `lr` takes each update's rate, and the others keep their ratios to it."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self.optimizer = optimizer
        self._ratios = [float(group["lr"]) / highest_rate(optimizer) for group in optimizer.param_groups]
        closure = inspect.signature(optimizer.step).parameters.get("closure")
        self._needs_closure = closure is not None and closure.default is closure.empty  # as L-BFGS does

    def step(self, rate: float, loss_with_gradients: Callable[[], Tensor]) -> Tensor:
        """Make one update, and return the loss before it."""
        for group, ratio in zip(self.optimizer.param_groups, self._ratios, strict=True):
            group["lr"] = group["lr"].fill_(rate * ratio) if torch.is_tensor(group["lr"]) else rate * ratio
        if self._needs_closure:
            return torch.as_tensor(self.optimizer.step(loss_with_gradients))  # type: ignore[arg-type]
        loss = loss_with_gradients()
        self.optimizer.step()
        return loss
