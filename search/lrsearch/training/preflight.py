"""Tries a task on a few batches, so that its faults show once, before any trial is spent."""

import warnings
from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lrsearch.config.settings import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.boosting import boosted, picture
from lrsearch.training.data import read, size, spread
from lrsearch.training.engines.choice import engine_name
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, new_model, prepared
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.staging import open_device, with_chosen_data
from lrsearch.training.task import Data, Multiscale, Task

_SCORED_EXAMPLES = 256


def preflight(task: Task, training: TrainingSettings, device: str) -> None:
    """Raise LrsearchError, with the user's traceback if there is one, unless `task` can be trained."""
    where = open_device(device)
    engine_name(task, training, where)
    _check_direction(task)
    with seeded(0, where), warnings.catch_warnings():
        # torch only warns when (n, 1) outputs meet (n,) targets, and then trains on nonsense.
        warnings.filterwarnings("error", message="Using a target size")
        with users_code("reading its data"):
            task = with_chosen_data(task, training)
        with users_code("making its model"):
            model = _checked_model(task).to(where)

        examples, batch_size = size(task.train), training.batch_size
        with users_code("training on a batch"):
            _try_update(task, model, min(batch_size, examples), where)
        if examples > batch_size and (last := examples % batch_size):
            with users_code(
                f"training on an epoch's last batch, which holds {last} of the {examples} examples at "
                f"training.batch_size = {batch_size} (another batch size avoids that)"
            ):
                _try_update(task, model, last, where)

        for name, data in (("validation", task.validation), ("test", task.test)):
            if data is not None:
                with users_code(f"scoring its {name} data"), torch.no_grad():
                    _try_metric(task, model.eval(), data, batch_size, where)
    if task.multiscale:
        _check_grids(task, task.multiscale, training, device)


def _check_grids(task: Task, multiscale: Multiscale, training: TrainingSettings, device: str) -> None:
    for grid in multiscale.grids[:-1]:
        try:
            preflight(task.on_grid(grid), training.model_copy(update={"data": "split"}), device)
        except LrsearchError as error:
            raise LrsearchError(f"On grid {grid}: {error}") from None
    for coarse, fine in combinations(multiscale.grids, 2):
        model = new_model(task.on_grid(coarse), 0)
        moments = {
            name: dict.fromkeys(("exp_avg", "exp_avg_sq"), torch.zeros_like(parameter))
            for name, parameter in model.named_parameters()
        }
        model, _ = boosted(task, model, moments, fine)
        if multiscale.units:
            with users_code("showing its hidden units"):
                picture(multiscale.units(model), "")
    try:
        with seeded(0), users_code("counting examples"), torch.no_grad():
            counting = task.counting_recognised(multiscale)
            _try_metric(counting, new_model(task, 0).eval(), task.train, training.batch_size, CPU)
    except LrsearchError as error:
        raise LrsearchError(f"Multiscale.recognised, which works as a metric does, failed. {error}") from None


def _check_direction(task: Task) -> None:
    from_torch = getattr(task.metric, "__module__", "") in ("torch.nn.functional", "torch.nn.modules.loss")
    is_loss = task.metric is task.loss or (
        from_torch and task.metric_name.lower().endswith(("loss", "entropy"))
    )
    if is_loss and task.goal == "maximize":
        raise LrsearchError(
            f'The metric {task.metric_name} is a loss, so the Task needs direction="minimize".'
        )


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
    return model


def _try_update(task: Task, model: nn.Module, count: int, device: torch.device) -> None:
    inputs, targets = read(task.train, _telling_rows(task.train, count))
    outputs = _outputs(task, model, inputs.to(device))
    if task.loss is cross_entropy and (outputs.ndim < 2 or outputs.shape[1] < 2):
        raise LrsearchError(
            f"The default loss, cross-entropy, needs one output per class; got {_kind(outputs)}. "
            "For one number per example, give the Task a loss, such as loss=torch.nn.functional.mse_loss."
        )
    loss = loss_on(task, device)(outputs, targets.to(device))
    if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
        raise LrsearchError(
            f"Task.loss must return the mean loss, a scalar tensor with a gradient; got {_kind(loss)}."
        )
    if not loss.isfinite():
        raise LrsearchError(
            f"An untrained model must have a finite loss; got {loss.item()}. Is there NaN in the data?"
        )
    torch.autograd.backward(loss)


def _try_metric(task: Task, model: nn.Module, data: Data, batch_size: int, device: torch.device) -> None:
    inputs, targets = read(data, _telling_rows(data, min(size(data), _SCORED_EXAMPLES)))
    outputs = torch.cat(
        [_outputs(task, model, batch.to(device)) for batch in torch.split(inputs, batch_size)]
    ).cpu()
    if outputs.isnan().any() or targets.isnan().any():
        raise LrsearchError(
            "The data that scores a task must not give NaN, but its outputs or targets hold one."
        )
    if isinstance(data, tuple):  # a metric may need to see every class
        outputs, targets = outputs[torch.arange(size(data)) % len(outputs)], data[1]
    score = task.metric(outputs, targets.cpu())
    try:
        float(score)
    except (TypeError, ValueError, RuntimeError):
        raise LrsearchError(f"Task.metric must return one number; got {_kind(score)}.") from None


def _outputs(task: Task, model: nn.Module, inputs: Tensor) -> Tensor:
    outputs = model(prepared(task, inputs))
    if not isinstance(outputs, Tensor) or outputs.shape[:1] != inputs.shape[:1]:
        raise LrsearchError(
            f"The model must return one tensor with a row for each example; for a batch of {len(inputs)} "
            f"it gave {_kind(outputs)}."
        )
    return outputs


def _telling_rows(data: Data, count: int) -> Tensor:
    """`count` rows, led by those with the extreme values: where a NaN or a label out of range would be."""
    extremes = [size(data) - 1]
    for part in data if isinstance(data, tuple) else ():
        if not part.is_complex():
            rows = part.reshape(len(part), -1)
            extremes += [int(rows.amax(dim=1).double().argmax()), int(rows.amin(dim=1).double().argmin())]
    return torch.cat([torch.tensor(extremes[::-1]), spread(data, count)])[:count]


def _kind(value: object) -> str:
    if isinstance(value, Tensor):
        return f"a tensor of shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"
