"""What a task does on fixed inputs and seeds, to tell it from another whatever its source looks like."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lrsearch.records.fingerprints import Fingerprint, Measurement
from lrsearch.training.arguments import outputs_first
from lrsearch.training.data import read, size, spread
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, new_model, prepared
from lrsearch.training.optimizers import Stepper, highest_rate, new_optimizer
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.sketches import digest, measured, noise_between, pattern, sketch
from lrsearch.training.task import Data, Task

Measures = Iterator[tuple[str, str | Measurement]]

_EXAMPLES = 256
_MOST_VALUES = 2**21
_MOST_BYTES = 2**30
_WEIGHTS_OF_A_TENSOR = 2**16
_LARGE_MODEL = 10**7
_ROUNDING = 1e-4
_ROUNDING_IN_A_MODEL = {"cpu": 5e-4}
_ROUNDING_ON_A_GPU = 1e-2
_STEP = 0.02
"""The length of the one update, as a share of that of the weights."""


def fingerprint(
    task: Task,
    device: torch.device = CPU,
    variants: Mapping[str, tuple[Task, Mapping[str, Any]]] | None = None,
) -> Fingerprint:
    """Each part's measures. A change in one part may show in later ones too, but never in earlier ones.

    `variants` are the task as some sets of parameters make it, each under a name and with that set. What
    cannot be measured, such as a metric that refuses made-up outputs, is left out.
    """
    with users_code("reading its data"):
        parts = {"data": dict(_data(task)), "augmentation or preparation": dict(_inputs(task, draws()))}
    for label, (variant, params) in (variants or {"": (task, {})}).items():
        for part, name, measure in _behaviour(variant, params, device):
            parts.setdefault(part, {})[f"{name} {label}"] = measure
    return parts


def draws() -> str:
    """What depends on random numbers is named after them, so that another machine's are no other task."""
    with seeded(0):
        return digest(nn.functional.dropout(torch.ones(64)), torch.randint(9, (64,)), torch.randn(64) > 0)


def _behaviour(
    task: Task, params: Mapping[str, Any], device: torch.device
) -> list[tuple[str, str, str | Measurement]]:
    with users_code("making its model"):
        model = new_model(task, 0)
    found: list[tuple[str, str, str | Measurement]] = [
        ("layers", "shapes", digest([(*p.shape, p.dtype, p.requires_grad) for p in model.parameters()])),
        ("initial weights", draws(), measure_tensors(model.parameters())),
    ]
    large = sum(parameter.numel() for parameter in model.parameters()) > _LARGE_MODEL
    # The CPU gives what any worker can compare with, but it is slow, and a model may insist on its GPU.
    for where in dict.fromkeys([device] if large else [CPU, device]):
        with suppress(Exception):
            first, second = (_updated(task, nudge, 2 if large else 8, where) for nudge in (False, True))
            tolerance = _ROUNDING_IN_A_MODEL.get(where.type, _ROUNDING_ON_A_GPU)
            found.append(
                ("model", f"{where.type} {draws()}", measured(first.asinh(), tolerance, second.asinh()))
            )
            for part, function in (("loss", loss_on(task, CPU)), ("metric", outputs_first(task.metric))):
                found += [(part, *measure) for measure in _values(task, function, first[0])]
            break
    with suppress(Exception):
        for measure in _optimizer(task, model, params, steps=0 if large else 3) if task.optimizer else ():
            found.append(("optimizer", *measure))
    with suppress(Exception):
        found += task.extension.measures(task, device)
    return found


def _optimizer(task: Task, model: nn.Module, params: Mapping[str, Any], steps: int) -> Measures:
    """Its groups and their settings, and where it takes made-up gradients. The rate is the schedule's."""
    optimizer = new_optimizer(task, None, model, params)
    groups, places = optimizer.param_groups, {each: place for place, each in enumerate(model.parameters())}
    yield "groups", digest([[places[each] for each in group["params"]] for group in groups])
    yield "ratios", digest([f"{float(group['lr']) / highest_rate(optimizer):.6g}" for group in groups])
    # One by one, as torch adds settings from version to version.
    for key in groups[0].keys() - {"params", "param_names", "lr", "foreach", "fused", "capturable"}:
        if all(isinstance(group.get(key), int | float | tuple) for group in groups):
            yield key, digest([np.asarray(group[key], float).tolist() for group in groups])
    if steps:
        stepper, trained = Stepper(optimizer), [each for each in places if each.requires_grad]
        before = torch.cat([each.detach().flatten() for each in trained])
        for step in range(steps):
            for each in trained:
                each.grad = (pattern(*each.shape) + step).to(each) * 0.3**step
            with seeded(0):
                stepper.step(0.1, lambda: torch.zeros(()))
        # Some optimizers work in half precision.
        yield (
            f"steps {draws()}",
            measured(torch.cat([each.detach().flatten() for each in trained]) - before, 0.01),
        )


def _data(task: Task) -> Measures:
    sets = {"train": task.train, "validation": task.validation, "test": task.test}
    yield "sizes", digest([data and size(data) for data in sets.values()])
    for name, data in sets.items():
        if isinstance(data, tuple):
            count = _MOST_BYTES * size(data) // max(1, data[0].nbytes)
            inputs = data[0] if count >= size(data) else read(data, spread(data, count + 1))[0]
            for label, values in ((f"{name} inputs", inputs), (f"{name} targets", data[1])):
                exact = not (values.is_floating_point() or values.is_complex())
                yield label, digest(values) if exact else measured(values, _ROUNDING)
                yield f"{label}, form", digest(values.shape, values.dtype)


def _inputs(task: Task, draws: str) -> Measures:
    """A sample as the model gets it. The second read shows what no seed controls."""
    for name, data in (("train", task.train), ("validation", task.validation), ("test", task.test)):
        if data is None:
            continue
        reads = []
        for _ in range(2):
            with seeded(0):
                inputs, targets = read(data, _sample(data, _EXAMPLES))
                reads.append((prepared(task, inputs), targets))
        for label, first, second in zip((f"{name} inputs", f"{name} targets"), *reads, strict=True):
            yield f"{label} {draws}", measured(first, _ROUNDING, second)
            yield f"{label}, noise", noise_between(first, second)


def _sample(data: Data, most: int, values: int = 1) -> Tensor:
    """Up to `most` rows: fewer if the inputs are large, or `values` are made for each."""
    with seeded(0):
        each = max(values, read(data, spread(data, 1))[0].numel())
    return spread(data, max(2, min(most, _MOST_VALUES // each)))


def measure_tensors(tensors: Iterable[Tensor]) -> Measurement:
    """Every tensor counts alike, so that a bias is not lost beside a large matrix."""
    sketches = [sketch(p.flatten()[:_WEIGHTS_OF_A_TENSOR]) for p in tensors]
    scaled = [torch.cat([each[:1].log(), each[1:] / each[0]]) for each in sketches if each[0] > 1e-20]
    total = sum(scaled, torch.zeros_like(sketches[0])) if sketches else torch.zeros(1)
    return Measurement(values=total.tolist(), within=_ROUNDING * math.sqrt(len(sketches)))


def _updated(task: Task, nudge: bool, count: int, device: torch.device) -> Tensor:
    """A few examples' outputs in training, and in evaluation after an update.

    `nudge` moves the weights by a rounding error, to show how much the model makes of one.
    """
    model = new_model(task, 0).to(device)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    with seeded(0, device):
        inputs = prepared(task, read(task.validation, spread(task.validation, count))[0].to(device))
        for parameter in trained if nudge else ():
            parameter.detach().mul_(1 + 4 * max(torch.finfo(parameter.dtype).eps, 1e-7))
        before = model(inputs.clone())
        # Not the task's loss, whose changes would then be blamed on the model.
        before.backward(pattern(*before.shape).to(before))
        with torch.no_grad():
            moving = {
                parameter: parameter.grad.to_dense() for parameter in trained if parameter.grad is not None
            }
            weight, slope = (float(nn.utils.get_total_norm(each)) for each in (moving, moving.values()))
            for parameter, gradient in moving.items() if slope > 0 else ():
                parameter.sub_(gradient, alpha=_STEP * max(weight, 1) / slope)
            return torch.cat([before, model.eval()(inputs)]).cpu()


def _values(task: Task, function: Callable[[Tensor, Tensor], float | Tensor], output: Tensor) -> Measures:
    """What a loss or a metric makes of made-up outputs, each shaped as `output`, unless that is random."""
    data = task.validation
    with seeded(0):
        samples = [read(data, _sample(data, _EXAMPLES, output.numel()))[1].cpu()]
    if isinstance(data, tuple) and size(data) * output.numel() <= _MOST_VALUES:
        samples.append(data[1].cpu())  # It may need a rare class.
    for targets in samples:
        logits = 2 * pattern(len(targets), *output.shape).to(output.dtype)
        for kind, outputs in (("logits", logits), ("shares", logits.sigmoid())):
            values = set()
            with suppress(Exception), torch.no_grad(), warnings.catch_warnings(action="ignore"):
                for seed in (0, 1):
                    with seeded(seed):
                        values.add(float(function(outputs.clone(), targets.clone())))
                if len(values) == 1 and math.isfinite(value := values.pop()):
                    # Not 0: terms of about 1 may have cancelled.
                    within = _ROUNDING * abs(value) + 1e-7 * (abs(value) < 1e-6)
                    yield f"{len(targets)} {kind}", Measurement(values=[value], within=within)
