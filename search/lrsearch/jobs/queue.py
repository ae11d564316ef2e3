"""The door itself. Behind it are the budget, heartbeats, pruning and retries.

with JobQueue(study, device="cpu", engine="mine") as queue:
    for job in queue:
        for epoch in train(job.spec):
            job.report(epoch)
            if job.should_stop():
                break
        job.finish()
"""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from optuna.exceptions import UpdateFinishedTrialError

from lrsearch.errors import LrsearchError
from lrsearch.jobs.background import Background
from lrsearch.jobs.checkpoints import Checkpoints
from lrsearch.jobs.dispatcher import Claim, Death, Dispatcher
from lrsearch.passwords import hide_known_secrets
from lrsearch.records import job_keys
from lrsearch.records.epochs import EpochResult, rounds_done
from lrsearch.records.trials import Outcome
from lrsearch.schedules import Schedule
from lrsearch.store.roster import Roster
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import Ending, Report, end_trial, fail_trial, report_epochs
from lrsearch.strategy.snapshots import LiveTrial
from lrsearch.strategy.stopping import Stopping

MOST_CRASHES_IN_A_ROW = 3
IDLE_SECONDS = 0.25
LOOK_SECONDS = 2.0


class Job:
    """One attempt at one run. End it with `finish`, `crash` or `hand_back`, none of which waits."""

    def __init__(self, queue: JobQueue, claim: Claim) -> None:
        self._queue = queue
        self.claim = claim
        self.key, self.spec = claim.trial.job, claim.trial.spec
        self.history: list[EpochResult] = []
        self._curves: dict[str, list[float]] = {}
        self.live = LiveTrial(claim.trial.number, self.spec, self._curves)
        self.stored = self.judged = 0
        """How many of its epochs the database has, and how many of its rounds the pruner has seen."""
        self.pruned = False
        self.revoked = False
        """The trial has been failed from outside: its worker was taken for dead, or it hung."""

    @property
    def wants_test_score(self) -> bool:
        return job_keys.is_confirmation(self.key)

    @property
    def wants_signal(self) -> bool:
        """Whether the pruner will judge it, or others by it."""
        return not (job_keys.is_confirmation(self.key) or self.spec.length)

    @property
    def wants_attachments(self) -> bool:
        return job_keys.keeps_attachments(self.key)

    @property
    def checkpoint(self) -> Path:
        """Where this attempt may save itself."""
        return self._queue.checkpoints.path(self.claim.trial.id)

    @property
    def earlier_checkpoint(self) -> Path | None:
        return self._queue.checkpoints.to_resume(self.claim)

    def inherit_folder(self) -> Path:
        """For files of the trainer's own choosing, with those that an earlier attempt left."""
        return self._queue.checkpoints.inherited_folder(self.claim)

    @property
    def rounds(self) -> int:
        return rounds_done(self._curves, self.claim.trial.study.settings.rounds)

    def report(self, epoch: EpochResult) -> None:
        for name, value in epoch.figures().items():
            self._curves.setdefault(name, []).append(value)
        self.history.append(epoch)
        self._queue.store_reports()

    def should_stop(self) -> bool:
        """Whoever trains several jobs reports for all of them first, and one round of pruning serves all."""
        if self.judged < self.rounds:
            self._queue.prune()
        return self.pruned or self.revoked

    def finish(
        self,
        outcome: Outcome | None = None,
        *,
        replay: Schedule | None = None,
        test_score: float | None = None,
        attachments: Mapping[str, Any] | None = None,
    ) -> None:
        """Give the trial its result: pruned if it was told to stop, or else finished with its last score."""
        whole = Outcome.SHORT if self.spec.length else Outcome.FINISHED
        outcome = outcome or (Outcome.PRUNED if self.pruned else whole)
        self._queue.end(self, Ending(outcome, replay, test_score, attachments or {}, self.live.pruner_notes))

    def crash(self, error: BaseException) -> None:
        """The job is tried again. Raises if crashes seem to be this worker's fault."""
        self._queue.crash([self], error)

    def hand_back(self, reason: str) -> None:
        """The job is tried again, and has lost no retry."""
        self._queue.fail(self, Outcome.RETURNED, reason)

    def declare_hung(self, cause: str) -> None:
        """From another thread. Should the job revive, it is told to stop, and must still be ended."""
        self._queue.revoke(self, Outcome.HUNG, cause)


class JobQueue:
    """One worker's place in a study.

    `chore(final)` is called on the database's thread: now and then by one worker, and by each that leaves.
    """

    def __init__(
        self,
        study: StoredStudy,
        device: str,
        engine: str,
        notify: Callable[[str], None] = lambda text: None,
        deaths: Sequence[Death] = (),
        chore: Callable[[bool], None] = lambda final: None,
    ) -> None:
        self._study, self._database = study, study.database
        self._notify = notify
        self._chore, self._last_chore = partial(chore, False), partial(chore, True)
        self.checkpoints = Checkpoints(study.definition.id)
        self.roster = self._database.patiently(lambda: Roster(study, device, engine), notify)
        for death in deaths:
            self._database.patiently(partial(self.roster.strike_off, death.worker), notify)
        self._crashed = {job for death in deaths for job in death.jobs}
        self._crashes_in_a_row = 0
        self._dispatcher = Dispatcher(study, self.roster, self._crashed, deaths)
        self._stopping = Stopping(study.definition)
        self._open: dict[int, Job] = {}
        """Those that have been taken and not ended, by their trial's id."""
        self._ready: deque[Claim] = deque()
        self._wanted = 0
        self._looked_at = 0.0
        self._background = Background(self._database, notify)
        self._background.repeat(self._beat, lambda: self.roster.interval)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Job]:
        """One job at a time, until the study is done."""
        while jobs := self.wait_for(1):
            yield from jobs

    def wait_for(self, most: int, *, reserve: int = 0) -> list[Job]:
        """At least one job, unless the study is done. `reserve` more are made ready for the next call."""
        while not (jobs := self.take(most, reserve=reserve, wait=True)):
            if self._dispatcher.done:
                self.checkpoints.clear()
                break
            # Others are still training: a retry or the confirmation may yet need this worker.
            time.sleep(IDLE_SECONDS)
        return jobs

    def take(self, most: int, *, reserve: int = 0, wait: bool = False) -> list[Job]:
        """The jobs that are ready, or with `wait` all that the database has now, up to `most`."""
        if wait:
            self._background.send(partial(self._fill, most)).result()
        self._background.check()
        jobs = [Job(self, self._ready.popleft()) for _ in range(min(most, len(self._ready)))]
        self._open |= {job.claim.trial.id: job for job in jobs}
        self._wanted = (0 if wait else most - len(jobs)) + reserve
        if self._wanted:
            self._background.send_once(self._top_up)
        return jobs

    def close(self, timeout: float | None = None) -> None:
        """Store what is still on its way, hand back every job that is not over, and leave the roster."""

        def leave() -> None:
            self.roster.leave()
            self._dispatcher.held.clear()
            self._dispatcher.tidy()
            self._last_chore()

        self._background.closing.set()
        with suppress(TimeoutError):
            self._background.send(leave).result(timeout)

    def note_untrained(self, scores: list[float]) -> None:
        """For a study that began without these."""
        self._background.send(partial(self._study.amend_task, untrained=lambda old: old or scores)).result()

    def store_reports(self) -> None:
        self._background.send_once(self._store_open)

    def prune(self) -> None:
        last = self._study.settings.rounds
        news = [job for job in self._open.values() if job.judged < job.rounds]
        judged = [
            job for job in news if job_keys.may_prune(job.key) and job.rounds < last and not job.spec.length
        ]
        if self._stopping.revision != self._study.definition.revision:
            self._stopping = Stopping(self._study.definition)
        ledger = self._study.search.ledger
        numbers = self._stopping.to_prune(ledger, [job.live for job in judged]) if judged else ()
        for job in news:
            job.judged, job.pruned = job.rounds, job in judged and job.live.number in numbers
        if time.monotonic() > self._looked_at + LOOK_SECONDS:
            # For the next round, read what the other workers have done.
            self._looked_at = time.monotonic()
            self._background.send_once(self._dispatcher.tidy)

    def end(self, job: Job, ending: Ending) -> None:
        def write() -> None:
            self._store([job])
            end_trial(self._database, job.claim.trial.id, job.history, ending)
            self.checkpoints.discard(job.claim)

        if job.revoked:
            self._notify(f"Trial {job.live.number} was given to another worker meanwhile; dropping it.")
        elif job_keys.is_searched(job.key) and not job.pruned:
            self._stopping.note_ending(job.live, ending.outcome)
        self._crashes_in_a_row = 0
        self._close_job(job, write)

    def crash(self, jobs: Sequence[Job], error: BaseException) -> None:
        """One error that ends all of `jobs`."""
        is_ours = isinstance(error, LrsearchError)
        cause = hide_known_secrets(str(error) if is_ours else "".join(traceback.format_exception(error)))
        # A job that crashes again is that job's fault, and has its own limit. New jobs point at this worker,
        # unless others are training well beside them.
        is_news = not {job.key for job in jobs} <= self._crashed
        self._crashed.update(job.key for job in jobs)
        for job in jobs:
            self.fail(job, Outcome.CRASHED, cause)
        self._crashes_in_a_row += is_news and not any(job.history for job in self._open.values())
        if self._crashes_in_a_row >= MOST_CRASHES_IN_A_ROW:
            raise LrsearchError(f"A worker stopped after {MOST_CRASHES_IN_A_ROW} crashes in a row:\n{cause}")
        self._notify(f"A trial crashed: {cause.strip().splitlines()[-1]}")

    def fail(self, job: Job, kind: Outcome, message: str) -> None:
        self._close_job(job, partial(self._write_failure, job, kind, message))

    def revoke(self, job: Job, kind: Outcome, message: str) -> None:
        def write() -> None:
            with suppress(UpdateFinishedTrialError):
                self._write_failure(job, kind, message)
            job.revoked = True

        self._background.send(write).result()

    def _write_failure(self, job: Job, kind: Outcome, message: str) -> None:
        self._store([job])
        with self._database.lock():
            fail_trial(self._database, job.claim.trial.id, kind, message)

    def _close_job(self, job: Job, write: Callable[[], None]) -> None:
        def unless_revoked() -> None:
            with suppress(UpdateFinishedTrialError):
                if not job.revoked:
                    write()
            self._dispatcher.held.discard(job.claim.trial.id)

        del self._open[job.claim.trial.id]
        self._background.send(unless_revoked)

    def _store_open(self) -> None:
        self._store(list(self._open.copy().values()))

    def _store(self, jobs: list[Job]) -> None:
        reports = {
            job: Report(
                job.claim.trial.id, job.history[job.stored :], job.stored, dict(job.live.pruner_notes)
            )
            for job in jobs
            if job.stored < len(job.history) and not job.revoked
        }
        stored = report_epochs(self._database, list(reports.values())) if reports else set()
        for job, report in reports.items():
            job.stored += len(report.epochs)
            job.revoked = report.trial_id not in stored

    def _fill(self, wanted: int) -> None:
        while self._claim_one(wanted):
            pass

    def _top_up(self) -> None:
        """One trial at a time, so that results are stored in between and the sampler learns from them."""
        if self._claim_one(self._wanted):
            self._background.send_once(self._top_up)

    def _claim_one(self, wanted: int) -> bool:
        closing = self._background.closing.is_set()
        if len(self._ready) >= wanted or closing or not (claim := self._dispatcher.claim()):
            return False
        self._ready.append(claim)
        return True

    def _beat(self) -> None:
        self.roster.beat()
        self._background.send_once(self._dispatcher.tidy)
        if self.roster.is_senior():
            self._background.send_once(self._chore)
