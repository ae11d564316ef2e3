"""The hooks through which a way of training joins a task. As they stand, they do nothing."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    import torch

    from lrsearch.config.runs import RunSpec
    from lrsearch.config.training import TrainingSettings
    from lrsearch.records.fingerprints import Measurement
    from lrsearch.schedules import Controller
    from lrsearch.training.engines.base import Engine, EngineSetup, MakeEngine
    from lrsearch.training.task import Task


class RunHooks:
    """What a pack calls in the course of a run."""

    def controllers(self, spec: RunSpec, epochs: int) -> list[Controller]:
        """For a new run. They hear of each epoch beside the schedule's own."""
        return []

    def starting_task(self, task: Task) -> Task:
        """The task whose model the newest run starts, or resumes, with."""
        return task

    def before_epoch(self) -> None:
        pass

    def figures(self) -> dict[str, float]:
        """To add to those of the epoch that has just ended."""
        return {}

    def attachments(self) -> dict[str, Any]:
        """Plain data about a finished run, too large to keep for every trial."""
        return {}


class Extension:
    """A field of a `Task`."""

    cannot_pack: ClassVar[str | None] = None
    """Why its runs train one at a time, if they do."""

    def with_model_params(self, values: Mapping[str, Any]) -> Self:
        """For a run whose model gets these keywords."""
        return self

    def engine(self, setup: EngineSetup, make: MakeEngine) -> tuple[Engine, RunHooks]:
        """The engine for one run at a time."""
        return make(setup), RunHooks()

    def check(self, task: Task, training: TrainingSettings, device: str) -> None:
        """Its part of the first check."""

    def measures(self, task: Task, device: torch.device) -> Iterator[tuple[str, str, str | Measurement]]:
        """Its part of the fingerprint: a part, a name and a measure each."""
        return iter(())
