"""Tries untrained models on the very engine and data that trials will use."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.data import size, spread
from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded
from lrsearch.training.scoring import GIVES_NAN, Scorer

SLOW_SECONDS = 1.0
"""What would take longer is tried on a few examples only, so that training can begin."""
_GLANCE_SECONDS = 0.05


@dataclass(frozen=True)
class Rehearsal:
    untrained: list[float]
    """Validation scores, for those seeds that gave a finite one. None at all if scoring is slow."""
    epoch_seconds: float
    """A generous forecast of an epoch, with its scoring and any compilation."""


def rehearse(
    engine: Engine,
    setup: EngineSetup,
    params: Mapping[str, Any],
    validation: Scorer,
    test: Scorer | None,
    seeds: Sequence[int],
    *,
    hurry: bool,
) -> Rehearsal:
    """Score a new model for each seed, and update one. A fault is an LrsearchError."""
    task = setup.task
    # A pack's sizes are fixed, and it must find out whether they fit in memory.
    hurry = hurry and not isinstance(engine, PackedEngine)
    start = partial(_start, engine, setup, params)
    start(seeds[: setup.slots])
    scored = size(task.validation) + (0 if task.test is None else size(task.test))

    if scoring := hurry and _seconds_if_slow(partial(validation.predict_some, engine), scored):
        scores: list[float] = []
        per_example = scoring / scored
        for name, scorer in (("validation", validation), ("test", test)):
            if scorer:
                with users_code(f"scoring its {name} data with an untrained model"):
                    scorer.try_metric(engine)
    else:
        scores, seconds = _untrained_scores(engine, setup.slots, start, validation, seeds)
        per_example = seconds / size(task.validation)
        if test:
            with users_code("scoring its test data with an untrained model"):
                test.scores(engine, engine.weights(), [0])[0].checked()

    once, update = _update_seconds(engine, setup, hurry)
    updates = update * math.ceil(size(task.train) / setup.batch_size)
    return Rehearsal(scores, once + updates + per_example * (size(task.validation) + scored))


def _start(engine: Engine, setup: EngineSetup, params: Mapping[str, Any], seeds: Sequence[int]) -> None:
    with users_code("making its model"):
        for slot, seed in enumerate(seeds):
            engine.start(slot, new_model(setup.task, seed), params)


def _untrained_scores(
    engine: Engine, slots: int, start: Callable[[Sequence[int]], None], scorer: Scorer, seeds: Sequence[int]
) -> tuple[list[float], float]:
    """Two, and more as time allows, with the seconds that the first took. Those have been started."""
    scores: list[float] = []
    times = [time.perf_counter()]
    for first in range(0, len(seeds), slots):
        if len(scores) >= 2 and times[-1] - times[1] > SLOW_SECONDS:
            break
        together = seeds[first : first + slots]
        start(together if first else ())
        with users_code("scoring its validation data with an untrained model"):
            found = scorer.scores(engine, engine.weights(), range(len(together)))
            scores += [score.checked() for score in found.values()]
        if not first and found[0].has_nan_output:
            raise LrsearchError(GIVES_NAN)
        times.append(time.perf_counter())
    return list(filter(math.isfinite, scores)), times[1] - times[0]


def _update_seconds(engine: Engine, setup: EngineSetup, hurry: bool) -> tuple[float, float]:
    """Of the first, which may compile, and of each later one."""

    def update(count: int) -> None:
        rows = spread(setup.task.train, count).repeat(setup.slots, 1)
        engine.advance(rows, torch.zeros(setup.slots, 1, dtype=torch.float64)).cpu()

    batch, started = min(setup.batch_size, size(setup.task.train)), time.perf_counter()
    with users_code("training on a batch"), seeded(0, setup.device):
        # On a GPU a whole batch is quick, and shows whether it fits.
        if seconds := hurry and setup.device.type == "cpu" and _seconds_if_slow(update, batch):
            return time.perf_counter() - started, seconds
        update(batch)
        return time.perf_counter() - started, timed(update, batch)


def _seconds_if_slow(work: Callable[[int], object], examples: int) -> float | None:
    """A forecast for that many examples, from ever more of them, unless doing them all is as well."""
    count = 2
    while count < examples:
        try:
            seconds = timed(work, count)
            seconds = timed(work, count) if seconds > _GLANCE_SECONDS else seconds  # It may have compiled.
        except Exception:  # The task may need more examples. If not, it fails on all of them too.
            return None
        if seconds * examples / count <= SLOW_SECONDS:
            return None
        if seconds > _GLANCE_SECONDS:
            return seconds * examples / count
        count *= 4
    return None


def timed(work: Callable[[int], object], count: int) -> float:
    started = time.perf_counter()
    work(count)
    return time.perf_counter() - started
