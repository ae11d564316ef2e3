"""A schedule as a file that is of use without lrsearch."""

import ast
import csv
import inspect
import io
import json
import textwrap
from collections.abc import Callable
from importlib.resources import files
from types import SimpleNamespace

from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules.family import FAMILIES
from lrsearch.schedules.schedule import Schedule
from lrsearch.schedules.timeline import lay_out

TORCH_FILE = '''\
"""The {family} learning-rate schedule, exported by lrsearch. It needs only PyTorch and NumPy.

    scheduler = make_scheduler(optimizer, total_steps=len(loader) * epochs)
    scheduler.step()  # after every optimizer.step()

The shape stretches to any length. With other settings than TUNED_FOR, the peak may need tuning again.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

Array = np.ndarray

TUNED_FOR = {tuning}
SCHEDULE = {settings}
SHAPE = {shape}


def make_scheduler(optimizer: torch.optim.Optimizer, total_steps: int = {total_steps}) -> "RateTable":
    """A scheduler to step after every update."""
    return RateTable(optimizer, rates(total_steps))


def rates(total_steps: int = {total_steps}) -> list[float]:
    """The rate of each update."""
    steps = float(total_steps)  # YAML reads 1e4 as text.
    if not (steps >= 1 and steps.is_integer()):
        raise ValueError(f"total_steps must be a whole number from 1, got {{total_steps!r}}.")
    return lay_out(lambda t: {family}(t, **SHAPE), int(steps), **SCHEDULE).tolist()


{definitions}
'''


class Tuning(SimpleNamespace):
    """The training that a schedule was tuned for: the optimizer, every parameter, and the length."""

    optimizer: str
    epochs: int
    """Absent for a loop that counts steps."""
    total_steps: int


def export(schedule: Schedule, tuning: Tuning, format: str) -> str:
    """The text of a file that holds the schedule and says what it was tuned for."""
    writers = {"torch": _torch_file, "json": _json_file, "csv": _csv_file}
    if (format := format.lower()) not in writers:
        raise LrsearchError(unknown_name("export format", format, writers))
    return writers[format](schedule, tuning)


def _json_file(schedule: Schedule, tuning: Tuning) -> str:
    return json.dumps({"schedule": schedule.to_dict(), "tuned_for": vars(tuning)}, indent=2) + "\n"


def _csv_file(schedule: Schedule, tuning: Tuning) -> str:
    """The tuning is repeated in columns, because plain CSV readers know no comments."""
    schedule.require_replayable()
    tuned_for = {name: _cell(value) for name, value in vars(tuning).items()}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    by_epochs = "epochs" in tuned_for
    writer.writerow(["step", *["epoch"] * by_epochs, "rate", *tuned_for])
    for step, rate in enumerate(schedule.rates(tuning.total_steps).tolist()):
        epoch = [step * tuning.epochs // tuning.total_steps] if by_epochs else []
        writer.writerow([step, *epoch, rate, *tuned_for.values()])
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins as a formula does."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def _torch_file(schedule: Schedule, tuning: Tuning) -> str:
    schedule.require_replayable()
    # Read as text: importing the module would import torch.
    adapter = files("lrsearch.schedules").joinpath("torch_scheduler.py").read_text(encoding="utf-8")
    functions = [*_with_callees(FAMILIES[schedule.family].curve), lay_out]
    sources = [*map(inspect.getsource, functions), adapter]
    settings = {
        key: value for key, value in schedule.to_dict().items() if key not in ("family", *schedule.shape)
    }
    return TORCH_FILE.format(
        family=schedule.family,
        total_steps=int(tuning.total_steps),
        tuning=_dict_literal(vars(tuning)),
        settings=_dict_literal(settings),
        shape=_dict_literal(dict(schedule.shape)),
        definitions="\n\n\n".join(map(_last_definition, sources)),
    )


def _with_callees(function: Callable[..., object]) -> list[Callable[..., object]]:
    """The function, then every plain function that it names, directly or not."""
    # From the syntax tree: the code object's names would mistake np.tanh for the family tanh.
    definition = ast.parse(_last_definition(inspect.getsource(function)))
    names = dict.fromkeys(node.id for node in ast.walk(definition) if isinstance(node, ast.Name))
    local = function.__code__.co_varnames
    callees = filter(
        inspect.isfunction, [function.__globals__.get(name) for name in names if name not in local]
    )
    return list(dict.fromkeys([function, *(found for callee in callees for found in _with_callees(callee))]))


def _last_definition(source: str) -> str:
    """The last function or class in the source, with its comments and without its decorators."""
    source = textwrap.dedent(source)
    return "\n".join(source.splitlines()[ast.parse(source).body[-1].lineno - 1 :])


def _dict_literal(values: dict[str, object]) -> str:
    def literal(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(literal, value))}]"
        # For plain text, JSON is Python too, in the usual double quotes.
        return json.dumps(value) if isinstance(value, str) and value.isascii() else repr(value)

    entries = "".join(f"{literal(key)}: {literal(value)},\n" for key, value in values.items())
    return "{\n" + textwrap.indent(entries, "    ") + "}" if values else "{}"
