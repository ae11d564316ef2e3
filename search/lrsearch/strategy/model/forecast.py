"""Prunes by the forecast final score.

Runs are compared where they have used the same share of their summed rates, not at the same time. So one
with a long warmup, or a late rise, is judged later, and against others that had come as far.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lrsearch.records.trials import Outcome
from lrsearch.strategy.model.curves import POINTS
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.scores import (
    AS_A_LOOK,
    MOST_RUNS,
    ScoreModel,
    ScoreModels,
    thinned,
    with_look_scale,
)

STAGES = (0.2, 0.35, 0.5, 0.65, 0.8)
"""The shares of its summed rates at which a run is judged."""
_FEWEST_FINISHED = 3
_HOPE = 2.0
"""A run goes on if its forecast is within this many standard deviations of the leaders."""
_SPARED = 0.1
"""The share of all runs that count as leaders. The very best is partly luck, and the others may yet tie."""


class Forecaster:
    def __init__(self, models: ScoreModels, rounds: int) -> None:
        self._models, self._rounds = models, rounds

    def hopeless(self, runs: Sequence[Evidence], judged: Sequence[Evidence]) -> dict[int, float]:
        """The forecasts of those of `judged` that should stop, by their numbers. `runs` have ended."""
        stages = {run: self.stage(run) for run in judged}
        if sum(run.is_finished and run.is_eligible for run in runs) < _FEWEST_FINISHED:
            return {}
        found: dict[int, float] = {}
        for stage in filter(None, set(stages.values())):
            found |= self._judge(runs, [run for run in judged if stages[run] == stage], stage)
        return found

    def stage(self, run: Evidence) -> float | None:
        """The last that the run has passed, once its rate has peaked."""
        if len(run.signal) / self._rounds <= run.curve.top:
            return None
        passed = (stage for stage in reversed(STAGES) if not math.isnan(self._signal_at(run, stage)))
        return next(passed, None)

    def _judge(self, runs: Sequence[Evidence], judged: list[Evidence], stage: float) -> dict[int, float]:
        # An earlier forecast came from these same signals, so only true endings count as such.
        ended = thinned([run for run in runs if run.is_finished], MOST_RUNS // 3)
        pruned = thinned([run for run in runs if run.outcome is Outcome.PRUNED], MOST_RUNS // 6)
        # The further on, the better a signal agrees with the final score.
        kernel = with_look_scale(self._models.kernel_for(runs), 1 + 2 * stage)
        found = {}
        for start in range(0, len(judged), MOST_RUNS // 6):
            some = judged[start : start + MOST_RUNS // 6]
            looks = [
                replace(run, outcome=Outcome.SHORT, score=signal, length=AS_A_LOOK)
                for run in ended + pruned + some
                if not math.isnan(signal := self._signal_at(run, stage))
            ]
            if len(looks) < len(some) + _FEWEST_FINISHED:
                continue
            model = ScoreModel(self._models.inputs, ended + looks, kernel)
            means, deviations = model.predict(*model.inputs.of_runs(ended + some))
            rivals = means[: len(ended)][[run.is_eligible for run in ended]]
            leaders = np.sort(rivals)[::-1][: math.ceil(_SPARED * min(len(runs), MOST_RUNS))]
            for run, mean, deviation in zip(some, means[len(ended) :], deviations[len(ended) :], strict=True):
                if mean + _HOPE * math.sqrt(deviation**2 + model.noise) < leaders[-1]:
                    found[run.number] = model.warp.score(mean)
        return found

    def _signal_at(self, run: Evidence, stage: float) -> float:
        reached = float(np.interp(stage, run.curve.spent, np.arange(POINTS + 1))) / POINTS * self._rounds
        if not reached <= len(run.signal) or not run.signal:
            return math.nan
        return float(np.interp(reached, np.arange(1, len(run.signal) + 1), run.signal))
