"""A pruner that spares late bloomers."""

import math
from collections.abc import Sequence
from functools import cache

from optuna import Study
from optuna.pruners import BasePruner
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from lrsearch.errors import LrsearchError

GRACE = 0.05
"""The share of a run in which nothing is pruned."""
HASTE = 5
FINAL_SHARE = 0.42


class SchedulePruner(BasePruner):
    """Stops the clearly worse trials early, and lets all the others finish.

    At progress t through the run, a trial goes on if it is among the best

        max(FINAL_SHARE, 1 / (1 + HASTE × t))

    of the trials so far, those that stopped earlier counting as worse. Trials are compared by their
    mean over the later half of their epochs, which steadies the noise and forgives a slow warmup.

    The share stops shrinking, where successive halving goes on, because good schedules differ by less
    than the noise until they have annealed. Report the score of weights averaged over each epoch, at
    steps 1 to `epochs`: the plain score makes a high rate look bad.
    """

    def __init__(self, epochs: int) -> None:
        if epochs < 1:
            raise LrsearchError(f"epochs must be at least 1; got {epochs!r}.")
        self._epochs = epochs

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        return bool(self.prune_among(study, [trial]))

    def prune_among(self, study: Study, trials: Sequence[FrozenTrial]) -> set[int]:
        """The numbers of those of `trials` that should stop. Trials at one epoch share one ranking."""
        sign = 1 if study.direction is StudyDirection.MAXIMIZE else -1
        field = [other for other in study.get_trials(deepcopy=False) if other.state is not TrialState.FAIL]

        @cache
        def rivals(recent: tuple[int, ...]) -> dict[int, float]:
            return {
                other.number: sign * sum([other.intermediate_values.get(step, math.nan) for step in recent])
                for other in field
                if recent[-1] in other.intermediate_values or other.state is TrialState.PRUNED
            }

        def should_stop(trial: FrozenTrial) -> bool:
            epoch = trial.last_step
            if epoch is None or not GRACE * self._epochs <= epoch < self._epochs:
                return False
            recent = tuple(sorted(step for step in trial.intermediate_values if step > epoch // 2))
            own = sign * sum([trial.intermediate_values[step] for step in recent])
            scores = rivals(recent) | {trial.number: own}
            share = max(FINAL_SHARE, 1 / (1 + HASTE * epoch / self._epochs))
            better = sum([score > own for score in scores.values()])
            return math.isnan(own) or better >= math.ceil(share * len(scores))

        return {trial.number for trial in trials if should_stop(trial)}
