"""A worker's round: fill the pack, train an epoch, report, prune."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from lrsearch.config.runs import GridEpoch
from lrsearch.errors import LrsearchError
from lrsearch.study.advisor import Advisor, Contender
from lrsearch.study.jobs import is_confirmation, is_searched, keeps_pictures, may_prune
from lrsearch.study.trials import Outcome
from lrsearch.study.writing import Ending
from lrsearch.training.loop import PackLost, PackShrunk, Run
from lrsearch.workers.checkpoints import Checkpoints
from lrsearch.workers.clerk import Clerk
from lrsearch.workers.dispatcher import Claim
from lrsearch.workers.joining import Post

MOST_CRASHES_IN_A_ROW = 3
IDLE_SECONDS = 0.25


@dataclass(eq=False)
class _Seat:
    claim: Claim
    contender: Contender
    saved_at: float = field(default_factory=time.monotonic)


class Worker:
    def __init__(self, post: Post, notify: Callable[[str], None], on_result: Callable[[], None]) -> None:
        self._study = post.study
        self._pack = post.pack
        self._notify = notify
        self._on_result = on_result
        self._advisor = Advisor(post.study.header)
        self._checkpoints = Checkpoints(post.study.header.id)
        self._seats: dict[Run, _Seat] = {}
        self._crashes_in_a_row = 0
        self.clerk = Clerk(post.study, post.device, post.pack.engine_name, self._checkpoints, notify)

    def work(self) -> None:
        """Train until the study is done."""
        while True:
            while self._pack.notes:
                self._notify(self._pack.notes.pop(0))
            free = self._pack.size - len(self._seats)
            claims = self.clerk.take(free, reserve=self._pack.size // 2, wait=not self._seats)
            if claims or self._seats:
                self._round(claims)
            elif self.clerk.study_is_done:
                self._checkpoints.clear()
                return
            else:
                # Others are still training: a retry or the confirmation may yet need this worker.
                time.sleep(IDLE_SECONDS)

    def _round(self, newcomers: list[Claim]) -> None:
        try:
            for claim in newcomers:
                run = self._pack.add(claim.trial.spec, self._checkpoints.to_resume(claim))
                self._seats[run] = _Seat(claim, Contender(claim.trial.number, claim.trial.spec))
            self._pack.train_epoch()
            self._judge()
        except PackShrunk as shrunk:
            self.clerk.note_engine(self._pack.engine_name)
            for run in shrunk.evicted:
                self.clerk.fail(self._seats.pop(run).claim, Outcome.RETURNED, str(shrunk))
        except PackLost:
            raise  # A worker that leaves hands its trials back.
        except Exception as error:
            cause = str(error) if isinstance(error, LrsearchError) else traceback.format_exc()
            self._crash({*newcomers, *(seat.claim for seat in self._seats.values())}, cause)

    def _judge(self) -> None:
        contenders = []
        for run, seat in self._seats.items():
            seat.contender.signal = [epoch.averaged_accuracy for epoch in run.history]
            seat.contender.grids = [epoch.grid for epoch in run.history if isinstance(epoch, GridEpoch)]
            if not run.finished and may_prune(seat.claim.trial.job):
                contenders.append(seat.contender)
            elif run.finished and is_searched(seat.claim.trial.job):
                self._advisor.note_ending(seat.contender, None if run.diverged else run.history[-1].accuracy)
        pruned = self._advisor.to_prune(self._study.trials, contenders) if contenders else set()

        self.clerk.report(
            {
                seat.claim: (tuple(run.history), dict(seat.contender.pruner_notes))
                for run, seat in self._seats.items()
            }
        )
        for run, seat in list(self._seats.items()):
            claim = seat.claim
            if claim.revoked:
                self._notify(
                    f"Trial {claim.trial.number} was given to another worker meanwhile; dropping it."
                )
            elif run.finished or (may_prune(claim.trial.job) and claim.trial.number in pruned):
                self.clerk.end(claim, tuple(run.history), self._ending(run, claim))
                self._crashes_in_a_row = 0
                self._on_result()
            else:
                self._save_if_due(run, seat)
                continue
            self._pack.remove(run)
            del self._seats[run]
        self.clerk.catch_up()

    def _ending(self, run: Run, claim: Claim) -> Ending:
        replay = run.schedule if run.schedule != run.spec.schedule else None
        if run.diverged or not run.finished:
            return Ending(Outcome.DIVERGED if run.diverged else Outcome.PRUNED, replay)
        test_accuracy = self._pack.test(run) if is_confirmation(claim.trial.job) else None
        pictures = self._pack.pictures() if run.spec.ladder and keeps_pictures(claim.trial.job) else ()
        return Ending(Outcome.FINISHED, replay, test_accuracy, pictures)

    def _save_if_due(self, run: Run, seat: _Seat) -> None:
        if time.monotonic() - seat.saved_at < self._study.settings.faults.checkpoint_every:
            return
        try:
            self._pack.checkpoint(run, self._checkpoints.path(seat.claim.trial.id))
        except OSError as error:
            self._notify(
                f"Cannot write to {self._checkpoints.folder} ({error.strerror}): a retry would start over."
            )
        seat.saved_at = time.monotonic()

    def _crash(self, claims: set[Claim], cause: str) -> None:
        # A job that crashes again is that job's fault, and has its own limit. New jobs point at this worker.
        self._crashes_in_a_row += not {claim.trial.job for claim in claims} <= self.clerk.crashed_jobs
        for claim in claims:
            self.clerk.fail(claim, Outcome.CRASHED, cause)
        if self._crashes_in_a_row >= MOST_CRASHES_IN_A_ROW:
            raise LrsearchError(f"A worker stopped after {MOST_CRASHES_IN_A_ROW} crashes in a row:\n{cause}")
        self._notify(f"A trial crashed: {cause.strip().splitlines()[-1]}")
        self._seats.clear()
        for run in self._pack.runs:
            self._pack.remove(run)
