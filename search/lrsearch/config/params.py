"""What a run can vary, as data, and the `[params]` table in which users add their own."""

import inspect
import json
import math
from annotationlib import Format
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lrsearch.config.section import normal_keys
from lrsearch.config.spaces import outline, read_space, usual_value, write_space
from lrsearch.errors import LrsearchError
from lrsearch.passwords import without_secrets
from lrsearch.schedules import Choice, Range

MOST_PARAMS = 64
MOST_PROBES = 4

# Parameters share their names with a trial's attributes, the columns of its row, and those of the export.
_TAKEN = {
    *("family", "peak", "warmup", "optimizer", "epochs", "total_steps", "step", "epoch", "rate"),
    *("number", "outcome", "score", "accuracy", "name", "job", "schedule", "seed", "params", "worker"),
    *("device", "engine", "started", "history", "replay", "failure", "diverged", "dead", "test_score"),
    *("attachments", "pruner_notes", "short_length"),
}


@dataclass(frozen=True)
class Param:
    name: str
    """As in Optuna. One with a dot belongs to a family or a technique, and not every run has it."""
    space: Any
    """A `Range`, a `Choice`, or a fixed value."""
    limits: tuple[float | None, float | None] = (0, None)
    """Beyond these, no range could reach."""

    @property
    def is_searched(self) -> bool:
        return isinstance(self.space, Range | Choice)

    @property
    def is_shared(self) -> bool:
        """Whether every run of the study has it."""
        return "." not in self.name


def usual_values(params: Iterable[Param]) -> dict[str, Any]:
    """For a run that nobody samples."""
    return {param.name: usual_value(param.space) for param in params}


def probes(params: Iterable[Param], most: int = MOST_PROBES) -> list[dict[str, Any]]:
    """The usual values, then as few more sets as reach the ends of each range and the rest of each list."""
    values = {param.name: _worth_trying(param.space) for param in params}
    count = min(most, max(map(len, values.values()), default=1))
    return [{name: own[index % len(own)] for name, own in values.items()} for index in range(count)]


def _worth_trying(space: Any) -> list[Any]:
    # The last of a list first, as one too long to try whole is often in order of size.
    return [usual_value(space), *(outline(space) if isinstance(space, Range) else outline(space)[:0:-1])]


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    """With its annotations left as text, since they may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING)


def argument_names(function: Callable[..., object], given: int = 0) -> list[str]:
    """Those that can be passed by name, after `given` positional ones."""
    with suppress(ValueError, TypeError):  # It has no signature.
        arguments = list(signature_of(function).parameters.values())[given:]
        return [
            each.name for each in arguments if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
    return []


def read_params(table: Any) -> dict[str, Any]:
    """The space of each of the user's own parameters."""
    if not isinstance(table, dict):
        raise LrsearchError(f"Input should be a table, as in [params]; got {table!r}.")
    if len(table) > MOST_PARAMS:
        raise LrsearchError(f"A study may have {MOST_PARAMS} parameters of its own; got {len(table)}.")
    spaces = {}
    for name, written in table.items():
        try:
            spaces[name] = _read_param(name, write_space(written))
        except LrsearchError as error:
            raise LrsearchError(f"{name}: {error}") from None
    return spaces


def write_params(spaces: dict[str, Any]) -> dict[str, Any]:
    # A list is read as choices, so one that is itself the value goes in another.
    return {
        name: [space] if isinstance(space, list) else write_space(space) for name, space in spaces.items()
    }


def _read_param(name: str, written: Any) -> Any:
    if not name.isidentifier() or name in _TAKEN:
        why = "lrsearch uses that name itself" if name in _TAKEN else "That cannot be the name of an argument"
        raise LrsearchError(f"{why}. Choose another.")
    if repr(without_secrets(written, name)) != repr(written):
        raise LrsearchError("Parameters are stored and shown. Put a secret under [options].")
    if not isinstance(written, dict):
        return read_space(written, _plain, lists=True, quoted_numbers=False)
    written = normal_keys(written)
    ends = [written.get("low"), written.get("high")]
    integer = all(type(end) is int for end in ends)
    if integer and ends == [0, 1]:
        raise LrsearchError("Write low = 0.0 for the numbers between 0 and 1, or [0, 1] for only those two.")
    return read_space(written, _plain if integer else _real, integer=integer)


def _plain(value: Any) -> Any:
    """A value as it comes back from the database."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if not isinstance(value, bool | int | float | str | None) or (
        type(value) is float and not math.isfinite(value)
    ):
        raise LrsearchError(
            f"A value is a finite number, true or false, text, or a list of those; got {value!r}."
        )
    return json.loads(json.dumps(value))


def _real(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise LrsearchError(f"Only a number takes a range; got {value!r}.")
    return _plain(float(value))
