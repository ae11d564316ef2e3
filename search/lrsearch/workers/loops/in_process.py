"""A loop as a worker in the process that called `tune`, which is left as it was found."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import optuna

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.integrations.loop import Function, Loop
from lrsearch.integrations.order import Order
from lrsearch.integrations.ranks import Ranks
from lrsearch.jobs.checkpoints import checkpoint_root
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.store.database import Database
from lrsearch.workers.assignment import Activity, Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.loops.from_file import refuse_tune_while_loading
from lrsearch.workers.loops.setup import set_up_loop
from lrsearch.workers.loops.worker import LoopWorker
from lrsearch.workers.progress import Progress
from lrsearch.workers.signals import HAND_BACK_SECONDS, stop_signals

_TICK_SECONDS = 1.0


class _Signalled(BaseException):
    """Not `SystemExit`, which from within a function is that function's crash."""


def tune_here(function: Function, settings: Settings, assignment: Assignment, quiet: bool) -> Best:
    refuse_tune_while_loading()
    ranks = Ranks.find()
    loop = Loop(function, settings, checkpoint_root(), ranks)
    if ranks and not ranks.leads:
        return _follow(loop, ranks)
    try:
        with _unwinding_on_signals(), _optuna_hushed():
            best = _lead(loop, assignment, quiet)
    except LrsearchError as error:
        if ranks:
            ranks.abandon(str(error))
        raise
    if ranks:
        ranks.send(best)
    return best


def _follow(loop: Loop, ranks: Ranks) -> Best:
    while isinstance(message := ranks.receive(), Order):
        loop.run(message)
    if isinstance(message, str):
        raise LrsearchError(message)
    assert isinstance(message, Best)
    return message


def _lead(loop: Loop, assignment: Assignment, quiet: bool) -> Best:
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(assignment.storage)))
        # The function prints too, so no line can be redrawn in place.
        progress = stack.enter_context(Progress(database, assignment.name, quiet=quiet, in_place=False))
        joining = Joining(assignment, progress.note)
        stack.callback(joining.database.close)
        setup = set_up_loop(joining, loop)
        watchdog, device = _Watchdog(progress.update), str(setup.first.run.device or "unknown")
        worker = LoopWorker(setup, device, progress.note, (), lambda: None, watchdog.note)
        try:
            with watchdog.watching(worker, progress.note):
                worker.work()
        except BaseException:
            worker.queue.close(HAND_BACK_SECONDS)
            progress.note("Stopped. Every result so far is stored; the same call goes on from here.")
            raise
        worker.queue.close()
        return joining.patiently(lambda: Best(Summary(setup.study)))


class _Watchdog:
    """Shows progress, and takes a hung trial back. Unlike a supervisor, it cannot end the function."""

    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick
        self._activity: Activity | None = None
        self._stalled = 0.0
        self._caller = threading.get_ident()

    def note(self, activity: Activity) -> None:
        self._activity, self._stalled = activity, 0.0

    @contextmanager
    def watching(self, worker: LoopWorker, notify: Callable[[str], None]) -> Iterator[None]:
        def watch() -> None:
            # Ticks are counted, and not the clock, so that time spent suspended is not.
            while not ended.wait(_TICK_SECONDS):
                self._tick()
                self._stalled += _TICK_SECONDS
                activity, job = self._activity, worker.job
                if activity and job and not job.revoked and self._stalled > activity.patience:
                    stack = "".join(traceback.format_stack(sys._current_frames()[self._caller])[-6:])
                    cause = (
                        f"It made no progress for {self._stalled:.0f} s (if that can be, raise "
                        f"faults.grace). It is here:\n{stack.rstrip()}"
                    )
                    job.declare_hung(cause)
                    notify(f"Trial {job.live.number} is open to other workers again. {cause}")

        ended = threading.Event()
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """So that SIGTERM hands the trial back, as Ctrl-C does. A handler of the user's own stays."""
    is_main, pid = threading.current_thread() is threading.main_thread(), os.getpid()
    before = {number: signal.getsignal(number) for number in stop_signals() if is_main}

    def unwind(number: int, frame: object) -> None:
        if os.getpid() != pid:  # A forked loader.
            os._exit(128 + number)
        raise _Signalled(number)

    for number, handler in before.items():
        if handler == signal.SIG_DFL:
            signal.signal(number, unwind)
    try:
        yield
    except _Signalled as signalled:
        raise SystemExit(128 + signalled.args[0]) from None
    finally:
        for number, handler in before.items():  # Lightning leaves Ctrl-C ignored.
            if handler is not None:
                signal.signal(number, handler)


@contextmanager
def _optuna_hushed() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
