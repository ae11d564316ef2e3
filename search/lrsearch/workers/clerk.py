"""Does a worker's database work on other threads, so that training never waits for it."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from optuna.exceptions import UpdateFinishedTrialError

from lrsearch.config.runs import EpochResult
from lrsearch.dashboard.publishing import Publisher
from lrsearch.study.database import DatabaseError
from lrsearch.study.roster import Roster
from lrsearch.study.stored import StoredStudy
from lrsearch.study.trials import Outcome
from lrsearch.study.writing import Ending, Report, end_trial, fail_trial, report_epochs
from lrsearch.workers.assignment import Death
from lrsearch.workers.checkpoints import Checkpoints
from lrsearch.workers.dispatcher import Claim, Dispatcher

News: TypeAlias = dict[Claim, tuple[Sequence[EpochResult], dict[str, Any]]]
"""Each trial's history, and what the pruner noted about it."""


class Clerk:
    """Errands run one at a time, in order, and each is repeated until the database takes it.

    Heartbeats have a thread of their own, so that they go on while an errand waits for the lock.
    """

    def __init__(
        self,
        study: StoredStudy,
        device: str,
        engine: str,
        checkpoints: Checkpoints,
        notify: Callable[[str], None],
        deaths: Sequence[Death],
    ) -> None:
        self._publisher = Publisher(study)
        self._database = study.database
        self._checkpoints = checkpoints
        self._notify = notify
        self._roster = self._database.patiently(lambda: Roster(study, device, engine), notify)
        self.number = self._roster.me.number
        self.crashed_jobs: set[str] = set()
        self._dispatcher = Dispatcher(study, self._roster, self.crashed_jobs, deaths)
        for death in deaths:
            self._database.patiently(partial(self._roster.strike_off, death.worker), notify)
            self.crashed_jobs.update(death.jobs)
        self._errands = ThreadPoolExecutor(1, "clerk")
        self._pending: dict[str, Future[None]] = {}
        self._ready: deque[Claim] = deque()
        self._wanted = 0
        self._news: News = {}
        self._news_lock = threading.Lock()
        self._closing = threading.Event()
        self._error: BaseException | None = None
        threading.Thread(target=self._guarded, args=(self._keep_beating,), daemon=True).start()

    @property
    def study_is_done(self) -> bool:
        return self._dispatcher.done

    def note_engine(self, engine: str) -> None:
        """A pack that shrinks may move to another engine."""
        self._roster.engine = engine

    def take(self, most: int, *, reserve: int, wait: bool) -> list[Claim]:
        """Up to `most` trials to train. `reserve` more are sampled meanwhile, ready for the next call."""
        if wait:
            self._send(lambda: self._fill(most)).result()
        if self._error:
            raise self._error
        claims = [self._ready.popleft() for _ in range(min(most, len(self._ready)))]
        self._wanted = (0 if wait else most - len(claims)) + reserve
        if self._wanted:
            self._send_once("top up", self._top_up)
        return claims

    def report(self, news: News) -> None:
        with self._news_lock:
            self._news |= news
        self._send(self._store_news)

    def end(self, claim: Claim, history: Sequence[EpochResult], ending: Ending) -> None:
        def write() -> None:
            end_trial(self._database, claim.trial.id, history, ending)
            self._dispatcher.held.discard(claim.trial.id)
            self._checkpoints.discard(claim)

        self._send_for(claim, write)

    def fail(self, claim: Claim, kind: Outcome, message: str) -> None:
        def write() -> None:
            with self._database.lock():
                fail_trial(self._database, claim.trial.id, kind, message)
            self._dispatcher.held.discard(claim.trial.id)

        if kind is Outcome.CRASHED:
            self.crashed_jobs.add(claim.trial.job)
        self._send_for(claim, write)

    def catch_up(self) -> None:
        """Read what the other workers have done, for the next round of pruning."""
        self._send_once("tidy", self._dispatcher.tidy)

    def close(self, timeout: float | None = None) -> None:
        """Store what is still on its way, hand back every trial that is not over, and leave the roster."""

        def leave() -> None:
            self._roster.leave()
            self._dispatcher.held.clear()
            self._dispatcher.tidy()
            self._publish(final=True)

        self._closing.set()
        with suppress(TimeoutError):
            self._send(leave).result(timeout)

    def _store_news(self) -> None:
        """Only the latest of each trial: epochs may end faster than a long history can be written."""
        with self._news_lock:
            news = self._news.copy()
        if not news:
            return
        reports = [
            Report(claim.trial.id, each[0], claim.stored_epochs, each[1]) for claim, each in news.items()
        ]
        stored = report_epochs(self._database, reports)
        with self._news_lock:
            self._news = {claim: each for claim, each in self._news.items() if each is not news.get(claim)}
        for claim, (history, _) in news.items():
            claim.stored_epochs = len(history)
            if claim.trial.id not in stored:
                self._revoke(claim)

    def _fill(self, wanted: int) -> None:
        while self._claim_one(wanted):
            pass

    def _top_up(self) -> None:
        """One trial to an errand, so that results are stored in between and the sampler learns from them."""
        if self._claim_one(self._wanted):
            self._pending["top up"] = self._send(self._top_up)

    def _claim_one(self, wanted: int) -> bool:
        if len(self._ready) >= wanted or self._closing.is_set() or not (claim := self._dispatcher.claim()):
            return False
        self._ready.append(claim)
        return True

    def _keep_beating(self) -> None:
        while not self._closing.wait(self._roster.interval):
            self._database.patiently(self._roster.beat)
            self.catch_up()
            if self._roster.is_senior():
                self._send_once("publish", self._publish)

    def _publish(self, final: bool = False) -> None:
        try:
            self._publisher.update(final)
        except DatabaseError:
            raise
        except Exception as error:  # No picture is worth a trial.
            self._notify(f"Cannot update the dashboard's figures: {error!r}")

    def _send_for(self, claim: Claim, write: Callable[[], None]) -> None:
        def unless_revoked() -> None:
            try:
                if not claim.revoked:
                    write()
            except UpdateFinishedTrialError:
                self._revoke(claim)

        self._send(unless_revoked)

    def _revoke(self, claim: Claim) -> None:
        claim.revoked = True
        self._dispatcher.held.discard(claim.trial.id)

    def _send_once(self, purpose: str, errand: Callable[[], object]) -> None:
        """Skip an errand that is already waiting its turn."""
        if purpose not in self._pending or self._pending[purpose].done():
            self._pending[purpose] = self._send(errand)

    def _send(self, errand: Callable[[], object]) -> Future[None]:
        return self._errands.submit(self._guarded, lambda: self._database.patiently(errand, self._notify))

    def _guarded(self, action: Callable[[], object]) -> None:
        """After an error that patience cannot cure, do nothing more, and let `take` raise it."""
        try:
            if self._error is None:
                action()
        except Exception as error:
            self._error = error
