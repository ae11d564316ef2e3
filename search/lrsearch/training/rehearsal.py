"""Tries untrained models on the very engine and data that trials will use."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from lrsearch.training.data import size, spread
from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded
from lrsearch.training.scoring import Scorer

_ENOUGH_SECONDS = 2.0
"""After the first two, no more untrained models are scored than fit in this time."""


@dataclass(frozen=True)
class Rehearsal:
    untrained: list[float]
    """Validation scores, for those seeds that gave a finite one."""
    epoch_seconds: float
    """A generous forecast of an epoch, with its scoring and any compilation."""


def rehearse(
    engine: Engine,
    setup: EngineSetup,
    params: Mapping[str, Any],
    validation: Scorer,
    test: Scorer | None,
    seeds: Sequence[int],
) -> Rehearsal:
    """Score a new model for each seed, as far as time allows, and update one. A fault is an LrsearchError."""
    task, times = setup.task, [time.perf_counter()]
    scores: list[float] = []
    for first in range(0, len(seeds), setup.slots):
        if len(scores) >= 2 and times[-1] - times[1] > _ENOUGH_SECONDS:
            break
        together = seeds[first : first + setup.slots]
        with users_code("making its model"):
            for slot, seed in enumerate(together):
                engine.start(slot, new_model(task, seed), params)
        with users_code("scoring its validation data with an untrained model"):
            found = validation.scores(engine, engine.weights(), range(len(together)))
            scores += [score.checked() for score in found.values()]
        times.append(time.perf_counter())
    if test:
        with users_code("scoring its test data with an untrained model"):
            test.scores(engine, engine.weights(), [0])[0].checked()

    rows = spread(task.train, setup.batch_size).repeat(setup.slots, 1)
    updates = [time.perf_counter()]
    with users_code("training on a batch"), seeded(0, setup.device):
        for _ in range(2):  # The first may compile.
            engine.advance(rows, torch.zeros(setup.slots, 1, dtype=torch.float64)).cpu()
            updates.append(time.perf_counter())
    once, update = updates[1] - updates[0], updates[2] - updates[1]
    passes = 2 + (0 if task.test is None else size(task.test)) / size(task.validation)
    epoch = once + update * math.ceil(size(task.train) / setup.batch_size) + passes * (times[1] - times[0])
    return Rehearsal(list(filter(math.isfinite, scores)), epoch)
