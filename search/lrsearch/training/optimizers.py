"""Makes a run's optimizer, built in or the task's own, and gives it each update's rate."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lrsearch.config.optimizers import OPTIMIZERS
from lrsearch.config.params import signature_of
from lrsearch.errors import LrsearchError
from lrsearch.training.faults import described
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded
from lrsearch.training.routing import keywords
from lrsearch.training.sketches import pattern
from lrsearch.training.task import Task

_WATCHED = 4099
"""Weights of each tensor."""


def new_optimizer(
    task: Task, name: str | None, model: nn.Module, params: Mapping[str, Any]
) -> torch.optim.Optimizer:
    """The task's own if it has one, or else the built-in one of that name."""
    if task.optimizer is None:
        built_in = OPTIMIZERS[str(name)]
        make = getattr(torch.optim, built_in.torch_class)
        fast = {"foreach": True} if "foreach" in signature_of(make).parameters else {}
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


def check_rate_is_heeded(task: Task, params: Mapping[str, Any]) -> None:
    """Refuse an optimizer of the task's own that reads its `lr` only once, as Rprop does."""
    changes = []
    with suppress(RuntimeError):  # It has no use for made-up gradients.
        for second in (0.01, 0.02):
            model = new_model(task, 0)
            changes.append(made_up_steps(new_optimizer(task, None, model, params), model, [0.01, second]))
        if changes[0].any() and torch.equal(*changes):
            raise LrsearchError(
                "Task.optimizer ignores a change of its lr, so no schedule would have any effect."
            )


def check_rate_is_not_searched(task: Task, params: Mapping[str, Any], name: str, other: Any) -> None:
    """Refuse a parameter whose `other` value only scales every `lr` alike, which the schedule undoes."""
    model = new_model(task, 0)
    first, second = (new_optimizer(task, None, model, each) for each in (params, {**params, name: other}))
    if highest_rate(first) != highest_rate(second) and described_groups(first, model) == described_groups(
        second, model
    ):
        raise LrsearchError(
            f"params.{name} would be ignored: the schedule sets the optimizer's lr. Give its range as "
            "schedules.peak, or leave it out to have one found."
        )


def described_groups(optimizer: torch.optim.Optimizer, model: nn.Module) -> dict[str, Any]:
    """Its class, and each group's parameters, ratio and numeric settings."""
    groups, places = optimizer.param_groups, {each: place for place, each in enumerate(model.parameters())}
    keys = groups[0].keys() - {"params", "param_names", "lr", "foreach", "fused", "capturable"}
    numeric = (
        key for key in keys if all(isinstance(group.get(key), int | float | tuple) for group in groups)
    )
    return {
        "class": type(optimizer).__name__,
        "groups": [[places[each] for each in group["params"]] for group in groups],
        "ratios": [f"{float(group['lr']) / highest_rate(optimizer):.6g}" for group in groups],
        **{key: [np.asarray(group[key], float).tolist() for group in groups] for key in numeric},
    }


def made_up_steps(optimizer: torch.optim.Optimizer, model: nn.Module, rates: Sequence[float]) -> Tensor:
    """How far fixed gradients move the weights."""
    stepper, trained = Stepper(optimizer), [each for each in model.parameters() if each.requires_grad]
    before = torch.cat([each.detach().flatten()[:_WATCHED] for each in trained])
    for step, rate in enumerate(rates):
        for each in trained:
            values = (pattern(min(each.numel(), _WATCHED)) + step).to(each) * 0.3**step
            each.grad = values.repeat(math.ceil(each.numel() / _WATCHED))[: each.numel()].view(each.shape)
        with seeded(0):
            stepper.step(rate, lambda: torch.zeros(()))
    return torch.cat([each.detach().flatten()[:_WATCHED] for each in trained]) - before


def highest_rate(optimizer: torch.optim.Optimizer) -> float:
    return max(float(group["lr"]) for group in optimizer.param_groups)


class Stepper:
    """The group with the highest `lr` takes each update's rate, and the others keep their ratios to it."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self.optimizer = optimizer
        self._ratios = [float(group["lr"]) / highest_rate(optimizer) for group in optimizer.param_groups]
        closure = signature_of(optimizer.step).parameters.get("closure")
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
