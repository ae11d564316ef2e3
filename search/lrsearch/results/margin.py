"""The smallest gain that counts, where a study does not say."""

from statistics import fmean

from lrsearch.records.definition import TaskSummary
from lrsearch.results.verdict import Candidate

OF_ACCURACY = 0.003
SHARE_OF_LEARNING = 0.004
"""What `OF_ACCURACY` is of the way from chance to a typical accuracy."""


def default_margin(task: TaskSummary, winner: Candidate) -> float:
    """For any metric but accuracy: a gain is none if it is less than both a seed's effect and a sliver of
    what training achieves. Both move with the metric's scale, and neither with its offset.
    """
    if task.is_accuracy and (winner.score or 0) <= 1:  # A loop may report it in percent.
        return OF_ACCURACY
    if winner.score is None or winner.spread is None:
        return 0.0
    learnt = [SHARE_OF_LEARNING * abs(winner.score - fmean(task.untrained))] if task.untrained else []
    return min([winner.spread, *learnt])
