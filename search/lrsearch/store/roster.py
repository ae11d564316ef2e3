"""Who works on a study, and who has gone silent.

Each worker counts its heartbeats in an attribute of the study. A worker takes another for dead when
that count stands still over several of its own successful beats. No clocks are compared, so time
zones and drift do not matter, and neither an outage nor the observer's own pause counts against anyone.
"""

import os
import socket
import time
from collections import Counter
from dataclasses import asdict, dataclass, replace

from lrsearch.store import tables
from lrsearch.store.study import StoredStudy

BEATS_PER_GRACE = 6

_KEY = "lrsearch:worker:"


@dataclass(frozen=True)
class WorkerEntry:
    number: int
    host: str
    pid: int
    device: str
    engine: str
    beats: int = 0
    seen: float = 0.0
    """The time of the last beat by the worker's own clock. No trial is taken back on the strength of it."""
    left: bool = False

    def seems_alive(self, grace: float) -> bool:
        return not self.left and time.time() - self.seen < grace


def read_workers(study: StoredStudy) -> dict[int, WorkerEntry]:
    entries = tables.study_attributes(study.database, study.search.study_id, _KEY, system=True).values()
    return {entry["number"]: WorkerEntry(**entry) for entry in sorted(entries, key=lambda e: e["number"])}


class Roster:
    """One worker's place among the others."""

    def __init__(self, study: StoredStudy, device: str, engine: str) -> None:
        self._study = study
        self.engine = engine
        self._unchanged_for: Counter[int] = Counter()
        with study.database.lock():
            self.workers = read_workers(study)
            # A study that Optuna has copied keeps its trials and loses its roster.
            used = [*self.workers, *(trial.worker for trial in study.trials + study.confirmation_trials)]
            self._me = WorkerEntry(
                max(used, default=-1) + 1, socket.gethostname(), os.getpid(), device, engine
            )
            self._write()

    @property
    def me(self) -> WorkerEntry:
        return replace(self._me, engine=self.engine)

    @property
    def interval(self) -> float:
        return self._study.settings.faults.grace / BEATS_PER_GRACE

    def beat(self) -> None:
        """Show that this worker lives, and look at the others. Call it once every `interval`."""
        self._write()
        before, now = self.workers, read_workers(self._study)
        for number, worker in now.items():
            unchanged = number in before and before[number].beats == worker.beats
            self._unchanged_for[number] = self._unchanged_for[number] + 1 if unchanged else 0
        self.workers = now

    def leave(self) -> None:
        self._me = replace(self._me, left=True)
        self._write()

    def strike_off(self, number: int) -> None:
        """Stop showing a worker that is known to have died as alive."""
        if (worker := self.workers.get(number)) and worker.seen:
            self._store(replace(worker, seen=0.0))

    def has_left(self, number: int) -> bool:
        return self.workers[number].left if number in self.workers else number < self._me.number

    def is_silent(self, number: int) -> bool:
        return self._unchanged_for[number] >= BEATS_PER_GRACE

    def is_senior(self) -> bool:
        """Whether this is the oldest worker alive, to which chores fall that only one should do."""
        return all(self.has_left(number) or self.is_silent(number) for number in range(self.me.number))

    def _write(self) -> None:
        self._me = replace(self._me, beats=self._me.beats + 1, seen=time.time())
        self._store(self.me)

    def _store(self, worker: WorkerEntry) -> None:
        study_id, key = self._study.search.study_id, f"{_KEY}{worker.number}"
        self._study.database.storage.set_study_system_attr(study_id, key, asdict(worker))
