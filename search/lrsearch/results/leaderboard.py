"""How each family fared in the search."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from lrsearch.records.accuracy import AccuracyNames
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.schedules import Schedule
from lrsearch.strategy.agenda import Agenda


@dataclass(frozen=True)
class Place(AccuracyNames):
    """A family, with the study's technique or without, or a named schedule. If none finished, only counts."""

    name: str
    family: str
    number: int | None
    score: float | None
    schedule: Schedule | None
    finished: int
    pruned: int
    diverged: int
    dead: int
    metric: str
    params: dict[str, Any]


def leaderboard(agenda: Agenda) -> list[Place]:
    """Best first."""
    groups: dict[tuple[bool, str], list[Trial]] = {}
    for trial in (trial for trial in agenda.results if not trial.spec.length):
        groups.setdefault((trial.name is None, trial.name or trial.group), []).append(trial)
    return [_place(name, trials) for (_, name), trials in groups.items()]


def _place(name: str, trials: list[Trial]) -> Place:
    outcomes = Counter(trial.outcome for trial in trials)
    best, (finished, pruned, diverged, dead) = (
        trials[0],
        (outcomes[each] for each in (Outcome.FINISHED, Outcome.PRUNED, *RUINED)),
    )
    place = Place(
        name, best.schedule.family, None, None, None, finished, pruned, diverged, dead, best.metric, {}
    )
    if best.score is None:
        return place
    params = best.study.settings.outline(best.spec.params)
    return replace(place, number=best.number, score=best.score, schedule=best.schedule, params=params)
