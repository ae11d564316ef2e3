"""The short range test that finds the range of peak rates, where a study gives none."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lrsearch.config.optimizers import OPTIMIZERS
from lrsearch.config.runs import derive_seed
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Range, Schedule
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
_TIE = 0.01
_MOST_TIES = 3

# Rates are counted in half decades: step k is about 10 ** (k / 2).
_LOWEST_STEP, _HIGHEST_STEP = -24, 6
# Longer runs prefer lower rates than short ones, so the range reaches further down than up.
_STEPS_BELOW, _STEPS_ABOVE = 3, 1


def find_peak_range(
    task: Task, training: TrainingSettings, device: str, seed: int, params: Mapping[str, Any] | None = None
) -> Range:
    """Two decades of peak rates, around the one that trains best in a short run.

    Each rate gets a run of its own, from the same weights on the same batches. One sweep through rising rates
    would be cheaper, but it judges each rate by what the earlier ones left behind.
    """
    where = open_device(device)
    task, training = configured(task, training, params)
    task, params = staged(task, training, where), {**training.values, **(params or {})}
    with users_code("making its optimizer"):
        own = task.optimizer and highest_rate(new_optimizer(task, None, new_model(task, seed), params))
    usual = own or OPTIMIZERS[str(training.optimizer)].usual_rate
    first = min(max(round(2 * math.log10(usual)), _LOWEST_STEP), _HIGHEST_STEP)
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
        rates = torch.tensor(shape * (0 if step is None else _rate(step))).view(-1, 1, 1)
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
        losses = _walk(loss_at, first, untrained=loss_at(None))
        if len(_ties(losses)) <= _MOST_TIES:
            break
    best = _best(losses)
    if best == _LOWEST_STEP or len(set(losses.values())) == 1:
        raise LrsearchError(
            f'Nothing learnt: peak = "auto" found no rate from {_rate(min(losses)):g} to '
            f"{_rate(max(losses)):g} at which the loss falls and the outputs depend on the inputs. Look for "
            "dead ReLUs, a loss that ignores the model, or inputs and targets far from a size of 1."
        )
    return Range(_rate(best - _STEPS_BELOW), _rate(best + _STEPS_ABOVE), log=True)


def _walk(loss_at: Callable[[int], float], first: int, untrained: float) -> dict[int, float]:
    """Climb until a rate diverges or two in a row do worse, then descend until rates are plainly too low.

    A worse loss below the best is no proof of that. Between the rates that all but kill a net and those
    that train it, there are some that only shake it.
    """
    losses = {first: loss_at(first)}
    while (top := max(losses)) < min(_best(losses) + 2, _HIGHEST_STEP) and math.isfinite(losses[top]):
        losses[top + 1] = loss_at(top + 1)

    def is_too_low(step: int) -> bool:
        """Whether it makes less than half of the best rate's progress."""
        halfway, lowest = (untrained + min(losses.values())) / 2, min(losses.values())
        return step < _best(losses) and lowest < halfway <= losses[step] <= untrained + _TIE * abs(untrained)

    while (bottom := min(losses)) > _LOWEST_STEP and not (is_too_low(bottom) and is_too_low(bottom + 1)):
        losses[bottom - 1] = loss_at(bottom - 1)
    return losses


def _ties(losses: dict[int, float]) -> list[int]:
    lowest = min(losses.values())
    return [step for step, loss in losses.items() if loss - lowest <= _TIE * abs(lowest)]


def _best(losses: dict[int, float]) -> int:
    """The highest step that ties for the lowest loss, or the lowest step if all diverged."""
    return max(_ties(losses), default=min(losses))


def _batches(examples: int, batch_size: int, count: int) -> list[Tensor]:
    batches: list[Tensor] = []
    while len(batches) < count:
        batches += torch.split(torch.randperm(examples)[: count * batch_size], batch_size)
    return batches[:count]


def _rate(step: int) -> float:
    """1, 3, 10, 30 and so on."""
    return float(f"{3 if step % 2 else 1}e{step // 2}")
