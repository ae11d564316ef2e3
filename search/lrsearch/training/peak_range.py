"""The short range test behind `peak = "auto"`."""

import math

import torch

from lrsearch.config.settings import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Range, Schedule
from lrsearch.training.data import size
from lrsearch.training.engines.choice import choose_engine
from lrsearch.training.models import new_model
from lrsearch.training.randomness import derive_seed, seeded
from lrsearch.training.staging import loss_limit, open_device, staged
from lrsearch.training.task import Task

_UPDATES = 80
_JUDGED = 20

# Rates are counted in half decades: step k is 10 ** (k / 2).
_FIRST_STEP = {"sgd": -4, "adamw": -6}
_LOWEST_STEP, _HIGHEST_STEP = -24, 6
# Longer runs prefer lower rates than short ones, so the range reaches further down than up.
_STEPS_BELOW, _STEPS_ABOVE = 3, 1


def find_peak_range(
    task: Task, training: TrainingSettings, device: str, momentum: float, weight_decay: float, seed: int
) -> Range:
    """Two decades of peak rates, around the one that trains best in a short run.

    Each rate gets a run of its own, from the same weights on the same batches. One sweep through rising rates
    would be cheaper, but it judges each rate by what the earlier ones left behind.
    """
    where = open_device(device)
    task = staged(task, training, where)
    engine = choose_engine(task, training, where, most_runs=1).engine
    examples = size(task.train)
    batch_size = training.batch_size
    limit = loss_limit(task, batch_size, where)
    shape = torch.tensor(Schedule("linear", peak=1.0, warmup=0.2).rates(_UPDATES)).unsqueeze(0)

    shuffler = torch.Generator().manual_seed(derive_seed("range test", seed))
    batches: list[torch.Tensor] = []
    while len(batches) < _UPDATES:
        batches += torch.split(torch.randperm(examples, generator=shuffler), batch_size)[
            : _UPDATES - len(batches)
        ]

    def final_loss(step: int) -> float:
        engine.start(0, new_model(task, seed), momentum, weight_decay)
        rates = torch.split(shape * _rate(step), 1, dim=1)
        with seeded(derive_seed("range test", seed), where):
            sums = [
                engine.advance(rows.unsqueeze(0), rate) for rows, rate in zip(batches, rates, strict=True)
            ]
        loss = float(torch.cat(sums[-_JUDGED:]).sum()) / sum(map(len, batches[-_JUDGED:]))
        return loss if -math.inf < loss <= limit else math.inf

    step = _FIRST_STEP[training.optimizer]
    losses = {step: final_loss(step)}

    def best() -> int:
        return min(sorted(losses), key=losses.__getitem__)

    # Climb until two rates in a row do no better, then descend for as long as lower is better.
    while max(losses) < min(best() + 2, _HIGHEST_STEP) and math.isfinite(losses[max(losses)]):
        step = max(losses) + 1
        losses[step] = final_loss(step)
    while best() == min(losses) > _LOWEST_STEP:
        step = min(losses) - 1
        losses[step] = final_loss(step)

    if best() == _LOWEST_STEP:
        raise LrsearchError(
            f'peak = "auto" found no rate from {_rate(min(losses)):g} to {_rate(max(losses)):g} at which the '
            "loss falls. Check the task's loss and the scale of its data, or give peak a range."
        )
    return Range(_rate(best() - _STEPS_BELOW), _rate(best() + _STEPS_ABOVE), log=True)


def _rate(step: int) -> float:
    """1, 3, 10, 30 and so on."""
    return float(f"{3 if step % 2 else 1}e{step // 2}")
