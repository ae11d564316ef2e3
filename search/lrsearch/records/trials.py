"""Trials as they are stored."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from lrsearch.config.runs import RunSpec
from lrsearch.config.schedules import BASELINES
from lrsearch.config.technique import Technique
from lrsearch.records.accuracy import AccuracyNames
from lrsearch.records.definition import StudyDefinition
from lrsearch.records.job_keys import schedule_name
from lrsearch.schedules import Schedule
from lrsearch.schedules.identity import have_same_rates, plainest


class Outcome(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    PRUNED = "pruned"
    SHORT = "short"
    """It was a whole schedule squeezed into a short run, which only guides the search."""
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
RESULTS = (Outcome.FINISHED, Outcome.PRUNED, Outcome.SHORT, *RUINED)
"""The outcomes that say something about a schedule. After any other, the trial is tried again."""


@dataclass(frozen=True, eq=False, repr=False)
class Trial(AccuracyNames):
    """One attempt at one job. A retry is a new trial with the same `job`."""

    id: int
    number: int
    state: str
    attributes: dict[str, Any]
    study: StudyDefinition

    def __repr__(self) -> str:
        return f"<Trial {self.number}: {self.outcome}, {self.schedule.label()}, {self.metric} {self.score}>"

    @property
    def metric(self) -> str:
        return self.study.task.metric

    @cached_property
    def outcome(self) -> Outcome:
        match self.state:
            case "COMPLETE":
                return Outcome.FINISHED
            case "PRUNED":
                pruned = Outcome.SHORT if "short_length" in self.attributes else Outcome.PRUNED
                return next((each for each in RUINED if self.attributes.get(each)), pruned)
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
        # A setting that the trial does not list could not be varied when it ran.
        params = self.study.first_settings.training.values | {name: stored[name] for name in stored["params"]}
        return RunSpec(Schedule.parse(stored["schedule"]), stored["seed"], params, stored.get("short_length"))

    @cached_property
    def is_eligible(self) -> bool:
        """Whether it lies within the study's question as that now is. Any other only guides the search."""
        return not self.study.revision or self.study.admits(self.spec, self.name)

    @cached_property
    def schedule(self) -> Schedule:
        """The rates that were trained, with whatever a controller did to them.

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

    @cached_property
    def replay(self) -> RunSpec:
        """A run that does what this one did, however its own scores turn out."""
        epochs, finished = (
            self.study.settings.training.epochs,
            self.outcome in (Outcome.FINISHED, Outcome.DEAD),
        )
        params = self._technique.replaying(self.spec.params, self.curves, epochs, finished=finished)
        return replace(self.spec, schedule=self.schedule, params=params)

    def is_same_run(self, other: Trial) -> bool:
        """Whether the two differ in nothing but their seeds and how their rates are written."""
        same_params = self.replay.params == other.replay.params
        return same_params and have_same_rates(self.schedule, other.schedule, self.updates)

    @property
    def _technique(self) -> Technique:
        return self.study.settings.technique

    @property
    def variant(self) -> str:
        return self._technique.variant(self.spec.params)

    @property
    def uses_technique(self) -> bool:
        return self._technique.is_used(self.spec.params)

    @property
    def description(self) -> str | None:
        """What the study's technique did in this run, as a sentence."""
        return self._technique.describe(self.spec.params, self.curves)

    @cached_property
    def group(self) -> str:
        """What it competes as: its family, with the study's technique or without."""
        return f"{self.variant} {self.family}".strip()

    @property
    def is_baseline(self) -> bool:
        """Whether winners are measured against its group: constant and cosine, or else plain training."""
        return self.name is None and (not self.uses_technique if self.variant else self.family in BASELINES)

    @property
    def attachments(self) -> dict[str, Any]:
        return dict(self.attributes.get("attachments", {}))

    @property
    def curves(self) -> dict[str, list[float]]:
        """Each figure of `EpochResult`, for each epoch so far."""
        return {
            name: curve for name, curve in self.attributes.get("history", {}).items() if name != "updated"
        }

    def curve(self, figure: str) -> list[float]:
        return list(self.attributes.get("history", {}).get(figure, ()))

    @cached_property
    def updates(self) -> int:
        """In a whole run like this one. That of a short trial is short."""
        if total := self.curve("total_steps"):
            return int(total[-1])
        per_epoch = self.curve("updates")
        epochs = self.spec.length or self.study.settings.training.epochs
        return int(per_epoch[0]) * epochs if per_epoch else self.study.task.updates

    @property
    def epochs(self) -> int:
        """For a loop, its reports."""
        return len(self.curve("score"))

    @property
    def positions(self) -> list[float]:
        """Where each of its scores was taken, in the study's steps or epochs."""
        length = self.spec.length or self.study.settings.training.length
        reported = [step * length / self.updates for step in self.curve("step")]
        return reported or list(range(1, self.epochs + 1))

    @property
    def progress(self) -> float:
        """The share of a full run that it has trained."""
        return max(self.positions, default=0) / self.study.settings.training.length

    @property
    def length(self) -> float:
        """What it was to train, as a share of a full run."""
        full = self.study.settings.training.length
        return int(self.attributes.get("short_length", full)) / full

    @cached_property
    def cost(self) -> float:
        """The most that it can have trained, as a share of a full run. It diverged after its last score."""
        if self.outcome is not Outcome.DIVERGED:
            return self.progress
        settings = self.study.settings
        if settings.loop and not self.epochs:
            return self.length
        stretch = self.progress / self.epochs if self.epochs else 1 / settings.training.length
        return min(self.length, self.progress + stretch)

    @cached_property
    def score(self) -> float | None:
        """The validation score of the final weights. Only a finished trial has one."""
        return self.curve("score")[-1] if self.outcome is Outcome.FINISHED else None

    @property
    def test_score(self) -> float | None:
        return self.attributes.get("test_score")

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
