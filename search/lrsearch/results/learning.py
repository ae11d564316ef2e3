"""Whether training achieved anything, without which no schedule can be advised."""

from collections.abc import Sequence
from statistics import fmean, stdev

from lrsearch.records.definition import TaskSummary

_STEADIER = 8

CAUSES = (
    "Likely causes: rates that are far too high or too low (leave out schedules.peak to have a range found); "
    "inputs or targets far from a size of 1; dead ReLUs; labels that do not belong to their inputs; "
    "a metric that ignores the outputs, has the wrong direction, or rewards always naming one class."
)


def best_untrained(task: TaskSummary) -> float | None:
    return max(task.untrained, key=lambda score: task.sign * score, default=None)


def beats_untrained(task: TaskSummary, fresh: Sequence[float], in_the_search: float) -> bool:
    """For one schedule's scores on `fresh` seeds. Where no untrained score is known, anything does."""
    return _beats_all(task, fmean(fresh)) or _settles_above(task, [*fresh, in_the_search])


def search_beats_untrained(task: TaskSummary, ranked: Sequence[float]) -> bool:
    """For single trials, best first. The top one of many may be an untrained model's luck."""
    luck = max(task.untrained, default=0) - min(task.untrained, default=0)
    plainly = _beats_all(task, ranked[len(ranked) // 3]) or _beats_all(task, ranked[0] - task.sign * luck)
    return plainly or _settles_above(task, ranked[: max(5, len(ranked) // 4)])


def _beats_all(task: TaskSummary, score: float) -> bool:
    return all(task.sign * score > task.sign * untrained for untrained in task.untrained)


def _settles_above(task: TaskSummary, scores: Sequence[float]) -> bool:
    """Where one class is rare, an untrained model that happens to favour either can score anything at all.

    Training then shows in scores that agree far better than those do, and lie well above their mean. Scores
    that agree exactly are those of a model that always gives one answer.
    """
    if len(scores) < 2 or len(task.untrained) < 2:
        return False
    luck, lead = stdev(task.untrained), task.sign * (fmean(scores) - fmean(task.untrained))
    return 0 < stdev(scores) < luck / _STEADIER and lead > luck / 2
