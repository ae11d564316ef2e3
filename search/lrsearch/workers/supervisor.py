"""Starts a machine's worker processes, replaces those that die, and leaves none behind.

Workers are new interpreters that import nothing of the caller's, so a notebook and a script with no
`__main__` guard can start them, and the caller never has to import torch.
"""

import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from lrsearch.errors import LrsearchError
from lrsearch.workers.assignment import Activity, Assignment
from lrsearch.workers.children import Child, Inbox

MOST_DEATHS_IN_A_ROW = 5
STOP_SECONDS = 4.0
TICK_SECONDS = 1.0


class Supervisor:
    def __init__(
        self, notify: Callable[[str], None], checking: Callable[[str], None], tick: Callable[[], None]
    ) -> None:
        """Until the study exists, `checking` hears what is being tried. Then `tick` is called each second."""
        self._notify, self._checking, self._tick = notify, checking, tick
        self._inbox: Inbox = SimpleQueue()
        self._children: list[Child] = []
        self._ready = False
        self._done = False
        self._problem = "The workers were stopped before the study was done. Run it again to go on."

    def run(self, assignment: Assignment) -> None:
        """Return when the study is done, or raise with the reason why the workers gave up."""
        try:
            self._start(assignment)
            ticked = time.monotonic()
            # A paused or stuck worker must not hold up a study that the others have finished.
            while self._children and not self._done:
                with suppress(Empty):
                    self._handle(*self._inbox.get(timeout=TICK_SECONDS))
                if self._ready and (passed := time.monotonic() - ticked) >= TICK_SECONDS:
                    ticked += passed
                    for child in self._children:
                        # More has passed only if this process was suspended too, or has messages unread.
                        child.watch(min(passed, 2 * TICK_SECONDS))
                    self._tick()
        finally:
            self._stop_all()
        if not self._done:
            raise LrsearchError(self._problem)

    def _start(self, assignment: Assignment, deaths: int = 0) -> None:
        self._children.append(Child(assignment, self._inbox, deaths))

    def _handle(self, child: Child, kind: str, detail: Any) -> None:
        match kind:
            case "note":
                self._notify(detail)
            case "checking" if not self._ready:
                self._checking(detail)
            case "result":
                child.deaths = 0
            case "activity":
                child.activity, child.stalled = Activity(*detail), 0.0
            case "ready":
                self._ready = True
                # From here on the stored settings rule, even for a worker that replaces this one.
                child.assignment = replace(
                    child.assignment, settings=None, fresh=False, start_from=None, options=detail["options"]
                )
                if child.assignment.leads:
                    self._start_followers(child, detail["devices"])
            case "done" | "stopped":
                child.said_goodbye = True
                self._done |= kind == "done"
            case "error":
                child.said_goodbye = True
                self._problem = detail
            case "exit":
                self._bury(child, detail)

    def _start_followers(self, leader: Child, devices: list[str]) -> None:
        follower = replace(leader.assignment, leads=False, workers=len(devices))
        leader.assignment = replace(follower, device=devices[0])
        for device in devices[1:]:
            self._start(replace(follower, device=device))

    def _bury(self, child: Child, status: int) -> None:
        self._children.remove(child)
        child.ask_to_stop()
        if not child.said_goodbye:
            ending, stack, assignment = _ending(child, status), child.stack(), child.assignment
            is_news = True
            if activity := child.activity:
                # A job that kills again is at fault, and has its own limit. New jobs point at this machine.
                blamed = {job for _, jobs, *_ in assignment.deaths for job in jobs}
                is_news = not activity.jobs or not set(activity.jobs) <= blamed
                death = activity.worker, activity.jobs, child.hung, f"Its worker {ending}.{stack}"
                assignment = replace(assignment, deaths=[*assignment.deaths, death])
            if child.deaths + is_news < MOST_DEATHS_IN_A_ROW:
                self._notify(f"A worker {ending}; starting another.{stack}")
                self._start(assignment, child.deaths + is_news)
                return
            cause = stack or (" Is memory short?" if status == -9 else "")
            self._problem = f"A worker {ending}, {MOST_DEATHS_IN_A_ROW} times in a row.{cause}"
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


def _ending(child: Child, status: int) -> str:
    if child.hung:
        return (
            f"made no progress for {child.stalled:.0f} s (if an epoch can take that long, raise faults.grace)"
        )
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
