"""What a study stores about itself, and which of it may change."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from lrsearch.config.overrides import override
from lrsearch.config.runs import Fingerprint, Measurement
from lrsearch.config.settings import Settings, names_a_file, names_data
from lrsearch.errors import LrsearchError
from lrsearch.passwords import without_secrets
from lrsearch.schedules import Range
from lrsearch.study.formats import FORMAT_VERSION, upgraded

# These say how much to do and how to cope. They change no trial's result.
_ADJUSTABLE = ("trials", "timeout", "confirm.", "faults.", "training.pack")
# A restarted worker reads the study file again, and must not thereby take an extension back.
_TOTALS = ("trials", "timeout", "confirm.seeds", "faults.retries")


@dataclass(frozen=True)
class TaskSummary:
    """What is known of a task without loading it."""

    metric: str
    direction: Literal["maximize", "minimize"]
    updates: int
    """In one whole run."""
    fingerprint: Fingerprint | None
    """None for a study of format 1, until a worker has vouched for its task."""
    is_accuracy: bool = False
    """Whether the metric is the default one."""
    untrained: list[float] = field(default_factory=list)
    """The validation scores of untrained models, on the first seeds of the confirmation."""

    @property
    def sign(self) -> int:
        """Multiply a score by this, and larger is better."""
        return 1 if self.direction == "maximize" else -1


@dataclass(frozen=True)
class Header:
    id: str
    """Unique among all studies anywhere, where names are not."""
    settings: Settings
    task: TaskSummary
    peak: float | Range
    """`settings.schedules.peak`, with "auto" replaced by what the range test found."""

    def spaces(self, family: str) -> dict[str, Any]:
        """The fixed value, `Range` or `Choice` of each setting of a run of this family."""
        schedules, training = self.settings.schedules, self.settings.training
        return {
            "peak": self.peak,
            "warmup": schedules.warmup,
            "momentum": training.momentum,
            "weight_decay": training.weight_decay,
            **{f"{family}.{name}": space for name, space in schedules.shapes[family].items()},
            **self.settings.multiscale.spaces(),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "id": self.id,
            "settings": _storable(self.settings),
            "task": asdict(self.task),
            "peak": asdict(self.peak) if isinstance(self.peak, Range) else self.peak,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        stored = upgraded(stored)
        peak = Range(**stored["peak"]) if isinstance(stored["peak"], dict) else stored["peak"]
        return cls(stored["id"], Settings.read(stored["settings"]), TaskSummary(**stored["task"]), peak)

    def check_settings(self, name: str, settings: Settings) -> None:
        """Refuse settings under which new trials could not be compared with the stored ones."""
        stored, asked = (dict(_flatten(_storable(each))) for each in (self.settings, settings))
        if asked["schedules.peak"] is None:
            # Whoever gives no range is content with the one that the study has.
            asked["schedules.peak"] = stored["schedules.peak"]
        elif stored["schedules.peak"] is None:
            stored["schedules.peak"] = "auto"
        if names_a_file(stored["task"]) and names_a_file(asked["task"]):
            # A task file may have moved. Its fingerprint tells whether it is the same task.
            asked["task"] = stored["task"]
        # So may a data file.
        asked |= {
            key: path for key, path in stored.items() if _is_data(key, path) and names_data(asked.get(key))
        }
        if stored["schedules.families"] != asked["schedules.families"]:
            # The parameters that come and go with a family would bury the cause.
            asked = stored | {key: value for key, value in asked.items() if key in stored}
        differences = [
            f"{key} is {asked.get(key, 'unset')} here and {stored.get(key, 'unset')} there"
            for key in stored | asked
            if stored.get(key) != asked.get(key) and not key.startswith(_ADJUSTABLE)
        ]
        if differences:
            raise LrsearchError(
                f"The study {name!r} is stored with other settings: {'; '.join(differences)}. "
                "Give this one another --name."
            )

    def adjusted(self, settings: Settings, insisted: Collection[str]) -> Self:
        """With `settings`, except that a total shrinks only if its key is among those `insisted` on."""
        stored, asked = dict(_flatten(self.settings.to_dict())), dict(_flatten(settings.to_dict()))
        larger = {
            key: None if None in (stored[key], asked[key]) else max(stored[key], asked[key])
            for key in _TOTALS
            if key not in insisted
        }
        peak = {"schedules.peak": stored["schedules.peak"]}
        return replace(self, settings=override(_storable(settings), larger | peak))

    def check_task(self, name: str, task: TaskSummary) -> None:
        """Refuse a task that does something else. What only one side could measure is no evidence."""
        stored, loaded = self.task.fingerprint or {}, task.fingerprint or {}
        different = [
            part
            for part, measures in stored.items()
            for key, measure in measures.items()
            if key in loaded.get(part, {}) and _differ(measure, loaded[part][key])
        ]
        different += ["data"] * (task.updates != self.task.updates)
        different += ["direction"] * (task.direction != self.task.direction)
        if different:  # The first is the cause, and the others may only follow from it.
            raise other_task(name, different[0])


def other_task(name: str, part: str) -> LrsearchError:
    return LrsearchError(
        f"The task here differs in its {part} from the one that the study {name!r} was started with, so "
        "their trials could not be compared. To search the changed task, run it under another --name."
    )


def _differ(stored: str | Measurement, loaded: str | Measurement) -> bool:
    if isinstance(stored, str) or isinstance(loaded, str):
        return stored != loaded
    pairs = zip(stored["values"], loaded["values"], strict=True)
    return any(abs(first - second) > stored["within"] + loaded["within"] for first, second in pairs)


def _storable(settings: Settings) -> dict[str, Any]:
    return settings.to_dict() | {"options": without_secrets(settings.options)}


def _is_data(key: str, value: object) -> bool:
    return key.startswith("options.") and names_data(value)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and "low" not in value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
