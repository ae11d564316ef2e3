"""The smallest gain that counts, where a study does not say."""

import math
from statistics import fmean

from lrsearch.records.definition import TaskSummary
from lrsearch.results.verdict import Candidate
from lrsearch.strategy.agenda import Agenda

OF_ACCURACY = 0.003
SHARE_OF_LEARNING = 0.004
"""What `OF_ACCURACY` is of the way from chance to a typical accuracy."""


def default_margin(task: TaskSummary, winner: Candidate) -> float:
    """For any metric but accuracy: a gain is none if it is less than both a seed's effect and a sliver of
    what training achieves. Both move with the metric's scale, and neither with its offset.
    """
    if _is_accuracy(task, winner.score or 0):
        return OF_ACCURACY
    if winner.score is None or winner.spread is None:
        return 0.0
    return min(winner.spread, _sliver(task, winner.score) or math.inf)


def search_margin(agenda: Agenda) -> float | None:
    """As far as it is known before the confirmation has measured the noise."""
    task, given = agenda.definition.task, agenda.definition.settings.confirm.margin
    if given is not None or not agenda.ranking or (best := agenda.ranking[0].score) is None:
        return given
    return OF_ACCURACY if _is_accuracy(task, best) else _sliver(task, best)


def _is_accuracy(task: TaskSummary, score: float) -> bool:
    return task.is_accuracy and score <= 1  # A loop may report it in percent.


def _sliver(task: TaskSummary, score: float) -> float | None:
    return SHARE_OF_LEARNING * abs(score - fmean(task.untrained)) if task.untrained else None
