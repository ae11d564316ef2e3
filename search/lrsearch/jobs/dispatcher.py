"""Hands out jobs, each to one worker, and takes back those of workers that are gone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lrsearch.config.runs import derive_seed
from lrsearch.records.job_keys import is_confirmation, is_searched
from lrsearch.records.trials import Outcome, Trial
from lrsearch.store.roster import Roster
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import fail_trial, start_trial
from lrsearch.strategy.agenda import Agenda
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
        job = next_job(self.tidy(progress=False), self.held, self._crashed_jobs)
        if job is None:
            return None
        # The sampler is slow and the lock is everyone's, so the proposal is made beforehand.
        proposal = self._propose(job) if isinstance(job, SearchJob) and not job.fixed else None

        with self._study.database.lock():
            job = next_job(self._look(), self.held, self._crashed_jobs)
            if job is None:
                return None
            trial_id = self._start(job, proposal)

        self._study.refresh(progress=False)
        trials = self._study.trials + self._study.confirmation_trials
        attempts = [trial for trial in trials if trial.job == job.key]
        self.held.add(trial_id)
        trial = next(attempt for attempt in attempts if attempt.id == trial_id)
        return Claim(trial, [attempt for attempt in attempts if attempt.id < trial_id])

    def tidy(self, *, progress: bool = True) -> Agenda:
        """Open the jobs of absent workers again, and close a confirmation whose runs have all ended."""
        agenda = self._look(progress=progress)
        if self._abandoned(agenda) or agenda.awaits_verdict:
            with self._study.database.lock():
                agenda = self._look()
                for trial, kind, reason in self._abandoned(agenda):
                    fail_trial(self._study.database, trial.id, kind, reason)
                if agenda.awaits_verdict and agenda.plan:
                    self._study.record_confirmed(agenda.plan)
            agenda = self._look()
        self.done = agenda.done
        return agenda

    def _look(self, *, progress: bool = False) -> Agenda:
        self._study.refresh(progress=progress)
        return Agenda(self._study)

    def _abandoned(self, agenda: Agenda) -> list[tuple[Trial, Outcome, str]]:
        roster, found = self._roster, []
        for trial in agenda.search.under_way + agenda.reruns.under_way:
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

    def _propose(self, job: SearchJob) -> dict[str, Any]:
        # Two workers may propose at the same moment, from the same trials: only their seeds differ.
        proposer = None if job.fixed else self._roster.me.number
        seed = derive_seed(self._study.settings.seed, "sampler", job.key, proposer)
        return self._sampling.propose(self._study.trials, job.fixed, seed)

    def _start(self, job: GivenJob | SearchJob, proposal: dict[str, Any] | None) -> int:
        study, space = self._study, self._sampling.space
        if isinstance(job, SearchJob):
            values = proposal if proposal and not job.fixed else self._propose(job)
            job = GivenJob(job.key, space.spec(values, derive_seed(study.settings.seed, job.key)))
        log = study.open_reruns() if is_confirmation(job.key) else study.search
        searched = space.searched(job.spec) if is_searched(job.key) else {}
        return start_trial(study.database, log.study_id, job.key, job.spec, searched, self._roster.me)
