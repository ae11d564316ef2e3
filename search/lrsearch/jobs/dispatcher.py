"""Hands out jobs, each to one worker, and takes back those of workers that are gone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lrsearch.config.runs import derive_seed
from lrsearch.jobs.planning import plan_confirmation
from lrsearch.records.job_keys import is_confirmation, is_searched
from lrsearch.records.trials import Outcome, Trial
from lrsearch.store.distributions import confirmation_params, storable_beside_others
from lrsearch.store.roster import Roster
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import fail_trial, start_trial
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.model.search import Proposal
from lrsearch.strategy.next_job import GivenJob, next_job
from lrsearch.strategy.sampling import Sampling
from lrsearch.strategy.search_order import SearchJob


@dataclass(frozen=True, eq=False)
class Claim:
    """A running trial that is this worker's to train."""

    trial: Trial
    earlier: list[Trial]
    """Earlier attempts at the same job, whose checkpoints it may resume."""

    @property
    def hangs(self) -> int:
        return sum(attempt.outcome is Outcome.HUNG for attempt in self.earlier)


class Death(NamedTuple):
    """Of a worker, as its supervisor saw it. Nobody need wait for its heartbeats to stay out."""

    worker: int
    jobs: list[str]
    """Those that it was training."""
    hung: bool
    message: str


class Dispatcher:
    """Used by one thread. Each method may be repeated after a database error."""

    def __init__(
        self, study: StoredStudy, roster: Roster, crashed_jobs: Collection[str], deaths: Sequence[Death] = ()
    ) -> None:
        self._study = study
        self._roster = roster
        self._sampling = Sampling(study.definition)
        self._crashed_jobs = crashed_jobs
        self._deaths = {death.worker: death for death in deaths}
        self.held: set[int] = set()
        """The ids of the trials that this worker knows it has."""
        self.done = False

    def claim(self) -> Claim | None:
        """Start the next trial. None means that there is none now; `done` tells whether more may come."""
        # The search may be waiting for the very job that crashed here.
        return self._claim(self._crashed_jobs) or (self._claim(()) if self._crashed_jobs else None)

    def _claim(self, last_resort: Collection[str]) -> Claim | None:
        job = next_job(agenda := self.tidy(progress=False), self.held, last_resort)
        if job is None:
            return None
        # The sampler is slow and the lock is everyone's, so the proposal is made beforehand.
        seen, proposal = self._situation(job), self._propose(agenda, job)
        if proposal and not (proposal.values or proposal.is_settled):
            return None

        with self._study.database.lock():
            job = next_job(agenda := self._look(), self.held, last_resort)
            if job is None:
                return None
            if self._situation(job) != seen:  # Another worker was first, perhaps with the same.
                proposal = self._propose(agenda, job)
            trial_id = self._start(job, proposal)
        if trial_id is None:
            return self._claim(last_resort) if proposal and proposal.is_settled else None

        agenda = self._look()
        attempts = (agenda.reruns if is_confirmation(job.key) else agenda.search).attempts[job.key]
        self.held.add(trial_id)
        trial = next(attempt for attempt in attempts if attempt.id == trial_id)
        return Claim(trial, [attempt for attempt in attempts if attempt.id < trial_id])

    def tidy(self, *, progress: bool = True) -> Agenda:
        """Open the jobs of absent workers again, and plan the confirmation when that is due."""
        agenda = self._look(progress=progress)
        while self._abandoned(agenda) or agenda.needs_planning:
            with self._study.database.lock():
                agenda = self._look()
                for trial, kind, reason in self._abandoned(agenda):
                    fail_trial(self._study.database, trial.id, kind, reason)
                if agenda.needs_planning:
                    plan_confirmation(self._study, agenda, self._sampling)
            agenda = self._look()
        self.done = agenda.done
        return agenda

    def _look(self, *, progress: bool = False) -> Agenda:
        self._study.refresh(progress=progress)
        if self._sampling.is_outdated(self._study.definition):
            self._sampling = Sampling(self._study.definition)
        return Agenda(self._study)

    def _situation(self, job: GivenJob | SearchJob) -> object:
        """What a proposal is made for."""
        return job, len(self._study.trials), self._study.definition.revision

    def _abandoned(self, agenda: Agenda) -> list[tuple[Trial, Outcome, str]]:
        roster, found = self._roster, []
        for trial in agenda.under_way:
            if trial.worker == roster.me.number:
                # Also a trial whose start was stored although the database reported an error.
                if trial.id not in self.held:
                    found.append((trial, Outcome.RETURNED, "Its worker handed it back."))
            elif death := self._deaths.get(trial.worker):
                kind = Outcome.HUNG if death.hung else Outcome.LOST
                found.append((trial, kind if trial.job in death.jobs else Outcome.RETURNED, death.message))
            elif roster.has_left(trial.worker):
                found.append((trial, Outcome.RETURNED, "Its worker has left."))
            elif roster.is_silent(trial.worker):
                worker, grace = roster.workers[trial.worker], self._study.settings.faults.grace
                silence = f"Its worker, process {worker.pid} on {worker.host}, was silent for {grace:g} s."
                found.append((trial, Outcome.LOST, silence))
        return found

    def _propose(self, agenda: Agenda, job: GivenJob | SearchJob) -> Proposal | None:
        if isinstance(job, GivenJob):
            return None
        seed = derive_seed(self._study.settings.seed, "sampler", job.key)
        return self._sampling.propose(agenda, job, seed)

    def _start(self, job: GivenJob | SearchJob, proposal: Proposal | None) -> int | None:
        study, space = self._study, self._sampling.space
        if isinstance(job, SearchJob):
            assert proposal
            if proposal.is_settled:
                study.record(settled=study.settings.budget or 0.0)
            if not proposal.values:
                return None
            seed = derive_seed(study.settings.seed, job.key)
            length = job.short_length if proposal.is_short else None
            job = GivenJob(job.key, space.spec(proposal.values, seed, length))
        log = study.open_reruns() if is_confirmation(job.key) else study.search
        searched = space.searched(job.spec) if is_searched(job.key) else {}
        if is_confirmation(job.key):
            searched = confirmation_params(job.key, job.spec)
        if study.definition.revision:
            searched = storable_beside_others(study.database, log.study_id, searched)
        return start_trial(study.database, log.study_id, job.key, job.spec, searched, self._roster.me)
