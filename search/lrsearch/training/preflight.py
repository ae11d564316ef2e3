"""Tries a task on a few telling batches, so that its faults show once, before any trial is spent.

Whole updates and whole data sets need the engine itself, and are left to `Pack.rehearse`.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lrsearch.config.training import TrainingSettings
from lrsearch.errors import OWN_LOOP, LrsearchError
from lrsearch.training.arguments import takes_targets_first
from lrsearch.training.data import read, size, spread
from lrsearch.training.engines.choice import engine_name
from lrsearch.training.faults import described, users_code
from lrsearch.training.models import frozen_layers, loss_on, new_model, prepared
from lrsearch.training.optimizers import check_rate_is_heeded
from lrsearch.training.randomness import seeded
from lrsearch.training.rehearsal import SLOW_SECONDS, timed
from lrsearch.training.routing import configured
from lrsearch.training.scoring import GIVES_NAN
from lrsearch.training.staging import open_device, with_chosen_data
from lrsearch.training.task import Data, Task

_SCORED_EXAMPLES = 256
_FEW = 7
"""The rows with extreme values, and two more. Odd, so that it is hardly also the width of a layer."""
_LOSSES = ("loss", "entropy", "_error", "_deviance")


def preflight(
    task: Task, training: TrainingSettings, device: str, params: Mapping[str, Any] | None = None
) -> list[str]:
    """Raise LrsearchError, with the user's traceback, unless `task` can be trained. Returns any notes."""
    where = open_device(device)
    _check_direction(task)
    task, training = configured(task, training, params)
    engine_name(task, training, where)
    with seeded(0, where), warnings.catch_warnings():
        # torch only warns when (n, 1) outputs meet (n,) targets, and then trains on nonsense.
        warnings.filterwarnings("error", message="Using a target size")
        with users_code("reading its data"):
            task = with_chosen_data(task, training)
        with users_code("making its model"):
            model = _checked_model(task).to(where)
        notes = _note_on_modes(model) + [
            f"The {part} names the targets first, and gets its arguments in that order."
            for part in ("loss", "metric")
            if takes_targets_first(getattr(task, part))
        ]

        examples, batch_size = size(task.train), training.batch_size
        try_update = partial(_try_update, task, model, where)
        with users_code("training on a batch"):
            tried = _try_some(try_update, min(batch_size, examples))
        if examples > batch_size and 0 < (last := examples % batch_size) < tried:
            with users_code(
                f"training on an epoch's last batch, which holds {last} of the {examples} examples at "
                f"training.batch_size = {batch_size} (another batch size avoids that)"
            ):
                try_update(last)

        if task.optimizer:
            with users_code("trying its optimizer"):
                check_rate_is_heeded(task, training.values)

        for name, data in (("validation", task.validation), ("test", task.test)):
            if data is not None:
                with users_code(f"scoring its {name} data"), torch.no_grad():
                    try_outputs = partial(_try_outputs, task, model.eval(), data, batch_size, where)
                    _try_some(try_outputs, min(size(data), _SCORED_EXAMPLES))
    task.extension.check(task, training, device)
    return notes


def _note_on_modes(model: nn.Module) -> list[str]:
    frozen = frozen_layers(model)
    outermost = [name for name in frozen if name and name.rpartition(".")[0] not in frozen]
    listed = ", ".join(outermost[:4]) + (f" and {len(outermost) - 4} more" if len(outermost) > 4 else "")
    return [f"These layers were made in evaluation mode, and train in it: {listed}."] if outermost else []


def _check_direction(task: Task) -> None:
    metric, name = getattr(task.metric, "func", task.metric), task.metric_name.lower()
    library = (getattr(metric, "__module__", None) or "").partition(".")[0]
    is_loss = task.metric is task.loss or (library in ("torch", "sklearn") and name.endswith(_LOSSES))
    if is_loss and task.goal == "maximize":
        raise LrsearchError(
            f'The metric {task.metric_name} is a loss, so the Task needs direction="minimize".'
        )
    if library == "sklearn" and name.endswith("_score") and task.goal == "minimize":
        raise LrsearchError(f'A larger {task.metric_name} is better, so the Task needs direction="maximize".')


def _checked_model(task: Task) -> nn.Module:
    model, other = new_model(task, 0), new_model(task, 1)
    trained = {parameter for parameter in model.parameters() if parameter.requires_grad}
    if not trained:
        raise LrsearchError("Task.model must make a model with parameters to train; this one has none.")
    if trained & set(other.parameters()):
        raise LrsearchError(
            "Task.model must make a new model at each call, but two calls shared parameters, so each trial "
            "would go on from the last. Build the model inside the function, or return a copy.deepcopy of it."
        )
    if isinstance(task.loss, nn.Module) and any(each.requires_grad for each in task.loss.parameters()):
        raise LrsearchError(
            "Task.loss has parameters of its own, which nothing would train. Move them into the model, "
            "or freeze them with requires_grad_(False)."
        )
    return model


def _try_some(check: Callable[[int], None], count: int) -> int:
    """On `count` examples, unless a few pass and show that to be slow. Returns how many were tried."""
    if count > _FEW:
        with suppress(Exception):  # The task may need more.
            if timed(check, _FEW) * count / _FEW > SLOW_SECONDS / 4:  # There are four such checks.
                return _FEW
    check(count)
    return count


def _try_update(task: Task, model: nn.Module, device: torch.device, count: int) -> None:
    inputs, targets = read(task.train, _telling_rows(task.train, count))
    outputs = _outputs(task, model, inputs.to(device))
    if task.loss is cross_entropy and (outputs.ndim < 2 or outputs.shape[1] < 2):
        raise LrsearchError(
            f"The default loss, cross-entropy, needs one output per class; got {described(outputs)}. "
            "For one number per example, give the Task a loss, such as loss=torch.nn.functional.mse_loss."
        )
    loss = loss_on(task, device)(outputs, targets.to(device))
    if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
        raise LrsearchError(
            f"Task.loss must return the mean loss, a scalar tensor with a gradient; got {described(loss)}."
        )
    if not loss.isfinite():
        raise LrsearchError(
            f"An untrained model must have a finite loss; got {loss.item()}. Is there NaN in the data?"
        )
    _check_pairing(task, outputs.detach(), targets.to(device))
    torch.autograd.backward(loss)


def _check_pairing(task: Task, outputs: Tensor, targets: Tensor) -> None:
    """(n, 1) against (n,) broadcasts to (n, n). A loss that does so is blind to which target is whose."""
    if {outputs.shape, targets.shape} != {(len(targets),), (len(targets), 1)}:
        return
    loss, perfect = loss_on(task, outputs.device), targets.reshape(outputs.shape).to(outputs.dtype)
    others = targets.roll(1, 0)
    own, mixed, none = (float(loss(perfect, each)) for each in (targets, others, torch.zeros_like(targets)))
    if math.isclose(own, mixed, rel_tol=1e-5) and own != none and not torch.equal(targets, others):
        raise LrsearchError(
            f"The loss compares every output with every target: it got outputs {tuple(outputs.shape)} "
            f"and targets {tuple(targets.shape)}. Give them the same shape, as with targets.unsqueeze(1)."
        )


def _try_outputs(
    task: Task, model: nn.Module, data: Data, batch_size: int, device: torch.device, count: int
) -> None:
    inputs, targets = read(data, _telling_rows(data, count))
    outputs = torch.cat(
        [_outputs(task, model, batch.to(device)) for batch in torch.split(inputs, batch_size)]
    ).cpu()
    if outputs.isnan().any() or targets.isnan().any():
        raise LrsearchError(GIVES_NAN)


def _outputs(task: Task, model: nn.Module, inputs: Tensor) -> Tensor:
    outputs = model(prepared(task, inputs))
    if not isinstance(outputs, Tensor) or outputs.shape[:1] != inputs.shape[:1]:
        raise LrsearchError(
            f"The model must return one tensor with a row for each example; for a batch of {len(inputs)} "
            f"it gave {described(outputs)}. {OWN_LOOP}"
        )
    return outputs


def _telling_rows(data: Data, count: int) -> Tensor:
    """`count` rows, led by those with the extreme values: where a NaN or a label out of range would be."""
    extremes = [size(data) - 1]
    for part in data if isinstance(data, tuple) else ():
        if not part.is_complex():
            rows = part.reshape(len(part), -1)
            extremes += [
                int(rows.amax(dim=1).cpu().double().argmax()),
                int(rows.amin(dim=1).cpu().double().argmin()),
            ]
    return torch.cat([torch.tensor(extremes[::-1]), spread(data, count)])[:count]
