"""From a table as it was typed, and any `--set`, to settings."""

import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from lrsearch.config.keys import is_among
from lrsearch.config.schedules import read_families
from lrsearch.config.section import Section, normal_key, normal_keys
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import FAMILIES

_USERS_OWN = ("named", "options", "params")


def override(table: dict[str, Any], overrides: Mapping[str, Any]) -> Settings:
    """The settings in `table`, with dotted keys such as `training.epochs` replaced."""
    table, keys = normalised(table), {normal_key(key) for key in overrides}
    for given, other in (("trials", "budget"), ("budget", "trials")):
        # Either says how much to do, so it replaces the other. No trials say what to do.
        if given in keys and other not in keys and table.get(other) != 0:
            table.pop(other, None)
    own_tables = {family for family in FAMILIES if not is_among(("schedules", family), keys)}
    for dotted, value in overrides.items():
        *parents, last = dotted.split(".")
        inner, verbatim = table, False
        for parent in parents:
            key = parent if verbatim else normal_key(parent)
            if not isinstance(inner.get(key), dict):
                inner[key] = {}
            inner, verbatim = inner[key], verbatim or key in _USERS_OWN
        inner |= {last: value} if verbatim else normalised({last: value})
    if "schedules.families" in keys:  # A family that is left out takes its table along.
        for family in own_tables - set(read_families(table["schedules"]["families"])):
            table["schedules"].pop(family, None)
    _refuse_misplaced_keys(table)
    return Settings.read(table)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as overrides. A value is TOML, or else a bare word."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise LrsearchError(f"--set takes KEY=VALUE, such as training.epochs=5; got {assignment!r}.")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except ValueError, RecursionError:
            overrides[key.strip()] = text.strip()
    return overrides


def _refuse_misplaced_keys(table: dict[str, Any]) -> None:
    """A line added at the end of a file lands in its last table, and `--set epochs=5` in none."""
    homes = dict.fromkeys(Settings.model_fields, "")
    tables = {"": table}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, Section):
            homes |= dict.fromkeys(field.default.known_keys(), name)
            tables[name] = table[name] if isinstance(table.get(name), dict) else {}
    for name, keys in tables.items():
        for key in keys:
            if (home := homes.get(key, name)) != name:
                where = f"under [{home}], as {home}.{key}" if home else "at the top, before any [table]"
                raise LrsearchError(f"The key {key!r} belongs {where}.")


def normalised(table: dict[str, Any]) -> dict[str, Any]:
    """A copy with every key in lower case, but for those that users choose themselves."""
    return {
        key: (deepcopy(value) if key in _USERS_OWN else normalised(value))
        if isinstance(value, dict)
        else value
        for key, value in normal_keys(table).items()
    }
