"""Hands out jobs, each to one worker, and takes back those of workers that are gone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lrsearch.config.runs import RunSpec, confirmation_seed, derive_seed
from lrsearch.results.standing import Standing
from lrsearch.study.advisor import Advisor
from lrsearch.study.contest import SearchJob, next_search_job, unstarted_named
from lrsearch.study.jobs import is_confirmation, is_searched
from lrsearch.study.ledger import count_faults
from lrsearch.study.roster import Roster
from lrsearch.study.stored import StoredStudy
from lrsearch.study.trials import Outcome, Trial
from lrsearch.study.writing import fail_trial, start_trial
from lrsearch.workers.assignment import Death

SUSPECT = 2
"""A job that has failed this often may be what brings its pack down."""


@dataclass(eq=False)
class Claim:
    """A running trial that is this worker's to train."""

    trial: Trial
    earlier_ids: list[int] = field(default_factory=list)
    """Earlier attempts at the same job, whose checkpoints it may resume."""
    stored_epochs: int = 0
    revoked: bool = False
    """Another worker took this one for dead, and failed the trial."""


@dataclass(frozen=True)
class _Given:
    """A job with nothing left to draw: a named schedule, a retry or a confirmation run."""

    key: str
    spec: RunSpec


class Dispatcher:
    """Used by one thread. Each method may be repeated after a database error."""

    def __init__(
        self, study: StoredStudy, roster: Roster, crashed_jobs: Collection[str], deaths: Sequence[Death] = ()
    ) -> None:
        self._deaths = {death.worker: death for death in deaths}
        self._study = study
        self._roster = roster
        self._advisor = Advisor(study.header)
        self.held: set[int] = set()
        """The ids of the trials that this worker knows it has."""
        self._crashed_jobs = crashed_jobs
        """Left to other workers for as long as there is anything else to do."""
        self.done = False

    def claim(self) -> Claim | None:
        """Start the next trial. None means that there is none now; `done` tells whether more may come."""
        job = self._next_job(self.tidy(progress=False))
        if job is None:
            return None
        # The sampler is slow and the lock is everyone's, so the proposal is made beforehand.
        proposal = self._propose(job) if isinstance(job, SearchJob) and not job.fixed else None

        with self._study.database.lock():
            standing = self._look()
            job = self._next_job(standing)
            if job is None:
                return None
            trial_id = self._start(job, proposal)

        self._study.refresh(progress=False)
        trials = self._study.trials + self._study.confirmation_trials
        attempts = [trial for trial in trials if trial.job == job.key]
        self.held.add(trial_id)
        trial = next(attempt for attempt in attempts if attempt.id == trial_id)
        return Claim(trial, [attempt.id for attempt in attempts if attempt.id < trial_id])

    def tidy(self, *, progress: bool = True) -> Standing:
        """Open the jobs of absent workers again, and close a confirmation whose runs have all ended."""
        standing = self._look(progress=progress)
        if self._abandoned(standing) or standing.awaits_verdict:
            with self._study.database.lock():
                standing = self._look()
                for trial, kind, reason in self._abandoned(standing):
                    fail_trial(self._study.database, trial.id, kind, reason)
                if standing.awaits_verdict and standing.plan:
                    self._study.record_confirmed(standing.plan)
            standing = self._look()
        self.done = standing.done
        return standing

    def _look(self, *, progress: bool = False) -> Standing:
        self._study.refresh(progress=progress)
        return Standing(self._study)

    def _abandoned(self, standing: Standing) -> list[tuple[Trial, Outcome, str]]:
        roster, found = self._roster, []
        for trial in standing.search.under_way + standing.reruns.under_way:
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

    def _next_job(self, standing: Standing) -> _Given | SearchJob | None:
        retry = self._retry(standing, self._crashed_jobs)
        return retry or self._new_job(standing) or self._retry(standing, ())

    def _retry(self, standing: Standing, avoid: Collection[str]) -> _Given | None:
        planned = standing.plan.jobs() if standing.plan else {}
        attempts = standing.search.attempts | standing.reruns.attempts
        running = standing.search.under_way + standing.reruns.under_way
        # Suspects never share a pack, so that only the guilty one uses up its retries.
        has_suspect = any(t.id in self.held and count_faults(attempts[t.job]) >= SUSPECT for t in running)
        for job, trial in (standing.search.to_retry | standing.reruns.to_retry).items():
            if has_suspect and count_faults(attempts[job]) >= SUSPECT:
                continue
            # A confirmation run is dropped if the search has since moved on to other finalists.
            if job not in avoid and (job in planned or not is_confirmation(job)):
                return _Given(job, trial.spec)
        return None

    def _new_job(self, standing: Standing) -> _Given | SearchJob | None:
        settings = self._study.settings
        for job, schedule in unstarted_named(standing.header, standing.search).items():
            return _Given(job, settings.fixed_run(schedule, derive_seed(settings.seed, job)))
        if standing.plan is None:
            return next_search_job(standing.header, standing.search)
        for job, (number, seed) in standing.plan.jobs().items():
            if job not in standing.reruns.attempts:
                candidate = next(trial for trial in standing.ranking if trial.number == number)
                # What is confirmed is what would be exported, so no run reacts to scores of its own.
                spec = candidate.replay(settings.training.epochs)
                return _Given(job, replace(spec, seed=confirmation_seed(settings.seed, seed)))
        return None

    def _propose(self, job: SearchJob) -> dict[str, Any]:
        # Two workers may propose at the same moment, from the same trials: only their seeds differ.
        proposer = None if job.fixed else self._roster.me.number
        seed = derive_seed(self._study.settings.seed, "sampler", job.key, proposer)
        return self._advisor.propose(self._study.trials, job.fixed, seed)

    def _start(self, job: _Given | SearchJob, proposal: dict[str, Any] | None) -> int:
        study, space = self._study, self._advisor.space
        if isinstance(job, SearchJob):
            parameters = proposal if proposal and not job.fixed else self._propose(job)
            job = _Given(job.key, space.spec(parameters, derive_seed(study.settings.seed, job.key)))
        log = study.open_reruns() if is_confirmation(job.key) else study.search
        searched = space if is_searched(job.key) else None
        return start_trial(study.database, log.study_id, job.key, job.spec, searched, self._roster.me)
