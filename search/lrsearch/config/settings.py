"""Every key of a study file, with its default and its limits."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lrsearch.config.multiscale import MultiscaleSettings
from lrsearch.config.runs import RunSpec
from lrsearch.config.schedules import ScheduleSettings
from lrsearch.config.section import ANY_CASE, Real, Section, Whole, normal_keys
from lrsearch.config.spaces import Momentum, WeightDecay, point_in
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Schedule

MOST_EPOCHS = 10_000
MOST_TRIALS = 100_000
MOST_SEEDS = 1_000
MOST_PACKED = 1_024


def _read_pack(written: Any) -> Any:
    if isinstance(written, str) and written.strip().lower() == "auto":
        return "auto"
    with suppress(ValidationError):
        if 1 <= (size := TypeAdapter(Whole).validate_python(written)) <= MOST_PACKED:
            return size
    raise LrsearchError(f'Must be "auto" or a whole number from 1 to {MOST_PACKED}; got {written!r}.')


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


class TrainingSettings(Section):
    epochs: Whole = Field(default=8, ge=1, le=MOST_EPOCHS)
    batch_size: Whole = Field(default=128, ge=1, le=1_000_000)
    optimizer: Annotated[Literal["sgd", "adamw"], ANY_CASE] = "sgd"
    momentum: Momentum = 0.9
    """For AdamW, the first beta."""
    weight_decay: WeightDecay = 1e-3
    engine: Annotated[Literal["auto", "torch", "packed", "fused"], ANY_CASE] = "auto"
    data: Annotated[Literal["split", "all"], ANY_CASE] = "split"
    """"all" trains on the validation data too, and scores on the test data."""
    pack: Annotated[int | Literal["auto"], PlainValidator(_read_pack)] = "auto"
    """The most runs that one worker trains at once on the packed engine."""
    shuffle: bool = True
    """False takes the examples in their stored order, in every epoch."""

    @property
    def scored_on(self) -> Literal["validation", "test"]:
        return "test" if self.data == "all" else "validation"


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
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for the function that makes the task."""
    trials: Whole = Field(default=100, ge=0, le=MOST_TRIALS)
    """The search's budget, over all workers and restarts."""
    timeout: Real | None = Field(default=None, gt=0)
    """Seconds of searching, over all restarts, after which no new trial starts."""
    seed: Whole = Field(default=0, ge=0)
    sampler: Annotated[Literal["tpe", "random"], ANY_CASE] = "tpe"
    pruner: Annotated[Literal["schedule", "none", "median", "hyperband"], ANY_CASE] = "schedule"
    training: TrainingSettings = TrainingSettings()
    schedules: ScheduleSettings = ScheduleSettings.read({})
    multiscale: MultiscaleSettings = MultiscaleSettings()
    confirm: ConfirmSettings = ConfirmSettings()
    faults: FaultSettings = FaultSettings()

    @field_validator("options")
    @classmethod
    def _any_case_unless_the_users_own(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return options if names_a_file(info.data.get("task", "")) else normal_keys(options)

    @model_validator(mode="after")
    def _ladders_fit(self) -> Self:
        ladders, epochs = self.multiscale.grids, self.training.epochs
        if not ladders and self.multiscale != MultiscaleSettings():
            raise LrsearchError(
                '[multiscale] has settings but no grids: add some, such as grids = "8-16-32".'
            )
        if ladders and epochs < len(ladders[0]):
            raise LrsearchError(
                f"training.epochs must be at least {len(ladders[0])}, one for each grid; got {epochs}."
            )
        return self

    def check_runnable(self) -> None:
        """Refuse settings that suit a single run but not a study."""
        if self.trials and not self.schedules.families:
            raise LrsearchError("schedules.families is empty: list a family, or set trials = 0.")
        if not self.trials and not self.schedules.named:
            raise LrsearchError("Nothing to run: trials is 0 and [schedules.named] lists no schedule.")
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
        """A run of a given schedule. Whatever else is searched takes the middle of its range."""
        if self.schedules.per_epoch and schedule.stairs is None:
            schedule = schedule.replace(stairs=self.training.epochs)
        momentum, weight_decay = point_in(self.training.momentum), point_in(self.training.weight_decay)
        return RunSpec(schedule, seed, momentum, weight_decay, self.multiscale.ladder({}))

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `Settings.read` turns back into these settings."""
        return self.model_dump(mode="json")
