"""A digest of the user's own code that a function can reach. It shows edits that act late in a run."""

import dis
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import lrsearch
from lrsearch.training.sketches import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), Path(lrsearch.__file__).parent)
_OF_THE_PROCESS = re.compile(r"rank|gpu|device|worker|thread|port$|pid|time|^start(ed)?$|^t0$", re.IGNORECASE)


def code_digest(function: object) -> str:
    """Comments, docstrings and layout do not count. Numbers that a function reads from outside itself do."""
    parts: list[str] = []
    seen: dict[int, object] = {}

    def visit(thing: object, names: tuple[str, ...] = ()) -> None:
        """`names` are those that the code which led here uses."""
        if isinstance(thing, ModuleType):
            for name in names if _is_users(vars(thing).get("__file__")) else ():
                if not isinstance(member := vars(thing).get(name), ModuleType):
                    visit(member)
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            if isinstance(thing, FunctionType) and _is_users(thing.__code__.co_filename):
                visit_function(thing)
            for member in _members(thing):
                visit(member)

    def visit_function(found: FunctionType) -> None:
        steps = list(_instructions(found.__code__))
        parts.append(repr((steps, [each for each in found.__defaults__ or () if _is_number(each)])))
        names = tuple(dict.fromkeys(name for _, name in steps))
        written = {name for step, name in steps if step in ("STORE_GLOBAL", "STORE_DEREF")}
        for name, value in _outside(found, steps).items():
            if not _is_number(value):
                visit(value, names)
            elif name not in written and not _OF_THE_PROCESS.search(name):
                parts.append(f"{name}={value}")

    visit(function)
    return f"{python_version()} {digest(*parts)}"


def python_version() -> str:
    """Another compiles to other code, so its digests say nothing."""
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def _instructions(code: CodeType) -> Iterator[tuple[str, str]]:
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield from _instructions(each.argval)
        elif isinstance(each.argval, frozenset):
            yield each.opname, repr(sorted(map(repr, each.argval)))
        elif each.opname not in ("NOP", "EXTENDED_ARG"):
            # Where a jump lands moves with the layout.
            yield each.opname, "" if each.opcode in dis.hasjrel else str(each.argval)


def _outside(function: FunctionType, steps: list[tuple[str, str]]) -> dict[str, object]:
    """What the function's global names, imports and closure stand for."""
    places = {"LOAD_GLOBAL": function.__globals__, "IMPORT_NAME": sys.modules}
    found = {name: places[step].get(name) for step, name in steps if step in places}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # It has no value yet.
            continue
    return found


def _members(thing: object) -> list[object]:
    if isinstance(thing, partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, type):
        home = sys.modules.get(thing.__module__)
        is_users = thing.__module__ == "__main__" or _is_users(getattr(home, "__file__", None))
        return [*vars(thing).values(), *thing.__bases__] if is_users else []
    return [inspect.getattr_static(thing, "__wrapped__", None), type(thing)]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _is_users(file: str | None) -> bool:
    if not file or file.startswith("<frozen") or {"site-packages", "dist-packages"} & set(Path(file).parts):
        return False
    return not any(Path(file).is_relative_to(folder) for folder in _LIBRARIES)
