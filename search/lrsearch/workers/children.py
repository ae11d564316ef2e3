"""One worker process, as its supervisor sees it."""

import io
import json
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from queue import SimpleQueue
from typing import Any

from lrsearch.workers.assignment import Activity, Assignment
from lrsearch.workers.signals import DUMP_AND_DIE

type Inbox = SimpleQueue[tuple[Child, str, Any]]

_FRAMES = 12
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Child:
    def __init__(self, assignment: Assignment, inbox: Inbox, deaths: int) -> None:
        self.assignment = assignment
        self.deaths = deaths
        """How many of its predecessors died since one of them last gave a result."""
        self.said_goodbye = False
        self.activity: Activity | None = None
        self.stalled = 0.0
        """For how long it has been at its `activity`, time spent suspended aside."""
        self.hung = False
        self._last_words: deque[str] = deque(maxlen=2000)
        # -P keeps the working directory off the path, where a user's random.py would shadow Python's.
        command = [sys.executable, "-P", "-m", "lrsearch.workers.process"]
        # A task may number its labels in the order of a set, which must then be the same in every worker.
        environment = {"PYTHONHASHSEED": "0"} | os.environ | _ONE_THREAD
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, env=environment)
        assert self.process.stdin
        self._input = self.process.stdin
        with suppress(BrokenPipeError):
            self._input.write(json.dumps(asdict(assignment)).encode() + b"\n")
        relay = threading.Thread(target=self._relay, args=(inbox,), daemon=True)
        relay.start()
        threading.Thread(target=self._await_exit, args=(inbox, relay), daemon=True).start()

    def ask_to_stop(self) -> None:
        self._input.close()

    def watch(self, seconds: float) -> None:
        """Note that time has passed, and end a process that has been at one epoch for too long."""
        if self.hung:  # Its code has caught the first signal.
            self.process.kill()
        elif self.activity and self.activity.jobs and not self._is_suspended():
            self.stalled += seconds
            if self.stalled > self.activity.patience:
                self.hung = True
                self.process.send_signal(DUMP_AND_DIE)

    def stack(self) -> str:
        """Where the process was when it died, if it could still say."""
        threads = [block for block in "".join(self._last_words).split("\n\n") if '  File "' in block]
        # Training is in the oldest thread, which comes last.
        frames = [line for line in threads[-1].splitlines() if line.startswith("  File")] if threads else []
        return "\n".join(["", "It was here, most recent call first:", *frames[:_FRAMES]]) if frames else ""

    def _is_suspended(self) -> bool:
        with suppress(AttributeError, ChildProcessError):  # No such call here, or no such process now.
            return os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
        return False

    def _relay(self, inbox: Inbox) -> None:
        assert isinstance(self.process.stdout, io.RawIOBase)
        with io.BufferedReader(self.process.stdout) as messages:
            for line in messages:
                try:
                    kind, detail = json.loads(line)
                except ValueError, TypeError:  # A dump of its stack, or what a start-up hook printed.
                    self._last_words.append(line.decode(errors="replace"))
                else:
                    inbox.put((self, kind, detail))

    def _await_exit(self, inbox: Inbox, relay: threading.Thread) -> None:
        status = self.process.wait()
        relay.join(2)  # A loader process that outlives it may keep the pipe open.
        inbox.put((self, "exit", status))
