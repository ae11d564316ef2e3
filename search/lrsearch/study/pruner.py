"""A pruner that spares late bloomers."""

import math

from optuna import Study
from optuna.pruners import BasePruner
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from lrsearch.errors import LrsearchError

_RUNGS = {1 / 6: 0.7, 1 / 3: 0.6, 2 / 3: 0.5}


class SchedulePruner(BasePruner):
    def __init__(self, epochs: int) -> None:
        if epochs < 1:
            raise LrsearchError(f"epochs must be at least 1; got {epochs!r}.")
        self._keep = {max(1, round(at * epochs)): keep for at, keep in _RUNGS.items()}

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        step = trial.last_step
        if step not in self._keep:
            return False
        sign = 1 if study.direction is StudyDirection.MAXIMIZE else -1
        own = sign * trial.intermediate_values[step]
        values = [
            sign * t.intermediate_values[step]
            for t in study.get_trials(deepcopy=False)
            if step in t.intermediate_values
        ]
        return sum(value > own for value in values) >= math.ceil(self._keep[step] * len(values))
