"""What else a reader of the answer should know: what has guided the search, and what it has spent."""

import math
from collections.abc import Iterator

from lrsearch.results.commands import extend_command
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda


def study_notes(study: StoredStudy, agenda: Agenda) -> Iterator[str]:
    settings = study.settings
    if outside := sum(not trial.is_eligible for trial in agenda.search.results.values()):
        yield f"{outside} earlier trial(s) lie outside what is searched now, and only guide the search."
    if carried := study.definition.carried:
        yield f"The search was guided by {len(carried.runs)} run(s) of the earlier study {carried.name}."
    if settings.budget is not None:
        spent = f"The study has spent {round(agenda.spent, 1):g} of its budget of {settings.budget:g} runs."
        early = " The search stopped early, as more trials were unlikely to gain the margin."
        yield spent + early * agenda.order.is_settled
    if _is_unsearched(study, agenda):
        twice = 2 * math.ceil(settings.budget or settings.trials)
        more = extend_command(study, "budget" if settings.budget else "trials", twice)
        yield f"No trial has run since the ranges or families changed. To search them: {more}"


def _is_unsearched(study: StoredStudy, agenda: Agenda) -> bool:
    """Whether the study's total has left no room for new ranges."""
    widened_at = study.definition.widened_at
    if widened_at is None or agenda.search_left or agenda.order.is_settled or not study.settings.trials:
        return False
    return all(trial.name for trial in study.trials if trial.number >= widened_at)
