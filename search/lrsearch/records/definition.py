"""What a study stores about itself, and which of it may change."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from lrsearch.config.overrides import override
from lrsearch.config.params import Param
from lrsearch.config.settings import Settings, names_a_file, names_data
from lrsearch.errors import LrsearchError
from lrsearch.passwords import without_secrets
from lrsearch.records.fingerprints import Fingerprint, differing_parts
from lrsearch.schedules import PEAK, Range

# These say how much to do and how to cope. They change no trial's result.
_ADJUSTABLE = ("trials", "budget", "timeout", "sampler", "pruner", "confirm.", "faults.", "training.pack")
# A restarted worker reads the study file again, and must not thereby take an extension back.
_TOTALS = ("trials", "timeout", "confirm.seeds", "faults.retries")


@dataclass(frozen=True)
class TaskSummary:
    """What is known of a task without loading it."""

    metric: str
    direction: Literal["maximize", "minimize"]
    updates: int
    """In one whole run with the usual parameters."""
    fingerprint: Fingerprint | None
    """None for a study of format 1, until a worker has vouched for its task."""
    is_accuracy: bool = False
    """Whether the metric is the default one."""
    untrained: list[float] = field(default_factory=list)
    """The validation scores of untrained models, on the first seeds of the confirmation."""
    own_optimizer: str | None = None
    """The class of the optimizer that the task brings, if it does."""
    short_length: int | None = None
    """Of a loop: the steps or epochs of the runs that check it."""
    codes: list[str] = field(default_factory=list)
    """Of a loop: a digest of each version of its code that is known to train as the first did."""

    @property
    def sign(self) -> int:
        """Multiply a score by this, and larger is better."""
        return 1 if self.direction == "maximize" else -1


@dataclass(frozen=True)
class StudyDefinition:
    id: str
    """Unique among all studies anywhere, where names are not."""
    settings: Settings
    task: TaskSummary
    peak: float | Range
    """`settings.schedules.peak`, or else what the range test found."""
    has_every_family: bool = False
    """Whether it searches all the families that there were when it began."""

    def params(self, family: str) -> list[Param]:
        """All that a run of this family can vary."""
        peak = Param("peak", self.peak, (PEAK.low, PEAK.high))
        return [peak, *self.settings.schedules.shape_params(family), *self.settings.run_params()]

    def to_dict(self) -> dict[str, Any]:
        peak = asdict(self.peak) if isinstance(self.peak, Range) else self.peak
        return vars(self) | {"settings": _storable(self.settings), "task": asdict(self.task), "peak": peak}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        peak = Range(**stored["peak"]) if isinstance(stored["peak"], dict) else stored["peak"]
        settings, task = Settings.read(stored["settings"]), TaskSummary(**stored["task"])
        if not (task.own_optimizer or settings.loop):  # A setting added since takes its default.
            settings = settings.for_optimizer(None)
        return cls(stored["id"], settings, task, peak, stored["has_every_family"])

    def check_settings(self, name: str, settings: Settings) -> None:
        """Refuse settings under which new trials could not be compared with the stored ones."""
        stored, asked = _flat(self.settings), _flat(settings)
        movable = [key for key in stored if _may_move(key, stored[key], asked.get(key))]
        asked |= {key: stored[key] for key in movable}
        # No range is asked for, and none was: it was found, or else was the default of format 1.
        if settings.schedules.peak is None and self.settings.schedules.peak in ("auto", PEAK.search):
            asked["schedules.peak"] = stored["schedules.peak"]
        if settings.schedules.peak == "auto" and self.settings.schedules.peak is None:
            asked["schedules.peak"] = None
        if stored["schedules.families"] != asked["schedules.families"]:
            if self.has_every_family and settings.schedules.has_every_family:
                asked["schedules.families"] = stored["schedules.families"]
            # The parameters that come and go with a family would bury the cause.
            odd = set(self.settings.schedules.families) ^ set(settings.schedules.families)
            tables = tuple(f"schedules.{family}." for family in odd)
            stored, asked = (
                {k: v for k, v in each.items() if not k.startswith(tables)} for each in (stored, asked)
            )
        differences = [
            f"{key} is {_shown(asked.get(key))} here and {_shown(stored.get(key))} there"
            for key in stored | asked
            # As text, for true is not 1 to a user's function.
            if repr(stored.get(key)) != repr(asked.get(key)) and not key.startswith(_ADJUSTABLE)
        ]
        if differences:
            raise LrsearchError(
                f"The study {name!r} is stored with other settings: {'; '.join(differences)}. "
                f"{_start_anew(settings)}"
            )

    def adjusted(self, settings: Settings, insisted: Collection[str]) -> Self:
        """With what `settings` may change. A total shrinks only if its key is among those `insisted` on."""
        stored, asked = _flat(self.settings), _flat(settings)
        changes = {key: value for key, value in asked.items() if key.startswith(_ADJUSTABLE)}
        changes |= {key: asked[key] for key in stored if _may_move(key, stored[key], asked.get(key))}
        changes |= {
            key: None if None in (stored[key], asked[key]) else max(stored[key], asked[key])
            for key in _TOTALS
            if key not in insisted
        }
        if not {"trials", "budget"} & set(insisted) and stored["budget"] != asked["budget"]:
            # The two measure in other units, so only a command changes from one to the other.
            both = None not in (stored["budget"], asked["budget"])
            changes["budget"] = max(stored["budget"], asked["budget"]) if both else stored["budget"]
            changes["trials"] = changes["trials"] if both else stored["trials"]
        elif "budget" in insisted:
            changes["trials"] = asked["trials"]
        return replace(self, settings=override(_storable(self.settings), changes))

    def check_task(self, name: str, task: TaskSummary) -> None:
        """Refuse a task that does something else."""
        different = differing_parts(self.task.fingerprint or {}, task.fingerprint or {})
        different += ["data"] * (task.updates != self.task.updates)
        different += ["optimizer"] * (task.own_optimizer != self.task.own_optimizer)
        different += ["direction"] * (task.direction != self.task.direction)
        if different:  # The first is the cause, and the others may only follow from it.
            raise other_task(name, different[0], self.settings)


def other_task(name: str, part: str, settings: Settings) -> LrsearchError:
    return LrsearchError(
        f"The {'function' if settings.loop else 'task'} here differs in its {part} from the one that the "
        f"study {name!r} was started with, so their trials could not be compared. {_start_anew(settings)}"
        + " If you changed nothing, seed whatever is random outside the function."
        * settings.is_from_tune
    )


def _start_anew(settings: Settings) -> str:
    fresh, name = ("fresh=True", "name") if settings.is_from_tune else ("--fresh", "--name")
    return f"To start anew, add {fresh}, which keeps the stored study, or give another {name}."


def _may_move(key: str, stored: Any, asked: Any) -> bool:
    """Whether both are paths of a task or its data. The fingerprint vouches for the contents."""
    if key == "loop":
        return asked is not None
    if key == "task":
        return names_a_file(stored) and names_a_file(asked or "")
    return key.startswith("options.") and names_data(stored) and names_data(asked)


def _shown(value: object) -> object:
    return "unset" if value is None else value


def _storable(settings: Settings) -> dict[str, Any]:
    return settings.to_dict() | {"options": without_secrets(settings.options)}


def _flat(settings: Settings) -> dict[str, Any]:
    def flatten(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            if isinstance(value, dict) and not {"low", "high"} <= value.keys():
                yield from flatten(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return dict(flatten(_storable(settings), ""))
