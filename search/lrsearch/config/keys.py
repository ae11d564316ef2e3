"""A table of settings, key by key."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from lrsearch.config.section import normal_key

type Path = tuple[str, ...]
"""A key with the tables that hold it. The user's own names may have dots."""


def leaves(table: Mapping[str, Any], within: Path = ()) -> dict[Path, Any]:
    """A range counts as one value."""
    found: dict[Path, Any] = {}
    for key, value in table.items():
        is_table = isinstance(value, dict) and not {"low", "high"} <= value.keys()
        found |= leaves(value, (*within, key)) if is_table else {(*within, key): value}
    return found


def as_table(values: Mapping[Path, Any]) -> dict[str, Any]:
    """The inverse of `leaves`."""
    table: dict[str, Any] = {}
    for (*parents, last), value in values.items():
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = value
    return table


def dotted(path: Path) -> str:
    return ".".join(path)


def is_among(path: Path, keys: Iterable[str]) -> bool:
    """Whether one of these dotted keys is `path`, holds it, or lies within it."""
    ours = f"{normal_key(dotted(path))}."
    return any(ours.startswith(f"{key}.") or f"{key}.".startswith(ours) for key in keys)


def digests(table: Mapping[str, Any]) -> dict[str, str]:
    """Enough to tell later which keys have been edited. The options may hold secrets, and are left out."""
    return {
        normal_key(dotted(path)): hashlib.sha256(repr(value).encode()).hexdigest()[:8]
        for path, value in leaves(table).items()
        if path[0] != "options"
    }
