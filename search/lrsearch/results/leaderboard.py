"""How each family fared in the search."""

from collections import Counter
from dataclasses import dataclass

from lrsearch.results.standing import Standing
from lrsearch.schedules import Schedule
from lrsearch.study.trials import RESULTS, Trial


@dataclass(frozen=True)
class Place:
    """One family, or one named schedule. Without a finished trial it has only counts."""

    name: str
    family: str
    number: int | None
    accuracy: float | None
    schedule: Schedule | None
    finished: int
    pruned: int
    diverged: int
    dead: int


def leaderboard(standing: Standing) -> list[Place]:
    """Best first."""
    entrants: dict[tuple[bool, str], list[Trial]] = {}
    for trial in standing.results:
        entrants.setdefault((trial.name is None, trial.name or trial.family), []).append(trial)
    return [_place(name, trials) for (_, name), trials in entrants.items()]


def _place(name: str, trials: list[Trial]) -> Place:
    outcomes = Counter(trial.outcome for trial in trials)
    counts = (outcomes[outcome] for outcome in RESULTS)
    best = trials[0]
    if best.accuracy is None:
        return Place(name, best.schedule.family, None, None, None, *counts)
    return Place(name, best.schedule.family, best.number, best.accuracy, best.schedule, *counts)
