"""The main program of a worker process: `python -m lrsearch.workers.process`.

It reads its assignment from standard input and writes JSON messages to standard output. It stops, and
hands its trials back, on SIGINT, SIGTERM and SIGHUP, and when standard input closes, which is how its
supervisor says "stop" and also what happens if the supervisor is killed.
"""

import faulthandler
import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import NoReturn

from lrsearch.errors import UNDER_WAY, LrsearchError
from lrsearch.passwords import hide_known_secrets
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.signals import DUMP_AND_DIE, HAND_BACK_SECONDS, stop_signals
lazy from lrsearch.jobs.queue import JobQueue

SLOW_START_SECONDS = 60.0
_GLANCE_SECONDS = 0.25


class WorkerProcess:
    def __init__(self) -> None:
        self._queue: JobQueue | None = None
        self._stops: SimpleQueue[None] = SimpleQueue()
        self._leaving = threading.Lock()
        self._messages = os.dup(1)
        # Whatever the user's code prints is progress, not a message and not a result.
        os.dup2(2, 1)
        # On Windows, a library that looks at standard input as it loads waits for any thread that reads it.
        self._orders = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def main(self) -> NoReturn:
        # These write from C, so they need neither the GIL nor a sound interpreter.
        faulthandler.enable(self._messages, all_threads=False)
        if hasattr(faulthandler, "register"):
            faulthandler.register(DUMP_AND_DIE, self._messages, chain=True)
        for number in stop_signals():
            signal.signal(number, lambda *_: self._stops.put(None))
        # A forked DataLoader worker has none of our threads, and would otherwise shrug SIGTERM off.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        with open(self._orders, "rb", closefd=False) as orders:
            line = orders.readline()
        threading.Thread(target=self._watch_input, daemon=True).start()
        threading.Thread(target=self._stop_when_asked, daemon=True).start()
        threading.Thread(target=self._explain_a_slow_start, daemon=True).start()
        try:
            self._work(Assignment(**json.loads(line)))
        except LrsearchError as error:
            self._leave("error", str(error))
        except BaseException:
            self._leave("error", hide_known_secrets(traceback.format_exc()))
        self._leave("done")

    def _work(self, assignment: Assignment) -> None:
        # These imports take seconds, in which a stop must already be heard.
        gc.disable()  # They make no garbage, and looking for it would add a tenth.
        import optuna
        import torch

        from lrsearch.workers.joining import Joining
        from lrsearch.workers.loops.from_file import set_up_from_file
        from lrsearch.workers.loops.worker import LoopWorker
        from lrsearch.workers.task_setup import set_up_task
        from lrsearch.workers.worker import Worker

        gc.freeze()
        gc.enable()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        torch.set_num_threads(1)
        # Each torch call gives up the GIL. By default, getting it back from the database's thread takes 5 ms.
        sys.setswitchinterval(2e-4)

        notify, on_result, on_activity = (
            partial(self._send, kind) for kind in ("note", "result", "activity")
        )
        joining = Joining(assignment, notify)
        worker: Worker | LoopWorker
        if joining.settings.loop:
            (loop, devices), options = set_up_from_file(joining), {}
            worker = LoopWorker(loop, devices[0], notify, joining.deaths, on_result, on_activity)
        else:
            setup = set_up_task(joining)
            worker, devices, options = (
                Worker(setup, notify, on_result, on_activity),
                setup.devices,
                setup.options,
            )
        self._queue = worker.queue
        self._send("ready", {"devices": devices, "options": options})
        worker.work()

    def _explain_a_slow_start(self) -> None:
        """No trial has begun, so nothing says how long is too long. The user may know."""
        waited, patience = 0.0, SLOW_START_SECONDS
        while not self._queue:
            for doing in UNDER_WAY[-1:]:
                self._send("checking", hide_known_secrets(doing))
            time.sleep(_GLANCE_SECONDS)
            waited += _GLANCE_SECONDS
            if waited < patience or self._queue:
                continue
            patience *= 2
            frames = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident or 0])
            where = hide_known_secrets("".join(traceback.format_list(frames[-4:])).rstrip())
            self._send(
                "note", f"A worker is still checking the task after {waited:.0f} s. It is here:\n{where}"
            )

    def _watch_input(self) -> None:
        # Not through a file object, whose lock a forked child would inherit held.
        while os.read(self._orders, 1024):
            pass
        self._stops.put(None)

    def _stop_when_asked(self) -> None:
        self._stops.get()
        self._leave("stopped", timeout=HAND_BACK_SECONDS)

    def _leave(self, kind: str, detail: str | None = None, timeout: float | None = None) -> NoReturn:
        """End the process from any thread, even while training is deep in a long call."""
        if self._queue:
            self._queue.close(timeout)
        with self._leaving:
            self._send(kind, detail)
            with suppress(OSError, ValueError):  # The terminal may be gone.
                sys.stdout.flush()
            for child in multiprocessing.active_children():
                child.kill()
            os._exit(1 if kind == "error" else 0)

    def _send(self, kind: str, detail: object = None) -> None:
        with suppress(BrokenPipeError):
            os.write(self._messages, json.dumps([kind, detail]).encode() + b"\n")


if __name__ == "__main__":
    WorkerProcess().main()
