"""The short range test that finds the range of peak rates, where a study gives none."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lrsearch.config.optimizers import DEFAULT_OPTIMIZER, OPTIMIZERS
from lrsearch.config.runs import derive_seed
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Range, Schedule
from lrsearch.training import rate_walk
from lrsearch.training.data import read, size, spread
from lrsearch.training.divergence import LossLimit
from lrsearch.training.engines.choice import choose_engine
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model
from lrsearch.training.optimizers import highest_rate, new_optimizer
from lrsearch.training.randomness import seeded
from lrsearch.training.routing import configured
from lrsearch.training.scoring import are_alike
from lrsearch.training.staging import open_device, staged
from lrsearch.training.task import Task

# The longer runs are for when the short ones cannot tell rates apart, as on a sigmoid net's first plateau.
_UPDATES = (80, 400)
_FEWEST_UPDATES = 16
_MOST_TIES = 3


def find_peak_range(
    task: Task, training: TrainingSettings, device: str, seed: int, params: Mapping[str, Any] | None = None
) -> Range:
    """Two decades of peak rates, around the one that trains best in a short run.

    Each rate gets a run of its own, from the same weights on the same batches. One sweep through rising rates
    would be cheaper, but it judges each rate by what the earlier ones left behind.
    """
    where, usual = open_device(device), usual_rate(task, training, seed, params)
    task, training = configured(task, training, params)
    task, params = staged(task, training, where), {**training.values, **(params or {})}
    engine = choose_engine(task, training, where, most_runs=1).engine
    limit = LossLimit(task, training.batch_size, where)

    whole_run = max(_FEWEST_UPDATES, training.epochs * math.ceil(size(task.train) / training.batch_size))
    with seeded(0), users_code("reading its training data"):
        sample = read(task.train, spread(task.train, 64))

    def final_loss(updates: int, step: int | None) -> float:
        """The mean loss over the last quarter of a run, or infinity if it diverged or died.

        With no `step`, the rate is 0. A dead net's loss is finite, and the same at every rate that kills it.
        """
        engine.start(0, new_model(task, seed), params)
        shape = Schedule("linear", peak=1, warmup=0.2).rates(updates)
        rates = torch.tensor(shape * (0 if step is None else rate_walk.rate(step))).view(-1, 1, 1)
        with seeded(derive_seed("range test", seed), where), users_code("finding its range of rates"):
            batches = _batches(size(task.train), training.batch_size, updates)
            judged = slice(-updates // 4, None)
            pairs = list(zip(batches, rates, strict=True))[judged if step is None else slice(None)]
            sums = [engine.advance(rows[None], rate) for rows, rate in pairs]
            dead = are_alike(engine.predict(sample, engine.weights())[0]) and not any(map(are_alike, sample))
        loss = float(torch.cat(sums[judged]).sum()) / sum(map(len, batches[judged]))
        sound = math.isfinite(loss) and (step is None or (not dead and limit.allows(torch.tensor(loss))))
        return loss if sound else math.inf

    for updates in sorted({min(updates, whole_run) for updates in _UPDATES}):
        loss_at = partial(final_loss, updates)
        losses = rate_walk.walk(loss_at, usual, untrained=loss_at(None))
        if len(rate_walk.ties(losses)) <= _MOST_TIES:
            break
    if not (found := rate_walk.range_of(losses)):
        raise LrsearchError(
            f'Nothing learnt: peak = "auto" found no rate from {rate_walk.span(losses)} at which the loss '
            "falls and the outputs depend on the inputs. Look for dead ReLUs, a loss that ignores the model, "
            "or inputs and targets far from a size of 1."
        )
    return found


def usual_rate(task: Task, training: TrainingSettings, seed: int, params: Mapping[str, Any] | None) -> float:
    """That of the task's own optimizer, or else what people give the built-in one."""
    if not task.optimizer:
        return OPTIMIZERS[training.optimizer or DEFAULT_OPTIMIZER].usual_rate
    task, training = configured(task, training, params)
    with users_code("making its optimizer"):
        return highest_rate(
            new_optimizer(task, None, new_model(task, seed), {**training.values, **(params or {})})
        )


def _batches(examples: int, batch_size: int, count: int) -> list[Tensor]:
    batches: list[Tensor] = []
    while len(batches) < count:
        batches += torch.split(torch.randperm(examples)[: count * batch_size], batch_size)
    return batches[:count]
