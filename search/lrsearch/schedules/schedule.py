"""A schedule as a value."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy from torch.optim import Optimizer

from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules import notation
from lrsearch.schedules.family import FAMILIES, Controller, Family, find_family
from lrsearch.schedules.parameters import COUNT, MULTIPLIER, PEAK, WARMUP, Value, canonical
from lrsearch.schedules.timeline import Array, lay_out
lazy from lrsearch.schedules.torch_scheduler import RateTable


def _reject_unknown(family: Family, names: Iterable[str]) -> None:
    known = ["peak", "warmup", "stairs", "multipliers", *family.parameters]
    for name in names:
        if name not in known:
            raise LrsearchError(unknown_name(f"{family.name} parameter", name, known))


@dataclass(frozen=True, init=False, repr=False)
class Schedule:
    """A family's curve with every setting fixed, for a run of any length.

    `warmup` is a fraction of the run, and times in `shape` are fractions of what follows it. `stairs=n` holds
    the rate over n equal parts of the run. `multipliers` scale equal parts of the run, to replay feedback.
    """

    family: str
    peak: float
    warmup: float
    stairs: int | None
    multipliers: tuple[float, ...]
    _shape: tuple[tuple[str, Value], ...]

    def __init__(
        self,
        family: str,
        *,
        peak: float,
        warmup: float | None = 0.0,
        stairs: int | None = None,
        multipliers: Sequence[float] = (),
        **shape: Value,
    ) -> None:
        found = find_family(family)
        _reject_unknown(found, shape)
        if isinstance(multipliers, str | bytes) or not isinstance(multipliers, Sequence | np.ndarray):
            raise LrsearchError(f"multipliers must be a list of numbers, got {multipliers!r}.")
        # Straight into the instance's dict, since a frozen dataclass refuses assignment.
        vars(self).update(
            family=found.name,
            peak=PEAK.check("peak", peak),
            warmup=WARMUP.check("warmup", 0.0 if warmup is None else warmup),
            stairs=None if stairs is None else COUNT.check("stairs", stairs),
            multipliers=tuple(MULTIPLIER.check("A multiplier", value) for value in multipliers),
            _shape=tuple(
                (name, parameter.check(f"{found.name}.{name}", shape.get(name, parameter.default)))
                for name, parameter in found.parameters.items()
            ),
        )

    @property
    def shape(self) -> dict[str, Value]:
        """All of the family's own parameters, defaults included."""
        return dict(self._shape)

    def rates(self, total_steps: int) -> Array:
        """The rate of each update in a run of `total_steps`."""
        curve = partial(FAMILIES[self.family].curve, **self.shape)
        steps = int(COUNT.number("total_steps", total_steps))
        return lay_out(curve, steps, self.peak, self.warmup, self.stairs, self.multipliers or (1.0,))

    def controller(self) -> Controller | None:
        """A fresh controller, if the family listens to the run and no multipliers are recorded."""
        feedback = FAMILIES[self.family].feedback
        return None if feedback is None or self.multipliers else feedback(**self.shape)

    def require_replayable(self) -> None:
        """Refuse a schedule that waits for feedback: away from training it would pass for a constant."""
        if self.controller() is not None:
            raise LrsearchError(
                f"{self.label()} has no fixed rates: they depend on validation scores. Use the schedule that "
                "a trial recorded, which has its multipliers, or torch's ReduceLROnPlateau."
            )

    def to_torch(self, optimizer: Optimizer, total_steps: int) -> RateTable:
        """A scheduler to step after every update.

        The parameter group with the highest lr takes `rates`; others keep their ratios to it.
        """
        self.require_replayable()
        rates = self.rates(total_steps).tolist()
        try:
            return RateTable(optimizer, rates)
        except ValueError as error:  # RateTable is copied into exported files, which lack our error type.
            raise LrsearchError(str(error)) from error

    def replace(self, **changes: Any) -> Schedule:
        """A copy with some settings changed. A change of family starts from that family's default shape."""
        same_family = find_family(changes.get("family", self.family)).name == self.family
        kept = {
            name: value for name, value in self.to_dict().items() if same_family or name not in self.shape
        }
        return Schedule.from_dict(kept | changes)

    def to_dict(self) -> dict[str, Any]:
        """Every setting, flat and in JSON's types. Stairs and multipliers appear only if set."""
        optional = {"stairs": self.stairs, "multipliers": list(self.multipliers)}
        settings = {"family": self.family, "peak": self.peak, "warmup": self.warmup, **self.shape}
        return settings | {name: value for name, value in optional.items() if value}

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Schedule:
        """The reverse of `to_dict`. Only the family and the peak are required."""
        if not isinstance(settings, Mapping):
            raise LrsearchError(f"A schedule must be a table of settings, got {settings!r}.")
        named = {canonical(str(name)): value for name, value in settings.items()}
        if len(named) < len(settings):
            raise LrsearchError(f"A setting is given twice in {settings!r}.")
        if "family" not in named:
            raise LrsearchError(f"A schedule needs a family, such as cosine, got {settings!r}.")
        found = find_family(named.pop("family"))
        _reject_unknown(found, named)  # First, so that a mistyped peak gets a suggestion.
        if "peak" not in named:
            raise LrsearchError(
                f"A schedule needs a peak rate, as in {found.name}:peak=0.1, got {settings!r}."
            )
        return cls(found.name, **named)

    def to_json(self) -> str:
        """`to_dict`, as text."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str) -> Schedule:
        """Read what `to_json` wrote, or a JSON export."""
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            raise LrsearchError(f"The schedule is not valid JSON: {error}.") from error
        return cls.from_dict(document.get("schedule", document) if isinstance(document, dict) else document)

    @classmethod
    def parse(cls, text: str) -> Schedule:
        """Read `cosine:peak=0.1,warmup=0.05`, in any letter case and spacing. 1/30 counts as a number."""
        if not isinstance(text, str):
            raise LrsearchError(f'A schedule is written like "cosine:peak=0.1,warmup=0.05", got {text!r}.')
        return cls.from_dict(notation.read(text))

    def label(self) -> str:
        """The one-line form for display: 3 significant digits, and nothing that is at its default."""
        parameters = {"warmup": WARMUP, **FAMILIES[self.family].parameters}
        shown = {
            name: value
            for name, value in self.to_dict().items()
            if name not in parameters or value != parameters[name].default
        }
        return notation.write(shown, lambda number: repr(float(f"{number:.3g}")))

    def __str__(self) -> str:
        return notation.write(self.to_dict(), repr)

    def __repr__(self) -> str:
        settings = ", ".join(
            f"{name}={value!r}" for name, value in self.to_dict().items() if name != "family"
        )
        return f"Schedule({self.family!r}, {settings})"
