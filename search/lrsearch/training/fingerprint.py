"""What a task does on fixed inputs and seeds, to tell it from another whatever its source looks like."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from lrsearch.records.fingerprints import Fingerprint, Measurement
from lrsearch.training.arguments import outputs_first
from lrsearch.training.data import read, size, spread
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, new_model, prepared
from lrsearch.training.optimizers import described_groups, made_up_steps, new_optimizer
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
_ROUNDING_IN_A_GRADIENT = 1e-2
"""Rounding can tip a ReLU."""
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
        parts = {"data": dict(_data(task)), "augmentation or preparation": dict(_inputs(task, device))}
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
            (first, slopes), (second, again) = (
                _updated(task, nudge, 2 if large else 8, where) for nudge in (False, True)
            )
            tolerance, name = (
                _ROUNDING_IN_A_MODEL.get(where.type, _ROUNDING_ON_A_GPU),
                f"{where.type} {draws()}",
            )
            found.append(("model", f"outputs {name}", measured(first.asinh(), tolerance, second.asinh())))
            found.append(("model", f"gradients {name}", measured(slopes, _ROUNDING_IN_A_GRADIENT, again)))
            for part, function in (("loss", loss_on(task, CPU)), ("metric", outputs_first(task.metric))):
                found += [(part, *measure) for measure in _values(task, function, first[0], part == "loss")]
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
    # One by one, as torch adds settings from version to version.
    yield from ((key, digest(value)) for key, value in described_groups(optimizer, model).items())
    if steps:  # Loosely, as some optimizers work in half precision.
        yield f"steps {draws()}", measured(made_up_steps(optimizer, model, [0.1] * steps), 0.01)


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


def _inputs(task: Task, device: torch.device) -> Measures:
    """A sample as the model gets it. The second read shows what no seed controls."""
    for name, data in (("train", task.train), ("validation", task.validation), ("test", task.test)):
        if data is None:
            continue
        reads, where = [], "cpu"
        for _ in range(2):
            with seeded(0):
                inputs, targets = read(data, _sample(data, _EXAMPLES))
                try:  # On the CPU, whose random numbers every worker has.
                    inputs = prepared(task, inputs.cpu())
                except RuntimeError:
                    with seeded(0, device):
                        inputs, where = prepared(task, inputs.to(device)), device.type
                reads.append((inputs.cpu(), targets.cpu()))
        for label, first, second in zip(
            (f"{name} inputs on {where}", f"{name} targets"), *reads, strict=True
        ):
            yield f"{label} {draws()}", measured(first, _ROUNDING, second)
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


def _updated(task: Task, nudge: bool, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """A few examples' outputs, in training and in evaluation after an update, and that update's gradients.

    `nudge` moves the weights by a rounding error, to show how much the model makes of one.
    """
    model = new_model(task, 0).to(device)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    with seeded(0, device):
        inputs = prepared(task, read(task.validation, spread(task.validation, count))[0].to(device))
        for parameter in trained if nudge else ():
            parameter.detach().mul_(1 + 4 * max(torch.finfo(parameter.dtype).eps, 1e-7))
        before = model(inputs.clone())
        # Not the task's loss, whose changes would then be blamed on the model. Nor `backward(pattern)`, for
        # which torch imports SymPy.
        torch.autograd.backward((before * pattern(*before.shape).to(before)).real.sum())
        with torch.no_grad():
            moving = {
                parameter: parameter.grad.to_dense() for parameter in trained if parameter.grad is not None
            }
            weight, slope = (float(nn.utils.get_total_norm(each)) for each in (moving, moving.values()))
            for parameter, gradient in moving.items() if slope > 0 else ():
                parameter.sub_(gradient, alpha=_STEP * max(weight, 1) / slope)
            slopes = [gradient.flatten()[:_WEIGHTS_OF_A_TENSOR].cpu() for gradient in moving.values()]
            return torch.cat([before, model.eval()(inputs)]).cpu(), torch.cat(slopes)


def _values(task: Task, function: Callable[..., Any], output: Tensor, with_gradient: bool) -> Measures:
    """What a loss or a metric makes of made-up outputs, each shaped as `output`."""
    data = task.validation
    samples = [_sample(data, _EXAMPLES, output.numel())]
    if isinstance(data, tuple) and len(samples[0]) < size(data) <= _MOST_VALUES // output.numel():
        samples.append(torch.arange(size(data)))  # It may need a rare class.
    for rows in samples:
        targets = {}
        for attempt, seed in enumerate((0, 0, 1)):
            with seeded(seed):
                targets[attempt, seed] = read(data, rows)[1].cpu()
        for kind in _made_up(targets[0, 0], output):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                first, again, reseeded = (
                    _applied(function, _made_up(each, output)[kind], each, seed, with_gradient)
                    for (_, seed), each in targets.items()
                )
                # What no seed controls is no evidence.
                if first.isfinite().all() and torch.equal(first, again):
                    name = f"{len(rows)} {kind} {'' if torch.equal(first, reseeded) else draws()}"
                    value = float(first[0])
                    # Not 0: terms of about 1 may have cancelled.
                    yield (
                        name,
                        Measurement(
                            values=[value], within=_ROUNDING * abs(value) + 1e-7 * (abs(value) < 1e-6)
                        ),
                    )
                    if with_gradient:
                        yield f"{name} gradient", measured(first[1:], 10 * _ROUNDING)


def _made_up(targets: Tensor, output: Tensor) -> dict[str, Tensor]:
    noise = pattern(len(targets), *output.shape).to(output.dtype)
    made = {"logits": 2 * noise, "shares": (2 * noise).sigmoid()}
    if targets.is_floating_point() and targets.numel() == noise.numel():
        # Errors of every size, for a function that only tells near misses apart.
        sizes = torch.logspace(-3, 0, len(targets)).view(-1, *[1] * output.ndim).to(noise)
        made["near"] = targets.view(noise.shape).to(noise) + noise * sizes * targets.to(noise).std()
    return made


def _applied(
    function: Callable[..., Any], outputs: Tensor, targets: Tensor, seed: int, with_gradient: bool
) -> Tensor:
    """The value, and after it any gradient."""
    with seeded(seed), torch.set_grad_enabled(with_gradient):
        value = function(outputs.requires_grad_(with_gradient).clone(), targets.clone())
        slopes = (
            torch.autograd.grad(value, outputs)[0].flatten().double() if with_gradient else torch.zeros(0)
        )
    return torch.cat(
        [torch.tensor([float(value.detach() if with_gradient else value)], dtype=torch.float64), slopes]
    )
