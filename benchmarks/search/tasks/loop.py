"""A plain PyTorch loop. It is not the product's, so that old records stay comparable."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from benchmarks.search.tasks.task import EPOCHS, Diverged, Epoch, Params, Problem, Task, Training
from lrsearch.schedules import Range, Schedule

SNAPSHOTS = 8
"""In an epoch's average of the weights."""
EXPLODED = 100
"""A run has diverged when a batch's loss is this many times the first one's, or 1's if that is more."""
SCORED_AT_ONCE = 512

type Examples = tuple[Tensor, Tensor]


class Splits[Part](NamedTuple):
    train: Part
    validation: Part
    test: Part


@dataclass(frozen=True, kw_only=True)
class Recipe:
    data: Callable[[], Splits[Examples]]
    model: Callable[[], nn.Module]
    optimizer: Callable[..., torch.optim.Optimizer]
    """From the model's parameters, and the run's as keywords."""
    loss: Callable[[Tensor, Tensor], Tensor]
    metric: Callable[[Tensor, Tensor], float | Tensor]
    direction: Literal["maximize", "minimize"]
    batch_size: int
    updates_per_epoch: int
    averages: bool = True


def as_task(
    name: str,
    recipe: Recipe,
    *,
    peak: Range,
    params: Mapping[str, Range] | None = None,
    trivial_score: float,
    held_out: bool = False,
) -> Task:
    problem = Problem(
        metric=recipe.metric.__name__,
        direction=recipe.direction,
        optimizer=getattr(recipe.optimizer, "func", recipe.optimizer).__name__,
        peak=peak,
        params=params or {},
        updates=EPOCHS * recipe.updates_per_epoch,
    )
    return Task(
        name=name,
        problem=problem,
        train=partial(train, recipe),
        trivial_score=trivial_score,
        held_out=held_out,
    )


def train(recipe: Recipe, schedule: Schedule, params: Params, seed: int, epochs: int) -> Training:
    data, updates = recipe.data(), recipe.updates_per_epoch
    inputs, targets = data.train
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = recipe.model()
        batches = _batches(len(inputs), epochs * updates, recipe.batch_size).view(epochs, updates, -1)
    optimizer, averaged = recipe.optimizer(model.parameters(), **params), deepcopy(model)
    controller, multipliers, replay = schedule.controller(), [1.0], schedule
    snapshot_after = {updates * (part + 1) // SNAPSHOTS for part in range(SNAPSHOTS)}
    limit = 0.0
    for epoch in range(epochs):
        rates = replay.rates(epochs * updates).reshape(epochs, updates)[epoch].tolist()
        losses, snapshots = [], []
        for update, (rows, rate) in enumerate(zip(batches[epoch], rates, strict=True), start=1):
            loss = recipe.loss(model(inputs[rows]), targets[rows])
            losses.append(loss.item())
            limit = limit or EXPLODED * max(1.0, losses[0])
            if not losses[-1] <= limit:
                raise Diverged
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if recipe.averages and update in snapshot_after:
                snapshots.append(parameters_to_vector(model.parameters()).detach())
        score = signal = _score(recipe, model, data.validation)
        if snapshots:
            vector_to_parameters(torch.stack(snapshots).mean(dim=0), averaged.parameters())
            signal = _score(recipe, averaged, data.validation)
        if controller and epoch + 1 < epochs:
            multipliers.append(controller.observe(score if recipe.direction == "maximize" else -score, {}))
            replay = schedule.replace(multipliers=multipliers + multipliers[-1:] * (epochs - epoch - 2))
        yield Epoch(sum(losses) / updates, score, signal, replay)
    return partial(_score, recipe, model, data.test)


def _batches(examples: int, updates: int, batch_size: int) -> Tensor:
    """The rows of every batch, end to end: shuffled passes over the data."""
    needed = updates * batch_size
    return torch.cat([torch.randperm(examples) for _ in range(math.ceil(needed / examples))])[:needed]


@torch.no_grad()
def _score(recipe: Recipe, model: nn.Module, examples: Examples) -> float:
    inputs, targets = examples
    outputs = torch.cat([model(part) for part in inputs.split(SCORED_AT_ONCE)])
    if not outputs.sum().isfinite() or not math.isfinite(score := float(recipe.metric(outputs, targets))):
        raise Diverged
    return score
