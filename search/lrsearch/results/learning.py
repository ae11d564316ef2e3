"""Whether training achieved anything, without which no schedule can be advised."""

from collections.abc import Sequence
from statistics import median

from lrsearch.records.definition import TaskSummary

CAUSES = (
    "Likely causes: rates that are far too high or too low (leave out schedules.peak to have a range found); "
    "inputs or targets far from a size of 1; dead ReLUs; labels that do not belong to their inputs; "
    "a metric that ignores the outputs, or has the wrong direction."
)


def best_untrained(task: TaskSummary) -> float | None:
    return max(task.untrained, key=lambda score: task.sign * score, default=None)


def beats_untrained(task: TaskSummary, score: float) -> bool:
    """For a mean over fresh seeds. Where no untrained score is known, anything does."""
    return all(task.sign * score > task.sign * untrained for untrained in task.untrained)


def search_beats_untrained(task: TaskSummary, ranked_scores: Sequence[float]) -> bool:
    """For single trials, best first. The top one of many may be an untrained model's luck."""
    luck = max(task.untrained, default=0) - min(task.untrained, default=0)
    top, typical = ranked_scores[0], median(ranked_scores[:5])
    return beats_untrained(task, typical) or beats_untrained(task, top - task.sign * luck)
