"""What a schedule's setting may be, and where a search looks for it."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from lrsearch.errors import LrsearchError, unknown_name

Value = float | int | str

# The lower limit of anything that must be positive. Products of a few such values stay clear of underflow.
TINY = 1e-12
MOST_UPDATES = 20_000_000
"""In one training run."""


def canonical(name: str) -> str:
    """The spelling under which names are compared: `One-Cycle` is `one_cycle`."""
    return name.strip().lower().replace("-", "_")


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included, for a search to draw from."""

    low: float
    high: float
    log: bool = False
    integer: bool = False


@dataclass(frozen=True)
class Choice:
    """Names for a search to draw from."""

    options: tuple[str, ...]


@dataclass(frozen=True)
class Parameter:
    """One setting: a number from `low` to `high`, both included, or one of `options`.

    Without a `search` it stays at its default, unless a study says otherwise.
    """

    description: str
    default: Value
    low: float | None = None
    high: float | None = None
    integer: bool = False
    options: tuple[str, ...] = ()
    search: Range | Choice | None = None

    def check(self, name: str, value: object) -> Value:
        """Return `value` as a plain float, int or lower-case name, or say which rule it breaks."""
        return self._option(name, value) if self.options else self.number(name, value)

    def number(self, name: str, value: object) -> float:
        """`check`, for a parameter known to be numeric."""
        assert self.low is not None
        assert self.high is not None
        is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
        if is_number and self.low <= (number := cast("float", value)) <= self.high:  # NaN is in no range.
            if not self.integer:
                return float(number)
            if number == int(number):
                return int(number)
        kind = "a whole number" if self.integer else "a number"
        raise LrsearchError(f"{name} must be {kind} from {self.low:g} to {self.high:g}, got {value!r}.")

    def _option(self, name: str, value: object) -> str:
        if not isinstance(value, str):
            raise LrsearchError(f"{name} must be one of {', '.join(self.options)}, got {value!r}.")
        if canonical(value) not in self.options:
            raise LrsearchError(unknown_name(name, canonical(value), self.options))
        return canonical(value)


PEAK = Parameter("The highest rate", 0.1, TINY, 1000, search=Range(0.01, 0.3, log=True))
WARMUP = Parameter(
    "Fraction of the run spent rising linearly to the curve", 0.0, 0, 1, search=Range(0.0, 0.3)
)
COUNT = Parameter("A number of updates or stairs", 1, 1, 1e9, integer=True)
MULTIPLIER = Parameter("What feedback multiplied one epoch's rates by", 1.0, TINY, 1 / TINY)
