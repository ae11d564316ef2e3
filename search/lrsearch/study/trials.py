"""Trials as they are read back from the database."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from lrsearch.config.ladder import Ladder
from lrsearch.config.runs import Picture, RunSpec
from lrsearch.config.schedules import BASELINES
from lrsearch.schedules import Schedule
from lrsearch.schedules.identity import have_same_rates, plainest
from lrsearch.study import tables
from lrsearch.study.database import Database
from lrsearch.study.jobs import schedule_name


class Outcome(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    PRUNED = "pruned"
    DIVERGED = "diverged"
    DEAD = "dead"
    """It ended as a model that gives one answer to every example."""
    LOST = "lost"
    """Its worker went silent."""
    HUNG = "hung"
    """It made no progress, and its worker was replaced."""
    CRASHED = "crashed"
    """Training raised an error."""
    RETURNED = "returned"
    """Its worker was stopped, and handed it back."""


RUINED = (Outcome.DIVERGED, Outcome.DEAD)
"""The results that have no score, and count as the worst."""
FAULTS = (Outcome.LOST, Outcome.HUNG, Outcome.CRASHED)
"""The outcomes that use up a retry."""
RESULTS = (Outcome.FINISHED, Outcome.PRUNED, *RUINED)
"""The outcomes that say something about a schedule. After any other, the trial is tried again."""


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """One attempt at one job. A retry is a new trial with the same `job`."""

    id: int
    number: int
    state: str
    attributes: dict[str, Any]
    updates: int
    """In one whole run of its study."""

    def __repr__(self) -> str:
        return f"<Trial {self.number}: {self.outcome}, {self.schedule.label()}, accuracy {self.accuracy}>"

    @cached_property
    def outcome(self) -> Outcome:
        match self.state:
            case "COMPLETE":
                return Outcome.FINISHED
            case "PRUNED":
                return next((each for each in RUINED if self.attributes.get(each)), Outcome.PRUNED)
            case "FAIL":
                return Outcome(self.attributes.get("failure", {}).get("kind", Outcome.LOST))
        return Outcome.RUNNING

    @property
    def job(self) -> str:
        return str(self.attributes["job"])

    @property
    def name(self) -> str | None:
        """The name under `[schedules.named]`, if this trial is one of those."""
        return schedule_name(self.job)

    @cached_property
    def spec(self) -> RunSpec:
        stored = self.attributes
        schedule = Schedule.parse(stored["schedule"])
        ladder = Ladder.from_dict(stored["ladder"]) if "ladder" in stored else None
        return RunSpec(schedule, stored["seed"], stored["momentum"], stored["weight_decay"], ladder)

    @cached_property
    def schedule(self) -> Schedule:
        """The rates that were trained, with whatever a controller or a boost did to them.

        Identical rates are one schedule, so a finished trial of the search whose rates are a baseline's is
        written as that baseline.
        """
        return self._plainest if self.name is None else self._trained

    @cached_property
    def _trained(self) -> Schedule:
        replay = self.attributes.get("replay")
        return Schedule.parse(replay) if replay else self.spec.schedule

    @cached_property
    def _plainest(self) -> Schedule:
        finished = self.outcome is Outcome.FINISHED
        return plainest(self._trained, BASELINES, self.updates) if finished else self._trained

    @property
    def family(self) -> str:
        return self._plainest.family

    def replay(self, epochs: int) -> RunSpec:
        """A run with this one's rates, boosts and end, however its own scores turn out."""
        spec, finished = self.spec, self.outcome in (Outcome.FINISHED, Outcome.DEAD)
        ladder = spec.ladder and spec.ladder.replaying(self.curve("grid"), epochs, finished=finished)
        return replace(spec, schedule=self.schedule, ladder=ladder)

    def is_same_run(self, other: "Trial") -> bool:
        """Whether the two differ in nothing but their seeds and how their rates are written."""
        settings = [(t.spec.momentum, t.spec.weight_decay, t.curve("grid")) for t in (self, other)]
        return settings[0] == settings[1] and have_same_rates(self.schedule, other.schedule, self.updates)

    @property
    def boosts(self) -> bool:
        """Whether it begins on a coarse grid."""
        return self.spec.ladder is not None and not self.spec.ladder.direct

    @property
    def entrant(self) -> str:
        """What it competes as. In a multiscale study, each family enters with boosts and without."""
        if self.spec.ladder is None:
            return self.family
        return f"{'multiscale' if self.boosts else 'direct'} {self.family}"

    @property
    def is_baseline(self) -> bool:
        """Whether winners are measured against its kind: constant and cosine, or else direct training."""
        return self.name is None and (not self.boosts if self.spec.ladder else self.family in BASELINES)

    @property
    def pictures(self) -> list[Picture]:
        return list(self.attributes.get("pictures", ()))

    def curve(self, field: str) -> list[float]:
        """One field of `EpochResult`, for each epoch so far."""
        return list(self.attributes.get("history", {}).get(field, ()))

    @property
    def epochs(self) -> int:
        return len(self.curve("loss"))

    @cached_property
    def accuracy(self) -> float | None:
        """The validation score of the final weights. Only a finished trial has one."""
        return self.curve("accuracy")[-1] if self.outcome is Outcome.FINISHED else None

    @property
    def test_accuracy(self) -> float | None:
        return self.attributes.get("test_accuracy")

    @property
    def worker(self) -> int:
        return int(self.attributes["worker"])

    @property
    def failure(self) -> str | None:
        """Why the trial has no result."""
        return str(self.attributes.get("failure", {}).get("message", "")) if self.state == "FAIL" else None

    @property
    def active(self) -> tuple[float, float]:
        """When it started and when it last reported, in seconds since 1970."""
        started = self.attributes["started"]
        return started, max(started, self.attributes.get("history", {}).get("updated", started))


class TrialLog:
    """The trials of one Optuna study. Each refresh reads only those that may have changed."""

    def __init__(self, database: Database, study_id: int, updates: int) -> None:
        self.study_id = study_id
        self._updates = updates
        self.trials: list[Trial] = []
        self._database = database
        self._by_number: dict[int, Trial] = {}
        self._running: set[int] = set()
        self._first_unseen = 0

    def refresh(self, *, progress: bool = True) -> None:
        """Without `progress`, running trials keep the curves that they had, which spares most of the work."""
        running = self._running
        rows = tables.trial_rows(
            self._database, self.study_id, self._first_unseen, running, progress=progress
        )
        # Trials that someone added through Optuna itself have no job, and take no part.
        fresh = {row.number: Trial(*row, self._updates) for row in rows if "job" in row.attributes}
        self._by_number |= fresh
        self._running = {n for n in running | fresh.keys() if self._by_number[n].outcome is Outcome.RUNNING}
        self._first_unseen = max([self._first_unseen, *(row.number + 1 for row in rows)])
        # A new list each time, so that another thread may keep reading the old one.
        self.trials = list(self._by_number.values())


def ranked(trials: Iterable[Trial], sign: int) -> list[Trial]:
    """The finished trials, best first. Of equals, the earlier comes first."""
    scored = [(-sign * trial.accuracy, trial.number, trial) for trial in trials if trial.accuracy is not None]
    return [trial for _, _, trial in sorted(scored)]
