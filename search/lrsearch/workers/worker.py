"""A worker's round: fill the packs, train an epoch, report, and end what is over."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from lrsearch.config.params import usual_values
from lrsearch.dashboard.publishing import Publisher
from lrsearch.jobs.queue import Job, JobQueue
from lrsearch.records.trials import Outcome
from lrsearch.training.loop import Pack, PackLost, PackShrunk, Run
from lrsearch.workers.assignment import PATIENCE, Activity, patience
from lrsearch.workers.task_setup import WorkerSetup
from lrsearch.workers.tasks import untrained_seeds


@dataclass(eq=False)
class _Seat:
    job: Job
    pack: Pack
    saved_at: float = field(default_factory=time.monotonic)


class Worker:
    """Each error goes to the jobs that may have caused it, and no further. `sys.exit` is one too."""

    def __init__(
        self,
        setup: WorkerSetup,
        notify: Callable[[str], None],
        on_result: Callable[[], None],
        on_activity: Callable[[Activity], None],
    ) -> None:
        self._study, self._packs = setup.study, setup.packs
        self._notify, self._on_result, self._on_activity = notify, on_result, on_activity
        peers = [(t.active[1] - t.active[0]) / t.epochs for t in setup.study.trials if t.score is not None]
        self._longest_round, self._forecast = median(peers or [0.0]), setup.epoch_seconds
        self._waiting: list[Job] = []
        """Taken, but with no seat yet in a pack of their kind."""
        self._seats: dict[Run, _Seat] = {}
        self._has_caught_up = False
        engine, publish = setup.packs.latest.engine_name, Publisher(setup.study, notify).update
        self.queue = JobQueue(setup.study, setup.device, engine, notify, setup.deaths, publish)

    def work(self) -> None:
        """Train until the study is done."""
        while self._take_jobs():
            started = time.monotonic()
            self._announce()
            for job in list(self._waiting):
                self._seat(job)
            self._train_epochs()
            self._report_and_end()
            self._longest_round = max(self._longest_round, time.monotonic() - started)
            # One from a few examples can be far too high. Some of it stays, for the test data.
            self._forecast = min(self._forecast, 3 * self._longest_round)
            if not self._jobs() and self.queue.roster.is_senior():
                self._catch_up()
        self._catch_up()

    def _catch_up(self) -> None:
        """Score untrained models, if the first check found that too slow to wait for."""
        definition = self._study.definition
        if definition.task.untrained or self._has_caught_up:
            return
        self._has_caught_up, settings = True, definition.first_settings
        self._announce()
        self._notify("Scoring untrained models on all the data, to measure the trials against.")
        # A new pack, as a run may have left the last on a coarse grid.
        pack = self._packs.make(usual_values(settings.run_params()), wanted=1)
        self.queue.note_untrained(pack.rehearse(untrained_seeds(settings), test=True, hurry=False).untrained)

    def _jobs(self) -> list[Job]:
        return [*self._waiting, *(seat.job for seat in self._seats.values())]

    def _take_jobs(self) -> bool:
        def room() -> tuple[int, int]:
            """For how many more, and how many to have ready beyond those."""
            capacity = self._packs.capacity(alike=any(job.wants_test_score for job in self._jobs()))
            return max(0, capacity - len(self._jobs())), capacity // 2

        was_idle = not self._jobs()
        if was_idle:
            self._announce()
            free, reserve = room()
            self._waiting = self.queue.wait_for(free, reserve=reserve)
        free, reserve = room()
        if self._jobs() and (free or not was_idle):
            self._waiting += self.queue.take(free, reserve=reserve, wait=was_idle)
        return bool(self._jobs())

    def _announce(self, slack: float = 1) -> None:
        hangs = max((job.claim.hangs for job in self._jobs()), default=0)
        allowed = slack * patience(
            max(self._longest_round, self._forecast), self._study.settings.faults.grace, hangs
        )
        self._on_activity(Activity(self.queue.roster.me.number, [job.key for job in self._jobs()], allowed))

    def _seat(self, job: Job) -> None:
        params = job.spec.params
        wanted = sum(
            self._packs.kind(other.spec.params) == self._packs.kind(params) for other in self._waiting
        )
        try:
            if not (pack := self._packs.find(params, wanted)):
                # Another model or batch size may be far slower than any so far.
                self._announce(slack=PATIENCE)
                pack = self._packs.make(params, wanted)
                self.queue.roster.engine = pack.engine_name
                forecast = pack.rehearse([job.spec.seed], test=False).epoch_seconds
                self._forecast = max(self._forecast, forecast)
                self._announce(slack=len(list(self._packs)))
            if len(pack.runs) == pack.size:
                return
            run = pack.add(job.spec, job.earlier_checkpoint, signal=job.wants_signal)
            self._seats[run] = _Seat(job, pack)
        except BaseException as error:
            job.crash(error)
            if isinstance(error, PackLost):
                raise
        self._waiting.remove(job)

    def _train_epochs(self) -> None:
        """A method of its own, so that no variable keeps a pack's memory from the next."""
        for pack in self._packs:
            while pack.notes:
                self._notify(pack.notes.pop(0))
            self._train_epoch(pack)

    def _train_epoch(self, pack: Pack) -> None:
        try:
            pack.train_epoch()
        except PackShrunk as shrunk:
            self.queue.roster.engine = pack.engine_name
            for run in shrunk.evicted:
                self._seats.pop(run).job.hand_back(str(shrunk))
        except BaseException as error:
            ours = [run for run, seat in self._seats.items() if seat.pack is pack]
            self.queue.crash([self._vacate(run) for run in ours], error)
            if isinstance(error, PackLost):
                raise

    def _report_and_end(self) -> None:
        for run, seat in self._seats.items():
            for epoch in run.history[len(seat.job.history) :]:
                seat.job.report(epoch)
        # Those that are over go first, so that the others are judged against their results.
        for run in sorted(self._seats, key=lambda run: not run.finished):
            seat = self._seats[run]
            try:
                if run.error:
                    raise run.error
                if not (run.finished or seat.job.should_stop()):
                    self._save_if_due(run, seat)
                    continue
                self._finish(run, seat)
                self._on_result()
            except BaseException as error:  # The task's code also scores the test data, and is checkpointed.
                seat.job.crash(error)
            self._vacate(run)

    def _finish(self, run: Run, seat: _Seat) -> None:
        job, replay = seat.job, run.schedule if run.schedule != run.spec.schedule else None
        if run.diverged or run.dead:
            job.finish(Outcome.DIVERGED if run.diverged else Outcome.DEAD, replay=replay)
            return
        test_score = seat.pack.test(run) if job.wants_test_score and run.finished else None
        attachments = seat.pack.attachments() if job.wants_attachments else None
        job.finish(replay=replay, test_score=test_score, attachments=attachments)

    def _vacate(self, run: Run) -> Job:
        seat = self._seats.pop(run)
        seat.pack.remove(run)
        return seat.job

    def _save_if_due(self, run: Run, seat: _Seat) -> None:
        if time.monotonic() - seat.saved_at < self._study.settings.faults.checkpoint_every:
            return
        try:
            seat.pack.checkpoint(run, seat.job.checkpoint)
        except OSError as error:
            folder = seat.job.checkpoint.parent
            self._notify(f"Cannot write to {folder} ({error.strerror}): a retry would start over.")
        seat.saved_at = time.monotonic()
