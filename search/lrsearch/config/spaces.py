"""A setting that is either fixed or searched: how it is written in a study file, and checked."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeGuard

from pydantic import PlainSerializer, PlainValidator

from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules import Choice, Range

type Check = Callable[[Any], Any]
"""Returns one value cleaned, or raises `LrsearchError`."""

MOST_CHOICES = 256

_RANGE_KEYS = ("low", "high", "log", "today")
_RANGE_FORM = "{ low = ..., high = ... }"


def read_space(
    written: Any, check: Check, *, integer: bool = False, lists: bool = False, quoted_numbers: bool = True
) -> Any:
    """A fixed value, a `Range` from `{low, high, log}`, or a `Choice` from a list of names.

    With `lists`, a list may hold any values. Without, two numbers were probably meant for a range.
    """
    written = write_space(written)
    if isinstance(written, dict):
        return _read_range(written, check, integer)
    if lists and isinstance(written, list):
        if not 1 <= len(written) <= MOST_CHOICES:
            raise LrsearchError(f"A list has 1 to {MOST_CHOICES} values; got {len(written)}.")
        # In their order, since the first is the usual one.
        values = tuple({json.dumps(value): value for value in map(check, written)}.values())
        if any(values.count(value) > 1 for value in values):
            raise LrsearchError(f"Optuna cannot tell 1, 1.0 and true apart, so list only one; got {written}.")
        return Choice(values) if len(values) > 1 else values[0]
    if isinstance(written, list) and written and all(isinstance(option, str) for option in written):
        options = tuple(sorted({check(option) for option in written}))
        if not all(isinstance(option, str) for option in options):
            raise LrsearchError(f"A range of numbers is written {_RANGE_FORM}; got {written}.")
        return Choice(options) if len(options) > 1 else options[0]
    try:
        return check(_unquoted(written) if quoted_numbers else written)
    except LrsearchError as error:
        if isinstance(written, list):
            raise LrsearchError(f"{error} A range is written {_RANGE_FORM}.") from None
        raise


def _unquoted(value: Any) -> Any:
    """A number in quotes is that number, as it is for every other key."""
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value


def _read_range(written: dict[str, Any], check: Check, integer: bool) -> Any:
    for key in written.keys() - _RANGE_KEYS:
        raise LrsearchError(unknown_name("key", key, _RANGE_KEYS))
    if not {"low", "high"} <= written.keys():
        raise LrsearchError(f"A range needs both ends, as in {_RANGE_FORM}; got {written}.")
    low, high = check(_unquoted(written["low"])), check(_unquoted(written["high"]))
    log = written.get("log", False)
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        raise LrsearchError(f"Only a number takes a range; got {written}.")
    if not isinstance(log, bool):
        raise LrsearchError(f"log must be true or false; got {log!r}.")
    if low > high:
        raise LrsearchError(f"A range's low must not be above its high; got low = {low}, high = {high}.")
    if log and low <= 0:
        raise LrsearchError(f"A range with log = true must start above 0; got low = {low}.")
    today = check(_unquoted(written["today"])) if "today" in written else None
    if not isinstance(today, (int if integer else int | float) | None):
        raise LrsearchError(f"today must be a number of the range's kind; got {today!r}.")
    return low if low == high else Range(low, high, log=log, integer=integer, today=today)


def write_space(space: Any) -> Any:
    """The plain data that `read_space` reads back."""
    if isinstance(space, Range):
        today = {} if space.today is None else {"today": space.today}
        return {"low": space.low, "high": space.high, "log": space.log} | today
    if isinstance(space, Choice):
        return list(space.options)
    return list(space) if isinstance(space, tuple) else space


def point_in(space: float | Range, position: float = 0.5) -> float:
    """The value that lies `position` of the way through a range, on the range's own scale."""
    if not isinstance(space, Range):
        return space
    if space.log:
        return math.exp((1 - position) * math.log(space.low) + position * math.log(space.high))
    return (1 - position) * space.low + position * space.high


def usual_value(space: Any) -> Any:
    """Today's value or else the middle of a range, or the first of a list."""
    if isinstance(space, Range):
        if space.today is not None:
            return space.today
        return round(point_in(space)) if space.integer else point_in(space)
    return space.options[0] if isinstance(space, Choice) else space


def position_in(space: Range, value: float) -> float:
    """The inverse of `point_in`."""
    if space.log:
        return math.log(value / space.low) / math.log(space.high / space.low)
    return (value - space.low) / (space.high - space.low)


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def nearest(space: Any, value: Any) -> Any:
    """What `space` has that is closest to `value`, or else its usual value."""
    if isinstance(space, Range):
        inside = min(max(value if is_number(value) else usual_value(space), space.low), space.high)
        return round(inside) if space.integer else inside
    if isinstance(space, Choice) and value in space.options:
        return value
    if isinstance(space, Choice) and all(map(is_number, (value, *space.options))):
        return min(space.options, key=lambda option: abs(option - value))
    return usual_value(space)


def contains(space: Any, value: Any) -> bool:
    found = nearest(space, value)
    if is_number(found) and is_number(value):
        return math.isclose(found, value, rel_tol=1e-9)
    return repr(found) == repr(value)


def spanning(spaces: Sequence[Any]) -> Any:
    """One space that holds them all, with the last range's scale and the last one's usual value."""
    if all(space == spaces[-1] for space in spaces):
        return spaces[-1]
    values = [value for space in reversed(spaces) for value in outline(space)]
    ranges = [space for space in spaces if isinstance(space, Range)]
    if not ranges or not all(map(is_number, values)):
        return Choice(tuple({json.dumps(value): value for value in values}.values()))
    low, high = min(values), max(values)
    return Range(low, high, log=ranges[-1].log and low > 0, today=usual_value(spaces[-1]))


def outline(space: Any) -> Sequence[Any]:
    """The ends of a range, or every value of anything else."""
    if isinstance(space, Range):
        return space.low, space.high
    return space.options if isinstance(space, Choice) else [space]


def reader(check: Check) -> PlainValidator:
    return PlainValidator(lambda written: read_space(written, check))


WRITER = PlainSerializer(write_space)
