"""Checks of the built-in tasks' `[options]`."""

from collections.abc import Sequence

from lrsearch.errors import LrsearchError, unknown_name


def one_of[Name: str](option: str, value: object, names: Sequence[Name]) -> Name:
    for name in names:
        if name == str(value).strip().lower():
            return name
    raise LrsearchError(unknown_name(f"options.{option}", str(value), names))


def whole(option: str, value: object, least: int) -> int:
    if type(value) is not int or value < least:
        raise LrsearchError(f"options.{option} must be a whole number, at least {least}; got {value!r}.")
    return value
