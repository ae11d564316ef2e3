"""Which job a worker takes next: a retry, a named schedule, a trial of the search, or a confirmation run."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from lrsearch.config.runs import RunSpec, confirmation_seed, derive_seed
from lrsearch.records.job_keys import is_confirmation
from lrsearch.records.ledger import count_faults
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.search_order import SearchJob

SUSPECT = 2
"""A job that has failed this often may be what brings its pack down."""


@dataclass(frozen=True)
class GivenJob:
    """A job with nothing left to draw."""

    key: str
    spec: RunSpec


def next_job(
    agenda: Agenda, held: Collection[int], crashed_here: Collection[str]
) -> GivenJob | SearchJob | None:
    """For a worker that holds the trials of these ids. What crashed on it comes last."""
    return _retry(agenda, held, crashed_here) or _new_job(agenda) or _retry(agenda, held, ())


def _retry(agenda: Agenda, held: Collection[int], avoid: Collection[str]) -> GivenJob | None:
    if not (open_jobs := agenda.search.to_retry | agenda.reruns.to_retry):
        return None
    planned = agenda.plan.jobs() if agenda.plan else {}
    attempts = agenda.search.attempts | agenda.reruns.attempts
    running = agenda.under_way
    # Suspects never share a pack, so that only the guilty one uses up its retries.
    has_suspect = any(trial.id in held and count_faults(attempts[trial.job]) >= SUSPECT for trial in running)
    for job, trial in open_jobs.items():
        if job in avoid or (has_suspect and count_faults(attempts[job]) >= SUSPECT):
            continue
        # A confirmation run is dropped if the search has since moved on to other candidates.
        if job in planned or not is_confirmation(job):
            return GivenJob(job, trial.spec)
    return None


def _new_job(agenda: Agenda) -> GivenJob | SearchJob | None:
    settings = agenda.definition.settings
    for job, schedule in agenda.order.unstarted_named.items():
        return GivenJob(job, settings.fixed_run(schedule, derive_seed(settings.seed, job)))
    if agenda.plan is None:
        return agenda.order.next_job()
    for job, (number, seed) in agenda.plan.jobs().items():
        if job not in agenda.reruns.attempts:
            candidate = next(trial for trial in agenda.ranking if trial.number == number)
            # What is confirmed is what would be exported, so no run reacts to scores of its own.
            return GivenJob(job, replace(candidate.replay, seed=confirmation_seed(settings.seed, seed)))
    return None
