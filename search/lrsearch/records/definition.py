"""What a study stores about itself."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from lrsearch.config.params import Param
from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import Settings
from lrsearch.config.spaces import contains, spanning, usual_value
from lrsearch.passwords import without_secrets
from lrsearch.records.carried import Carried
from lrsearch.records.fingerprints import Fingerprint
from lrsearch.schedules import PEAK, Range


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
    """Its *question* is what it searches, and what it compares with: ranges, families and named schedules."""

    id: str
    """Unique among all studies anywhere, where names are not."""
    settings: Settings
    task: TaskSummary
    peak: float | Range
    """`settings.schedules.peak`, or else where the search begins."""
    has_every_family: bool = False
    """Whether it searches all the families that there were when it was told so."""
    earlier: tuple[Settings, ...] = ()
    """The settings before each change of the question."""
    widened_at: int | None = None
    """How many trials it had when its ranges or families last changed."""
    filed: dict[str, str] | None = None
    """A digest of each key of its study file, as that was last run."""
    carried: Carried | None = None

    @property
    def revision(self) -> int:
        return len(self.earlier)

    @property
    def first_settings(self) -> Settings:
        """Those under which `task` was measured."""
        return self.earlier[0] if self.earlier else self.settings

    def params(self, family: str) -> list[Param]:
        """All that a run of this family can vary."""
        peak = Param("peak", self.peak, (PEAK.low, PEAK.high))
        return [peak, *self.settings.schedules.shape_params(family), *self.settings.run_params()]

    def spanned_params(self) -> list[Param]:
        """What a run can vary beside its schedule, as widely as any of its questions has had it."""
        spaces: dict[str, list[Any]] = {}
        for param in (each for settings in (*self.earlier, self.settings) for each in settings.run_params()):
            spaces.setdefault(param.name, []).append(param.space)
        return [Param(name, spanning(each)) for name, each in spaces.items()]

    def admits(self, spec: RunSpec, name: str | None) -> bool:
        """Whether the question has room for this run of the search, or of the schedule of this `name`."""
        settings, values = self.settings, spec.values()
        if not self.earlier:
            return True
        if name is None:
            if spec.schedule.family not in settings.schedules.families:
                return False
            params = self.params(spec.schedule.family)[0 if settings.schedules.fixes_peak else 1 :]
            return all(contains(each.space, values[each.name]) for each in params if each.name in values)
        if name not in settings.schedules.named:
            return False
        asked = settings.fixed_run(settings.schedules.named[name], spec.seed)
        return asked.schedule == spec.schedule and all(
            contains(_of_a_named_run(each.space), values[each.name])
            for each in settings.run_params()
            if each.name in values
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "settings": storable(self.settings),
            "task": asdict(self.task),
            "peak": asdict(self.peak) if isinstance(self.peak, Range) else self.peak,
            "earlier": list(map(storable, self.earlier)),
            "carried": self.carried and asdict(self.carried),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        task = TaskSummary(**stored["task"])

        def read(table: dict[str, Any]) -> Settings:
            settings = Settings.read(table)  # A setting added since takes its default.
            return settings if task.own_optimizer or settings.loop else settings.for_optimizer(None)

        return cls(
            stored["id"],
            read(stored["settings"]),
            task,
            Range(**stored["peak"]) if isinstance(stored["peak"], dict) else stored["peak"],
            stored["has_every_family"],
            tuple(map(read, stored.get("earlier", ()))),
            stored.get("widened_at"),
            stored.get("filed"),
            Carried.from_dict(stored["carried"]) if stored.get("carried") else None,
        )


def storable(settings: Settings) -> dict[str, Any]:
    return settings.to_dict() | {"options": without_secrets(settings.options)}


def _of_a_named_run(space: Any) -> Any:
    """The middle of a range only stands in for the user's value, so any other in it will do."""
    return space if isinstance(space, Range) and space.today is None else usual_value(space)
