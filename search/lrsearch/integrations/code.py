"""A digest of the user's own code that a function can reach, and of the plain values that this reads.

It shows an edit that the first run cannot: one that acts late, or only once the weights move.
"""

import dis
import inspect
import re
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType, SimpleNamespace

from lrsearch.training.sketches import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), Path(__file__).parents[1])
_OF_THE_PROCESS = re.compile(
    r"^(local_|global_|node_)?rank$|gpu|device|^(t0|now|start|started|start_time|training)$|^__"
    r"|(^|_)(workers?|threads?|port|pid|host|dir|path|file|folder|url|storage|run_name|id)$",
    re.IGNORECASE,
)
"""Names whose values differ from one start to the next, and change no result."""
_MOST_ITEMS = 256
_ON_A_LOCAL = re.compile("(?:LOAD|STORE)_FAST")

Step = tuple[str, str]


def code_digest(function: object) -> str:
    """Comments, docstrings and layout do not count."""
    reach = _Reach()
    reach.visit(function)
    return f"{python_version()} {digest(*reach.parts)}"


def python_version() -> str:
    """Another compiles to other code, so its digests say nothing."""
    return f"{sys.version_info.major}.{sys.version_info.minor}"


class _Reach:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._seen: dict[int, object] = {}
        self._words: set[str] = set()
        """Every name and text in the code so far."""
        self._unread: list[tuple[str, object]] = []
        """Fields of settings, modules and classes, which count once some code names them."""

    def visit(self, root: object) -> None:
        self._follow("", root)
        while due := [field for field in self._unread if field[0] in self._words]:
            self._unread = [field for field in self._unread if field[0] not in self._words]
            for name, value in due:
                self._follow(name, tuple(value[:_MOST_ITEMS]) if isinstance(value, list) else value)

    def _follow(self, name: str, thing: object) -> None:
        if isinstance(thing, LazyImportType):
            with suppress(Exception):  # It may be lazy because this machine lacks it.
                self._follow(name, thing.resolve())
        elif _is_plain(thing):
            self.parts += [] if _OF_THE_PROCESS.search(name) else [f"{name}={thing!r}"]
        elif id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            if isinstance(thing, FunctionType) and _is_users(thing.__code__.co_filename):
                self._read(thing)
            for part_name, part in _parts(thing):
                self._follow(part_name, part)
            self._unread += [(key, value) for key, value in _fields(thing).items() if isinstance(key, str)]

    def _read(self, function: FunctionType) -> None:
        steps = list(_steps(function.__code__))
        self.parts.append(repr(steps))
        self._words |= {word for _, word in steps}
        written = {name for step, name in steps if step in ("STORE_GLOBAL", "STORE_DEREF")}
        for name, value in _outside(function, steps).items():
            if name not in written:
                self._follow(
                    name, tuple(value[:_MOST_ITEMS]) if name.isupper() and isinstance(value, list) else value
                )


def _steps(code: CodeType) -> Iterator[Step]:
    kept = list(_without_layout(code))
    for each in kept:
        if isinstance(each.argval, CodeType):
            yield from _steps(each.argval)
        elif isinstance(each.argval, frozenset):
            yield each.opname, repr(sorted(map(repr, each.argval)))
        elif each.opcode in dis.hasjrel:  # By count, as its offset moves with the layout.
            yield each.opname, str(sum(other.offset < each.argval for other in kept))
        else:
            yield each.opname, str(each.argval)


def _without_layout(code: CodeType) -> Iterator[dis.Instruction]:
    """Python joins two steps on local variables if they share a line, and marks some lines with no-ops."""
    for each in dis.get_instructions(code):
        if len(joined := _ON_A_LOCAL.findall(each.opname)) == 2:
            for step, name in zip(joined, each.argval, strict=True):
                yield each._replace(opname=step, argval=name)
        elif each.opname not in ("NOP", "NOT_TAKEN", "EXTENDED_ARG"):
            yield each._replace(opname=each.opname.removesuffix("_BORROW"))


def _outside(function: FunctionType, steps: list[Step]) -> dict[str, object]:
    """What the function's global names, imports, closure and defaults stand for."""
    places = {"LOAD_GLOBAL": function.__globals__, "IMPORT_NAME": sys.modules}
    found = {name: places[step][name] for step, name in steps if name in places.get(step, ())}
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    defaults = zip(
        code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False
    )
    return found | dict(defaults) | (function.__kwdefaults__ or {})


def _parts(thing: object) -> list[tuple[str, object]]:
    """What acts whenever `thing` is used."""
    if isinstance(thing, partial):
        return [("", thing.func), *(("", each) for each in thing.args), *thing.keywords.items()]
    if isinstance(thing, MethodType):
        return [("", thing.__func__), ("", thing.__self__)]
    if isinstance(thing, property):
        return [("", thing.fget)]
    if isinstance(thing, type):
        methods = [each for each in _fields(thing).values() if hasattr(each, "__get__")]
        return [("", each) for each in (*methods, *thing.__bases__)] if _is_users_class(thing) else []
    wrapped = inspect.getattr_static(thing, "__wrapped__", None)
    return [("", each) for each in (wrapped, type(thing)) if each is not None]


def _fields(thing: object) -> Mapping[str, object]:
    if isinstance(thing, dict | frozendict):
        return thing if len(thing) <= _MOST_ITEMS else {}
    if isinstance(thing, ModuleType):
        return vars(thing) if _is_users(vars(thing).get("__file__")) else {}
    is_users = _is_users_class(thing if isinstance(thing, type) else type(thing))
    return (
        getattr(thing, "__dict__", {}) if is_users or isinstance(thing, Namespace | SimpleNamespace) else {}
    )


def _is_plain(value: object) -> bool:
    """Paths and times of day are left out, like the names in `_OF_THE_PROCESS`."""
    if isinstance(value, tuple):
        return len(value) <= _MOST_ITEMS and all(map(_is_plain, value))
    if isinstance(value, str):
        return len(value) <= 100 and not {"/", "\\"} & set(value)
    return value is None or (isinstance(value, int | float) and not 1e9 < value < 1e10)


def _is_users_class(kind: type) -> bool:
    return kind.__module__ == "__main__" or _is_users(
        getattr(sys.modules.get(kind.__module__), "__file__", None)
    )


def _is_users(file: str | None) -> bool:
    if not file or file.startswith("<frozen") or {"site-packages", "dist-packages"} & set(Path(file).parts):
        return False
    return not any(Path(file).is_relative_to(folder) for folder in _LIBRARIES)
