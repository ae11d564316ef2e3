"""A loop's round: take a job, call the function, and store what became of it."""

import shutil
import time
from collections.abc import Callable, Sequence
from statistics import median

from lrsearch.dashboard.publishing import Publisher
from lrsearch.integrations.order import Mistake, Order
from lrsearch.jobs.dispatcher import Death
from lrsearch.jobs.queue import Job, JobQueue
from lrsearch.records.epochs import EpochResult
from lrsearch.records.trials import Outcome, Trial
from lrsearch.workers.assignment import Activity, patience
from lrsearch.workers.loops.setup import LoopSetup

ENGINE = "loop"


class LoopWorker:
    def __init__(
        self,
        setup: LoopSetup,
        device: str,
        notify: Callable[[str], None],
        deaths: Sequence[Death],
        on_result: Callable[[], None],
        on_activity: Callable[[Activity], None],
    ) -> None:
        self._study, self._loop = setup.study, setup.loop
        self._on_result, self._on_activity = on_result, on_activity
        peers = [trial.active[1] - trial.active[0] for trial in setup.study.trials if trial.score is not None]
        self._unseen_pause = max(setup.first.full_seconds, median(peers or [0]))
        """Until a run has finished here, any part of one may pass with no update and no report."""
        self._longest_pause = 0.0
        self._alive_at = self._announced_at = 0.0
        self.job: Job | None = None
        self._loop.on_life = self._note_life
        self.queue = JobQueue(
            setup.study, device, ENGINE, notify, deaths, Publisher(setup.study, notify).update
        )

    def work(self) -> None:
        """Train until the study is done."""
        self._announce()
        for job in self.queue:
            self.job, self._alive_at = job, time.monotonic()
            self._announce()
            self._train(job)
            self.job = None
            self._announce()

    def _train(self, job: Job) -> None:
        def hear(result: EpochResult) -> bool:
            job.report(result)
            return job.should_stop()

        order = self._order(job)
        try:
            run = self._loop.run(order, hear)
        except (Exception, SystemExit) as error:
            if isinstance(error, Mistake) and not order.may_resume:
                job.hand_back(str(error))
                raise
            if order.may_resume and len(job.history) <= len(order.earlier):
                # A checkpoint that was cut off would fail every retry.
                shutil.rmtree(order.folder, ignore_errors=True)
            job.crash(error)
            if self._loop.ranks:  # The others may be anywhere in the run.
                raise
            return
        self._note_life()
        if not (run.stopped or run.diverged):
            job.history, self._unseen_pause = run.history, self._unseen_pause if job.spec.length else 0.0
        replay = run.feedback.schedule if run.feedback.schedule != job.spec.schedule else None
        job.finish(Outcome.DIVERGED if run.diverged else None, replay=replay)
        self._on_result()

    def _order(self, job: Job) -> Order:
        folder, training = job.inherit_folder(), self._study.settings.training
        may_resume = folder.is_dir() and any(folder.iterdir())
        furthest = max(reversed(job.claim.earlier), key=lambda attempt: attempt.progress, default=None)
        finished = (trial.epochs for trial in self._study.trials if trial.score is not None)
        return self._loop.order(
            job.spec,
            folder,
            may_resume=may_resume,
            earlier=_reports(furthest) if furthest and may_resume else (),
            usual_reports=None
            if job.spec.length
            else next(finished, None if training.steps else training.epochs),
        )

    def _note_life(self) -> None:
        now = time.monotonic()
        self._longest_pause, self._alive_at = max(self._longest_pause, now - self._alive_at), now
        if now - self._announced_at > 1:
            self._announce()

    def _announce(self) -> None:
        jobs, self._announced_at = [self.job] if self.job else [], time.monotonic()
        longest, grace = max(self._longest_pause, self._unseen_pause), self._study.settings.faults.grace
        allowed = patience(longest, grace, hangs=sum(job.claim.hangs for job in jobs))
        self._on_activity(Activity(self.queue.roster.me.number, [job.key for job in jobs], allowed))


def _reports(trial: Trial) -> list[EpochResult]:
    columns = zip(*map(trial.curve, ("score", "seconds", "step", "total_steps")), strict=True)
    return [
        EpochResult(None, score, score, seconds, {"step": step, "total_steps": total})
        for score, seconds, step, total in columns
    ]
