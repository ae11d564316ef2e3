"""Does a worker's database work on other threads, so that training never waits for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from lrsearch.store.database import Database


class Background:
    """Actions run one at a time, in order, and each is repeated until the database takes it."""

    def __init__(self, database: Database, notify: Callable[[str], None]) -> None:
        self._database = database
        self._notify = notify
        self._executor = ThreadPoolExecutor(1, "database")
        self._waiting: set[Callable[[], object]] = set()
        self._error: BaseException | None = None
        self.closing = threading.Event()

    def send(self, action: Callable[[], object]) -> Future[None]:
        return self._executor.submit(self._guarded, lambda: self._database.patiently(action, self._notify))

    def send_once(self, action: Callable[[], object]) -> None:
        """Skip an action that is already waiting its turn."""

        def begin() -> None:
            self._waiting.discard(action)
            action()

        if action not in self._waiting:
            self._waiting.add(action)
            self.send(begin)

    def repeat(self, action: Callable[[], object], interval: Callable[[], float]) -> None:
        """On a thread of its own, so that it goes on while another action waits for the lock."""

        def keep_on() -> None:
            while not self.closing.wait(interval()):
                self._database.patiently(action)

        threading.Thread(target=self._guarded, args=(keep_on,), daemon=True).start()

    def check(self) -> None:
        """Raise an error that patience could not cure. After one, nothing more is done."""
        if self._error:
            raise self._error

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            if self._error is None:
                action()
        except Exception as error:
            self._error = error
