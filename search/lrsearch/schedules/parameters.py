"""What a schedule's setting may be, and where a search looks for it."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from lrsearch.errors import LrsearchError, unknown_name

Value = float | int | str

# The lower limit of anything that must be positive. Products of a few such values stay clear of underflow.
TINY = 1e-12
MOST_UPDATES = 20_000_000
"""In one training run."""

# The settings that other libraries count in updates or epochs, and the length that each is a fraction of.
_LENGTHS = {
    "warmup": "TOTAL_STEPS",
    "coarse": "EPOCHS",
    "cyclic.rise": "STEPS_IN_A_CYCLE",
    **dict.fromkeys(
        ["end", "every", "first", "second", "third", "fourth", "rise", "cooldown"], "STEPS_AFTER_WARMUP"
    ),
}


def canonical(name: str) -> str:
    """The spelling under which names are compared: `One-Cycle` is `one_cycle`."""
    return name.strip().lower().replace("-", "_")


def read_value(text: str) -> float | str:
    """A number, a fraction such as 20/30, or else a name."""
    numerator, slash, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator if slash else 1)
    except ValueError, ZeroDivisionError:
        return text.strip()


def _as_number(value: object) -> float:
    """NaN for what is no number."""
    number = read_value(value) if isinstance(value, str) else value
    is_number = isinstance(number, int | float | np.integer | np.floating) and not isinstance(number, bool)
    return cast("float", number) if is_number else math.nan


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included, for a search to draw from."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    today: float | None = None
    """The value that the user has now, for the runs that nobody samples."""


@dataclass(frozen=True)
class Choice:
    """Values for a search to draw from."""

    options: tuple[Any, ...]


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
        """`check`, for a parameter known to be numeric. Text counts, since YAML reads 1e-3 as text."""
        assert self.low is not None
        assert self.high is not None
        number = _as_number(value)
        if self.low <= number <= self.high:  # NaN is in no range.
            if not self.integer:
                return float(number)
            if number == int(number):
                return int(number)
        kind = "a whole number" if self.integer else "a number"
        rule = f"{name} must be {kind} from {self.low:g} to {self.high:g}, got {value!r}."
        raise LrsearchError(rule + self._working_form(name, value))

    def _working_form(self, name: str, value: object) -> str:
        """How to write a percentage, or a count of updates, where a fraction is wanted."""
        assert self.low is not None
        assert self.high is not None
        if self.high > 1:
            return ""
        key = name.rpartition(".")[2]
        if isinstance(value, str) and (text := value.strip()).endswith("%"):
            fraction = _as_number(text.removesuffix("%")) / 100
            return f" For {text}, write {key}={fraction:.12g}." if self.low <= fraction <= self.high else ""
        length = _LENGTHS.get(name, _LENGTHS.get(key))
        if length is None or not 1 < (count := _as_number(value)) <= MOST_UPDATES:
            return ""
        return (
            f" It is a fraction, not a count: write {key}={count:.12g}/{length} with your number for "
            f"{length} (in quotes in a study file)."
        )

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
