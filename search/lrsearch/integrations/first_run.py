"""A loop's first run: short, and at a rate that moves nothing.

It shows any mistake before the study exists, and gives the score of an untrained model. As the weights stay
where they are, rounding does not grow, so its gradients also tell one function from another.
"""

import math
import time
from dataclasses import dataclass

import torch

from lrsearch.config.runs import RunSpec, confirmation_seed
from lrsearch.integrations.code import code_digest
from lrsearch.integrations.loop import Loop
from lrsearch.integrations.order import MissingReport, Mistake
from lrsearch.integrations.run import LoopRun
from lrsearch.records.accuracy import ACCURACY
from lrsearch.records.definition import TaskSummary
from lrsearch.records.fingerprints import Fingerprint, Measurement
from lrsearch.schedules import Schedule
from lrsearch.schedules.parameters import TINY
from lrsearch.training.randomness import seeded
from lrsearch.training.sketches import digest, measured

_FEWEST_STEPS, _LONGEST = 40, 500
_WITHOUT_A_CLUE = 1e-3
_GRADIENTS_WITHIN, _SCORE_WITHIN, _NOISE_DEVIATIONS = 0.01, 0.001, 6


@dataclass(frozen=True)
class FirstRun:
    run: LoopRun
    summary: TaskSummary
    full_seconds: float
    """A forecast for a full run."""

    @property
    def usual_rate(self) -> float:
        return self.run.own_rate or _WITHOUT_A_CLUE


def first_run(loop: Loop, length: int | None = None, again: FirstRun | None = None) -> FirstRun:
    """`length` is the study's for such runs. What differs from the run that is done `again` is noise."""
    settings, started = loop.settings, time.monotonic()
    if length:
        run = _still_run(loop, length)
    else:
        try:
            run = _still_run(loop, _short_length(loop))
        except MissingReport as missing:
            run = _still_run(loop, _length_that_reports(loop, missing))
    share = run.order.length / settings.training.length
    if share < 1 and "length" not in run.read:
        raise Mistake(
            f"Nothing reads trial.{run.order.unit}s. Train for that long: the search also asks for short "
            "runs."
        )
    assert settings.direction
    summary = TaskSummary(
        metric=settings.metric or "score",
        direction=settings.direction,
        updates=round(run.total_steps / share),
        fingerprint=_fingerprint(run, again.run if again else None),
        is_accuracy=settings.metric == ACCURACY,
        untrained=[] if run.diverged else [run.reports[-1].score],
        own_optimizer=run.optimizer.get("0.class"),
        short_length=run.order.length,
        codes=again.summary.codes if again else [code_digest(loop.function)],
    )
    return FirstRun(run, summary, (time.monotonic() - started) / share)


def usual_run(loop: Loop, schedule: Schedule) -> RunSpec:
    """The first run and the range test's share a seed, so that their scores differ by the rate alone."""
    return loop.settings.fixed_run(schedule, confirmation_seed(loop.settings.seed, 0))


def _still_run(loop: Loop, length: int) -> LoopRun:
    return loop.run_aside(usual_run(loop, Schedule("constant", peak=TINY)), length, is_check=True)


def _short_length(loop: Loop) -> int:
    """About a tenth of a run. A round number, at which a loop is likely to report."""
    training = loop.settings.training
    tenth = max(1, int(float(f"{training.length / 10:.0e}")))
    return min(max(tenth, _FEWEST_STEPS if training.steps else 1), _LONGEST, training.length)


def _length_that_reports(loop: Loop, missing: MissingReport) -> int:
    """A loop may report only at fixed intervals, which a full run ends on and a short one does not."""
    full, short = loop.settings.training.length, _short_length(loop)
    if short == full:
        raise missing
    run = loop.run_aside(usual_run(loop, Schedule("constant", peak=TINY)), hear=lambda result: True)
    interval = round(run.reports[0].more["step"] * full / run.total_steps) if run.reports else 0
    if not interval or full % interval:
        raise missing
    return interval * math.ceil(short / interval)


def _fingerprint(run: LoopRun, again: LoopRun | None) -> Fingerprint:
    # Only machines that draw and round alike can be compared by their numbers.
    device = run.device or torch.device("cpu")
    with seeded(0):
        draws = torch.randn(64).mul(100).round().tolist()
    kind = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    machine = digest(kind, draws, run.ranks and run.ranks.size)

    found: Fingerprint = {"optimizer": {key: digest(value) for key, value in run.optimizer.items()}}
    if run.gradients is not None:
        gradients = measured(run.gradients, _GRADIENTS_WITHIN, again.gradients if again else None)
        found["model, data or loss"] = {machine: gradients}
    if not run.diverged:
        score = run.reports[-1].score
        noise = abs(score - again.reports[-1].score) if again and not again.diverged else 0
        within = _SCORE_WITHIN * abs(score) + _NOISE_DEVIATIONS * noise
        found["score"] = {machine: Measurement(values=[score], within=within)}
    return found
