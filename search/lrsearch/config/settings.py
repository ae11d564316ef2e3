"""Every key of a study file, with its default and its limits."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from lrsearch.config.loops import check_for_loop, check_for_task
from lrsearch.config.params import Param, read_params, usual_values, write_params
from lrsearch.config.runs import RunSpec
from lrsearch.config.schedules import ScheduleSettings
from lrsearch.config.section import ANY_CASE, Real, Section, Whole, normal_keys
from lrsearch.config.technique import Technique
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.settings import MultiscaleSettings
from lrsearch.schedules import Schedule

MOST_TRIALS = 100_000
MOST_SEEDS = 1_000
LOOP_ROUNDS = 20

_PLAIN = Technique()


def names_a_file(task: str) -> bool:
    """Whether `task` is `FILE.py:NAME`, as opposed to an installed task."""
    return task.rpartition(":")[0].lower().endswith(".py")


def _read_task(task: str) -> str:
    task = task.strip()
    if any(character < " " for character in task):
        raise LrsearchError(
            f"In double quotes a backslash starts an escape, so write / in a path; got {task!r}."
        )
    if names_a_file(task):
        return task.replace("\\", "/")
    if task.lower().endswith(".py"):
        raise LrsearchError(f'Name the task in the file too, as in "{task}:task".')
    return task.lower()


def names_data(option: object) -> bool:
    """Whether a value under `[options]` is the path of a data file. Any other reaches the task as typed."""
    return isinstance(option, str) and option.lower().endswith(".npz") and "://" not in option


class ConfirmSettings(Section):
    finalists: Whole = Field(default=2, ge=1, le=100)
    """From distinct families. The baselines come on top."""
    seeds: Whole = Field(default=4, ge=0, le=MOST_SEEDS)
    """0 turns confirmation off."""
    margin: Real | None = Field(default=None, ge=0)
    """A smaller gain counts as none. By default it follows from the metric."""

    @model_validator(mode="after")
    def _enough_seeds(self) -> Self:
        if self.seeds == 1:
            raise LrsearchError("seeds must be 0, or at least 2: one seed cannot measure noise; got 1.")
        return self


class FaultSettings(Section):
    grace: Real = Field(default=30, ge=1, le=86_400)
    """Seconds without a heartbeat before a worker is taken for dead."""
    retries: Whole = Field(default=4, ge=0, le=100)
    """How often a lost or crashed trial is tried again."""
    checkpoint_every: Real = Field(default=60, ge=0)
    """Seconds of training between checkpoints."""


class Settings(Section):
    task: Annotated[str, AfterValidator(_read_task)] = "lenet"
    """For a loop, the same as `loop`."""
    loop: str | None = None
    """A function that trains by itself: `FILE.py:NAME`, or only a name where `tune` was handed it."""
    direction: Annotated[Literal["maximize", "minimize"] | None, ANY_CASE] = None
    """Of a loop's scores. A task has its own, as it has a metric."""
    metric: str | None = Field(default=None, min_length=1, max_length=100)
    """What to call a loop's scores."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for the function that makes the task."""
    params: Annotated[dict[str, Any], PlainValidator(read_params), PlainSerializer(write_params)] = Field(
        default_factory=dict
    )
    """The spaces of keyword arguments for the task's model, loss and optimizer."""
    trials: Whole = Field(default=100, ge=0, le=MOST_TRIALS)
    """Of the search, over all workers and restarts. Under a `budget` there is no limit by default."""
    budget: Real | None = Field(default=None, ge=1, le=MOST_TRIALS)
    """All the study's training, in full runs, over all workers and restarts."""
    timeout: Real | None = Field(default=None, gt=0)
    """Seconds of searching, over all restarts, after which no new trial starts."""
    seed: Whole = Field(default=0, ge=0)
    sampler: Annotated[Literal["curve", "tpe", "random"], ANY_CASE] = "curve"
    pruner: Annotated[Literal["forecast", "schedule", "none", "median", "hyperband"], ANY_CASE] = "forecast"
    training: TrainingSettings = TrainingSettings.read({})
    schedules: ScheduleSettings = ScheduleSettings.read({})
    multiscale: MultiscaleSettings = MultiscaleSettings()
    confirm: ConfirmSettings = ConfirmSettings()
    faults: FaultSettings = FaultSettings()

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        if table.get("budget") is not None:
            table = {"trials": MOST_TRIALS} | table
        if table.get("loop") is None:
            return super().arrange(table)
        if "task" in table or not isinstance(table["loop"], str):
            raise LrsearchError('Give either task, or loop = "FILE.py:NAME" in its place.')
        return super().arrange(table) | {"task": table["loop"]}

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        table: dict[str, Any] = dump(self)
        del table["task" if self.loop else "loop"]
        return table | {self.task_key: self.task}

    @field_validator("options")
    @classmethod
    def _any_case_unless_the_users_own(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return options if names_a_file(info.data.get("task", "")) else normal_keys(options)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        (check_for_loop if self.loop else check_for_task)(self)
        self.multiscale.check_length(self.training.epochs)
        return self

    @property
    def task_key(self) -> str:
        return "loop" if self.loop else "task"

    @property
    def is_from_tune(self) -> bool:
        """Whether only the program that called `tune` has the function to train."""
        return bool(self.loop) and not names_a_file(self.task)

    @property
    def moves_peak(self) -> bool:
        """Whether the search goes beyond its first range of peaks."""
        return self.sampler == "curve" and not self.schedules.fixes_peak

    @property
    def size(self) -> int:
        """About how many runs the search has."""
        return int(min(self.trials, self.budget or self.trials))

    @property
    def rounds(self) -> int:
        """At how many evenly spaced points of a run the pruner can compare it with others."""
        return LOOP_ROUNDS if self.loop else self.training.epochs

    @property
    def technique(self) -> Technique:
        return self.multiscale if self.multiscale.grids else _PLAIN

    def run_params(self) -> list[Param]:
        """All that a run can vary beside its schedule."""
        own = [Param(name, space) for name, space in self.params.items()]
        return [*self.training.params, *own, *self.technique.params()]

    def searched(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a run's parameters that the search chooses for every run."""
        return {
            each.name: values[each.name] for each in self.run_params() if each.is_shared and each.is_searched
        }

    def outline(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The same, and what a table shows of the technique."""
        return self.searched(values) | self.technique.outline(values)

    def chosen(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The same, and the user's own."""
        return self.searched(values) | {name: values[name] for name in self.params}

    def for_optimizer(self, own: Callable[..., object] | None) -> Self:
        """With the defaults that depend on whether the task has its `own` optimizer."""
        return self.model_copy(update={"training": self.training.for_optimizer(own, self.params)})

    def check_runnable(self) -> None:
        """Refuse settings that suit a single run but not a study."""
        if self.trials and not self.schedules.families:
            raise LrsearchError("schedules.families is empty: list a family, or set trials = 0.")
        if not self.trials and not self.schedules.named:
            raise LrsearchError("Nothing to run: trials is 0 and [schedules.named] lists no schedule.")
        if self.budget and self.budget < (
            least := len(self.schedules.named) + bool(self.trials) + 0.5 * bool(self.loop)
        ):
            raise LrsearchError(
                f"A budget of {self.budget:g} runs is too small to try a schedule; give {math.ceil(least)}."
            )
        if self.budget and self.trials and not (self.moves_peak or self.schedules.fixes_peak):
            raise LrsearchError(
                f'Under a budget, the sampler "{self.sampler}" needs a range for schedules.peak.'
            )
        if self.trials and self.training.data == "all":
            raise LrsearchError(
                'training.data = "all" scores on the test data, which must not choose anything. '
                'Search with "split", or set trials = 0 and list fixed schedules under [schedules.named].'
            )
        for name, schedule in self.schedules.named.items():
            if schedule.controller() and self.training.data == "all":
                raise LrsearchError(
                    f'With training.data = "all", {name} would set its rates from the test data.'
                )

    def fixed_run(self, schedule: Schedule, seed: int) -> RunSpec:
        """A run of a given schedule. Whatever else is searched takes its usual value."""
        if self.schedules.per_epoch and schedule.stairs is None:
            schedule = schedule.replace(stairs=self.training.epochs)
        return RunSpec(schedule, seed, self.technique.applying(usual_values(self.run_params())))

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `Settings.read` turns back into these settings."""
        return self.model_dump(mode="json")
