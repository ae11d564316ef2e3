"""Starts a machine's worker processes, replaces those that die, and leaves none behind.

Workers are new interpreters that import nothing of the caller's, so a notebook and a script with no
`__main__` guard can start them, and the caller never has to import torch.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from queue import Empty, SimpleQueue
from typing import Any

from lrsearch.errors import LrsearchError
from lrsearch.workers.assignment import Assignment

MOST_DEATHS_IN_A_ROW = 5
STOP_SECONDS = 4.0
TICK_SECONDS = 1.0

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class _Child:
    def __init__(
        self, assignment: Assignment, inbox: "SimpleQueue[tuple[_Child, str, Any]]", deaths: int
    ) -> None:
        self.assignment = assignment
        self.deaths = deaths
        """How many of its predecessors died since one of them last gave a result."""
        self.said_goodbye = False
        # -P keeps the working directory off the path, where a user's random.py would shadow Python's.
        command = [sys.executable, "-P", "-m", "lrsearch.workers.process"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, bufsize=0, env=os.environ | _ONE_THREAD
        )
        assert self.process.stdin
        self._input = self.process.stdin
        with suppress(BrokenPipeError):
            self._input.write(json.dumps(asdict(assignment)).encode() + b"\n")
        threading.Thread(target=self._relay, args=(inbox,), daemon=True).start()

    def ask_to_stop(self) -> None:
        self._input.close()

    def _relay(self, inbox: "SimpleQueue[tuple[_Child, str, Any]]") -> None:
        assert self.process.stdout
        with self.process.stdout as messages:
            for line in messages:
                # Start-up hooks may print, and a killed process may leave half a line.
                with suppress(ValueError, TypeError):
                    kind, detail = json.loads(line)
                    inbox.put((self, kind, detail))
        inbox.put((self, "exit", self.process.wait()))


class Supervisor:
    def __init__(self, notify: Callable[[str], None], tick: Callable[[], None]) -> None:
        """`tick` is called about once a second, from when the study exists."""
        self._notify = notify
        self._tick = tick
        self._inbox: SimpleQueue[tuple[_Child, str, Any]] = SimpleQueue()
        self._children: list[_Child] = []
        self._ready = False
        self._done = False
        self._problem = "The workers were stopped before the study was done. Run it again to go on."

    def run(self, assignment: Assignment) -> None:
        """Return when the study is done, or raise with the reason why the workers gave up."""
        try:
            self._start(assignment)
            next_tick = 0.0
            # A paused or stuck worker must not hold up a study that the others have finished.
            while self._children and not self._done:
                with suppress(Empty):
                    self._handle(*self._inbox.get(timeout=TICK_SECONDS))
                if self._ready and time.monotonic() >= next_tick:
                    self._tick()
                    next_tick = time.monotonic() + TICK_SECONDS
        finally:
            self._stop_all()
        if not self._done:
            raise LrsearchError(self._problem)

    def _start(self, assignment: Assignment, deaths: int = 0) -> None:
        self._children.append(_Child(assignment, self._inbox, deaths))

    def _handle(self, child: _Child, kind: str, detail: Any) -> None:
        match kind:
            case "note":
                self._notify(detail)
            case "result":
                child.deaths = 0
            case "ready":
                self._ready = True
                # From here on the stored settings rule, even for a worker that replaces this one.
                child.assignment = replace(child.assignment, settings=None)
                if child.assignment.leads:
                    self._start_followers(child, detail)
            case "done" | "stopped":
                child.said_goodbye = True
                self._done |= kind == "done"
            case "error":
                child.said_goodbye = True
                self._problem = detail
            case "exit":
                self._bury(child, detail)

    def _start_followers(self, leader: _Child, devices: list[str]) -> None:
        follower = replace(leader.assignment, leads=False, workers=len(devices))
        leader.assignment = replace(follower, device=devices[0])
        for device in devices[1:]:
            self._start(replace(follower, device=device))

    def _bury(self, child: _Child, status: int) -> None:
        self._children.remove(child)
        child.ask_to_stop()
        if not child.said_goodbye:
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            if child.deaths + 1 < MOST_DEATHS_IN_A_ROW:
                self._notify(f"A worker {ending}; starting another.")
                self._start(child.assignment, child.deaths + 1)
                return
            self._problem = f"A worker {ending}, {MOST_DEATHS_IN_A_ROW} times in a row. Is memory short?"
        if status and self._children:
            self._notify(
                f"{self._problem.strip().splitlines()[-1]} One worker has stopped; the others go on."
            )

    def _stop_all(self) -> None:
        for child in self._children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        try:
            for child in self._children:
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(max(0.0, deadline - time.monotonic()))
        finally:
            for child in self._children:
                child.process.kill()
                child.process.wait()
