"""Lets a schedule that listens to scores, such as `plateau`, follow a loop's reports."""

import math

import numpy as np

from lrsearch.records.epochs import EpochResult
from lrsearch.schedules import Schedule
from lrsearch.schedules.parameters import TINY


class Feedback:
    def __init__(self, schedule: Schedule, sign: int) -> None:
        self._controller, self._sign = schedule.controller(), sign
        self._multipliers = {0: 1.0}
        """By the step from which each holds."""
        self.schedule = schedule.replace(multipliers=[1.0]) if self._controller else schedule
        """It replays the rates so far, and holds the last multiplier to the end."""

    def observe(self, report: EpochResult) -> bool:
        """Whether the rates to come have changed."""
        step, total = int(report.more["step"]), int(report.more["total_steps"])
        if not self._controller or step >= total:
            return False
        multiplier = max(self._controller.observe(self._sign * report.score, report.figures()), TINY)
        if multiplier == self._multipliers[max(self._multipliers)]:
            return False
        self._multipliers[step] = multiplier
        # A schedule's multipliers cover equal parts of the run.
        parts = np.diff([*self._multipliers, total]) // math.gcd(*self._multipliers, total)
        self.schedule = self.schedule.replace(multipliers=np.repeat([*self._multipliers.values()], parts))
        return True
