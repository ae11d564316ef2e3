"""Hands each of a run's parameters to those of the task's functions that have an argument of its name."""

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from torch import nn

from lrsearch.config.optimizers import BATCH_SIZE
from lrsearch.config.params import argument_names, signature_of
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.training.task import Task

# Each function, and the number of arguments that it gets in any case.
_RECEIVERS = {"model": 0, "loss": 2, "optimizer": 1}
# Nobody searches these, and a model may well have a `reduction` or a `weight` of its own.
_NOT_FOR_TORCHS_LOSSES = ("weight", "size_average", "reduce", "reduction")


def check_params(task: Task, training: TrainingSettings, names: Collection[str]) -> None:
    """Refuse a parameter that nothing takes, and a function that needs one which nothing gives."""
    taken = [name for part in _RECEIVERS for name in _takes(task, part)]
    for name in names:
        if name not in taken:
            raise LrsearchError(
                f"params.{name} would be ignored: none of the task's model, loss and optimizer has an "
                f"argument of that name (**kwargs does not count). "
                f"{unknown_name('argument', name, dict.fromkeys(taken))}"
            )
    for part in _RECEIVERS:
        given = {*names, *(training.spaces if part == "optimizer" else ())}
        for name in _takes(task, part):
            argument = signature_of(_function(task, part)).parameters[name]
            if name not in given and argument.default is argument.empty:
                cure = "Give it under [params]"
                if name in training.spaces:
                    cure = (
                        f"Rename that argument and give it under [params]: training.{name} does not reach it"
                    )
                raise LrsearchError(f"The task's {part} needs {name}. {cure}.")


def configured(
    task: Task, training: TrainingSettings, params: Mapping[str, Any] | None = None
) -> tuple[Task, TrainingSettings]:
    """The task and the settings of one run, with nothing left open."""
    training = training.for_optimizer(task.optimizer).at(params or {})
    own = {name: value for name, value in (params or {}).items() if name not in training.spaces}
    for part in _RECEIVERS:
        if values := {name: own[name] for name in _takes(task, part) if name in own}:
            bound = _bound(getattr(task, part), values)
            task = (
                task.with_model_params(bound, values) if part == "model" else replace(task, **{part: bound})
            )
    return task, training


def pack_params(task: Task, training: TrainingSettings) -> set[str]:
    """The names of the parameters in which runs must agree, to share a pack."""
    return {*_takes(task, "model"), *_takes(task, "loss")} - training.spaces.keys() | {BATCH_SIZE}


def only_for_the_optimizer(task: Task) -> set[str]:
    return set(_takes(task, "optimizer")) - {*_takes(task, "model"), *_takes(task, "loss")}


def keywords(function: Callable[..., object], values: Mapping[str, Any], given: int = 0) -> dict[str, Any]:
    """Those of `values` that `function` takes."""
    return {name: deepcopy(values[name]) for name in argument_names(function, given) if name in values}


def _takes(task: Task, part: str) -> list[str]:
    function = _function(task, part)
    names = argument_names(function, _RECEIVERS[part]) if function else []
    is_torchs = getattr(getattr(function, "func", function), "__module__", None) == nn.functional.__name__
    return [name for name in names if not (is_torchs and name in _NOT_FOR_TORCHS_LOSSES)]


def _function(task: Task, part: str) -> Any:
    function = getattr(task, part)
    return function.forward if isinstance(function, nn.Module) else function


def _bound(function: Any, values: dict[str, Any]) -> Any:
    if not isinstance(function, nn.Module):
        return _WithKeywords(function, **values)
    module = deepcopy(function)  # Still a module, so that its tensors move to the device.
    module.forward = partial(module.forward, **values)
    return module


class _WithKeywords(partial[Any]):
    def __call__(self, /, *arguments: Any, **more: Any) -> Any:
        # A copy each time, or a model that appends to its list of widths would change every later run.
        lists = {name: deepcopy(value) for name, value in self.keywords.items() if isinstance(value, list)}
        return super().__call__(*arguments, **lists | more)
