"""A worker's round: fill the pack, train an epoch, report, prune."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from lrsearch.config.runs import GridEpoch
from lrsearch.errors import LrsearchError
from lrsearch.passwords import hide_known_secrets
from lrsearch.study.advisor import Advisor, Contender
from lrsearch.study.jobs import is_confirmation, is_searched, keeps_pictures, may_prune
from lrsearch.study.trials import Outcome
from lrsearch.study.writing import Ending
from lrsearch.training.loop import PackLost, PackShrunk, Run
from lrsearch.workers.assignment import Activity
from lrsearch.workers.checkpoints import Checkpoints
from lrsearch.workers.clerk import Clerk
from lrsearch.workers.dispatcher import Claim
from lrsearch.workers.joining import Post

MOST_CRASHES_IN_A_ROW = 3
IDLE_SECONDS = 0.25
PATIENCE = 10
"""An epoch has hung once it takes this many times the longest so far, and more seconds than this too."""


@dataclass(eq=False)
class _Seat:
    claim: Claim
    contender: Contender
    saved_at: float = field(default_factory=time.monotonic)


class Worker:
    def __init__(
        self,
        post: Post,
        notify: Callable[[str], None],
        on_result: Callable[[], None],
        on_activity: Callable[[Activity], None],
    ) -> None:
        self._study = post.study
        self._pack = post.pack
        self._notify = notify
        self._on_result = on_result
        self._on_activity = on_activity
        self._longest_round = post.epoch_seconds
        self._advisor = Advisor(post.study.header)
        self._checkpoints = Checkpoints(post.study.header.id)
        self._seats: dict[Run, _Seat] = {}
        self._crashes_in_a_row = 0
        self.clerk = Clerk(
            post.study, post.device, post.pack.engine_name, self._checkpoints, notify, post.deaths
        )

    def work(self) -> None:
        """Train until the study is done."""
        while True:
            while self._pack.notes:
                self._notify(self._pack.notes.pop(0))
            free = self._pack.size - len(self._seats)
            if not self._seats:
                self._announce([])
            claims = self.clerk.take(free, reserve=self._pack.size // 2, wait=not self._seats)
            if claims or self._seats:
                self._announce([*claims, *(seat.claim for seat in self._seats.values())])
                started = time.monotonic()
                self._round(claims)
                self._longest_round = max(self._longest_round, time.monotonic() - started)
            elif self.clerk.study_is_done:
                self._checkpoints.clear()
                return
            else:
                # Others are still training: a retry or the confirmation may yet need this worker.
                time.sleep(IDLE_SECONDS)

    def _announce(self, claims: list[Claim]) -> None:
        patience = max(PATIENCE * max(1.0, self._longest_round), self._study.settings.faults.grace)
        self._on_activity(Activity(self.clerk.number, [claim.trial.job for claim in claims], patience))

    def _round(self, newcomers: list[Claim]) -> None:
        """Each error goes to the trials that may have caused it, and no further. `sys.exit` is one too."""
        for claim in newcomers:
            try:
                run = self._pack.add(claim.trial.spec, self._checkpoints.to_resume(claim))
            except BaseException as error:
                self._crash([claim], error)
            else:
                self._seats[run] = _Seat(claim, Contender(claim.trial.number, claim.trial.spec))
        try:
            self._pack.train_epoch()
        except PackShrunk as shrunk:
            self.clerk.note_engine(self._pack.engine_name)
            for run in shrunk.evicted:
                self.clerk.fail(self._seats.pop(run).claim, Outcome.RETURNED, str(shrunk))
            return
        except PackLost as error:
            self._crash([seat.claim for seat in self._seats.values()], error)
            raise
        except BaseException as error:
            self._crash([self._vacate(run) for run in list(self._seats)], error)
            return
        for run in list(self._seats):
            if run.error:
                self._crash([self._vacate(run)], run.error)
        self._judge()

    def _vacate(self, run: Run) -> Claim:
        self._pack.remove(run)
        return self._seats.pop(run).claim

    def _judge(self) -> None:
        contenders = []
        for run, seat in self._seats.items():
            seat.contender.signal = [epoch.averaged_accuracy for epoch in run.history]
            seat.contender.grids = [epoch.grid for epoch in run.history if isinstance(epoch, GridEpoch)]
            if not run.finished and may_prune(seat.claim.trial.job):
                contenders.append(seat.contender)
            elif run.finished and is_searched(seat.claim.trial.job):
                score = None if run.diverged or run.dead else run.history[-1].accuracy
                self._advisor.note_ending(seat.contender, score)
        pruned = self._advisor.to_prune(self._study.trials, contenders) if contenders else set()

        self.clerk.report(
            {
                seat.claim: (tuple(run.history), dict(seat.contender.pruner_notes))
                for run, seat in self._seats.items()
            }
        )
        for run, seat in list(self._seats.items()):
            try:
                if self._settle(
                    run, seat, may_prune(seat.claim.trial.job) and seat.claim.trial.number in pruned
                ):
                    self._vacate(run)
            except BaseException as error:  # The task's code also scores the test data and is checkpointed.
                self._crash([self._vacate(run)], error)
        self.clerk.catch_up()

    def _settle(self, run: Run, seat: _Seat, pruned: bool) -> bool:
        """End the run if it is over, and say whether it is."""
        claim = seat.claim
        if claim.revoked:
            self._notify(f"Trial {claim.trial.number} was given to another worker meanwhile; dropping it.")
        elif run.finished or pruned:
            self.clerk.end(claim, tuple(run.history), self._ending(run, claim))
            self._crashes_in_a_row = 0
            self._on_result()
        else:
            self._save_if_due(run, seat)
            return False
        return True

    def _ending(self, run: Run, claim: Claim) -> Ending:
        replay = run.schedule if run.schedule != run.spec.schedule else None
        if run.diverged or run.dead:
            return Ending(Outcome.DIVERGED if run.diverged else Outcome.DEAD, replay)
        if not run.finished:
            return Ending(Outcome.PRUNED, replay)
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

    def _crash(self, claims: list[Claim], error: BaseException) -> None:
        is_ours = isinstance(error, LrsearchError)
        cause = hide_known_secrets(str(error) if is_ours else "".join(traceback.format_exception(error)))
        # A job that crashes again is that job's fault, and has its own limit. New jobs point at this worker,
        # unless others are training well beside them.
        is_news = not {claim.trial.job for claim in claims} <= self.clerk.crashed_jobs
        self._crashes_in_a_row += is_news and not any(run.history and not run.error for run in self._seats)
        for claim in claims:
            self.clerk.fail(claim, Outcome.CRASHED, cause)
        if self._crashes_in_a_row >= MOST_CRASHES_IN_A_ROW:
            raise LrsearchError(f"A worker stopped after {MOST_CRASHES_IN_A_ROW} crashes in a row:\n{cause}")
        self._notify(f"A trial crashed: {cause.strip().splitlines()[-1]}")
