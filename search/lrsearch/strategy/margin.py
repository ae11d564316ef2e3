"""The smallest gain that counts."""

import math
from dataclasses import dataclass
from statistics import fmean

from lrsearch.records.definition import StudyDefinition

OF_ACCURACY = 0.003
SHARE_OF_LEARNING = 0.004
"""What `OF_ACCURACY` is of the way from chance to a typical accuracy."""


@dataclass(frozen=True)
class Margin:
    """Unless it `is_firm`, a gain is none only if it is less than both `most` and a seed's effect."""

    most: float
    is_firm: bool = True

    def given(self, seed_spread: float) -> float:
        return self.most if self.is_firm else min(self.most, seed_spread)


def margin_near(definition: StudyDefinition, score: float) -> Margin:
    """For any metric but accuracy, a sliver of what training achieves. Like a seed's effect, that moves with
    the metric's scale, and not with its offset.
    """
    task, given = definition.task, definition.settings.confirm.margin
    if given is not None:
        return Margin(given)
    if task.is_accuracy and score <= 1:  # A loop may report it in percent.
        return Margin(OF_ACCURACY)
    learnt = abs(score - fmean(task.untrained)) if task.untrained else 0
    return Margin(SHARE_OF_LEARNING * learnt or math.inf, is_firm=False)
