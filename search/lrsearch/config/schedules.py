"""The `[schedules]` table: which schedules a study tries."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator, SerializerFunctionWrapHandler, model_serializer

from lrsearch.config.params import Param
from lrsearch.config.section import Section, normal_keys
from lrsearch.config.spaces import WRITER, read_space, reader, write_space
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules import FAMILIES, PEAK, WARMUP, Range, Schedule, find_family

BASELINES = ("constant", "cosine")
"""The families that every winner is measured against, the simpler one first."""

_KEYS = ("families", "peak", "warmup", "per_epoch", "named")


def range_around(rate: float, factor: float = 30) -> Range:
    """Where to begin when only a usual rate is known."""
    return Range(max(rate / factor, PEAK.low or 0), min(rate * factor, PEAK.high or 0), log=True)


def _read_peak(written: Any) -> Any:
    if written is None:
        return None
    if isinstance(written, str) and written.strip().lower() == "auto":
        return "auto"
    return read_space(written, lambda value: PEAK.check("peak", value))


def _read_schedule(written: Any) -> Schedule:
    if isinstance(written, Schedule):
        return written
    if isinstance(written, dict):
        return Schedule.from_dict(normal_keys(written))
    return Schedule.parse(written)


def read_families(written: Any) -> tuple[str, ...]:
    names = written.split(",") if isinstance(written, str) else written
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise LrsearchError(f'families must be a list of names, such as ["cosine"]; got {written!r}.')
    # Sorted, because Optuna takes another order of choices for another parameter.
    return tuple(sorted({find_family(name.strip()).name for name in names}))


def _read_shape(family: str, table: Any) -> dict[str, Any]:
    """Every parameter of a family. Defaults are filled in, so that a stored study outlives them."""
    parameters = FAMILIES[family].parameters
    if not isinstance(table, dict):
        raise LrsearchError(f"{family} must be a table, as in [schedules.{family}]; got {table!r}.")
    for key in table.keys() - parameters.keys():
        raise LrsearchError(unknown_name(f"parameter of {family}", key, parameters))
    return {
        name: read_space(
            table.get(name, parameter.search or parameter.default),
            partial(parameter.check, f"{family}.{name}"),
            integer=parameter.integer,
        )
        for name, parameter in parameters.items()
    }


class ScheduleSettings(Section):
    families: tuple[str, ...]
    """The families to search."""
    peak: Annotated[float | Range | Literal["auto"] | None, PlainValidator(_read_peak), WRITER] = None
    """The highest rate. "auto" has a range test choose the range. So has None, unless one is stored."""
    warmup: Annotated[float | Range, reader(partial(WARMUP.check, "warmup")), WRITER]
    """The share of the run spent rising to the peak."""
    per_epoch: bool = False
    """Change the rate once an epoch instead of at every update."""
    named: dict[str, Annotated[Schedule, PlainValidator(_read_schedule), PlainSerializer(str)]]
    """Schedules to run as they are."""
    shapes: dict[str, dict[str, Any]]
    """Each searched family's own parameters, from tables such as `[schedules.cosine]`."""

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        families = read_families(table.get("families", list(FAMILIES)))
        for key in table.keys() - {*_KEYS, *families}:
            if key in FAMILIES:
                raise LrsearchError(f"{key} has settings, but is not one of the families searched.")
            raise LrsearchError(unknown_name("key", key, [*_KEYS, *families]))
        shapes = {family: _read_shape(family, table.get(family, {})) for family in families}
        defaults: dict[str, Any] = {"warmup": WARMUP.search, "named": {}}
        return defaults | table | {"families": families, "shapes": shapes}

    @property
    def fixes_peak(self) -> bool:
        return self.peak not in (None, "auto")

    @property
    def todays_name(self) -> str | None:
        """Of the schedule that the user has now."""
        return "today" if "today" in self.named else next(iter(self.named), None)

    @property
    def todays_peak(self) -> float | None:
        return self.named[self.todays_name].peak if self.todays_name else None

    def shape_params(self, family: str) -> list[Param]:
        """All that a schedule of this family can vary, but for its peak."""
        own = FAMILIES[family].parameters
        return [
            Param("warmup", self.warmup, (WARMUP.low, WARMUP.high)),
            *(
                Param(f"{family}.{name}", space, (own[name].low, own[name].high))
                for name, space in self.shapes[family].items()
            ),
        ]

    @property
    def has_every_family(self) -> bool:
        return set(self.families) == FAMILIES.keys()

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        table: dict[str, Any] = dump(self)
        del table["shapes"]
        for family, shape in self.shapes.items():
            table[family] = {name: write_space(space) for name, space in shape.items()}
        return table
