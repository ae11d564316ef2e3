"""Finds a task by its installed name or in a user's file."""

import inspect
import sys
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from lrsearch.config.params import signature_of
from lrsearch.config.settings import names_a_file
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.training.faults import users_code
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Task


def load_task(name: str, options: Mapping[str, Any]) -> Task:
    """The task called `name`: an installed one such as "lenet", or "/path/my_task.py:task".

    Either names a Task, or a function that takes `options` as keywords and returns one.
    """
    # Seeded, so that every worker gets the same data from a task that splits it at random.
    with users_code(f"loading {name}"), seeded(0):
        found = from_file(name, "task") if names_a_file(name) else _installed(name)
        if callable(found):
            signature = signature_of(found)
            if "trial" in signature.parameters and "trial" not in options:
                raise LrsearchError(f"{name} takes a trial, so name it with the key loop, in place of task.")
            _check_options(name, signature, options)
            found = found(**options)
        elif options and isinstance(found, Task):
            raise LrsearchError(
                f"{name} is a Task, which takes no options; got {', '.join(options)}. "
                "Make it a function that takes them as keywords and returns a Task."
            )
    if not isinstance(found, Task):
        raise LrsearchError(
            f"{name} must be an lrsearch.Task or a function that returns one; got {type(found).__name__}."
        )
    return found


def _installed(name: str) -> object:
    installed = entry_points(group="lrsearch.tasks")
    if name not in installed.names:
        known = unknown_name("task", name, sorted(installed.names))
        raise LrsearchError(f'{known} Name a task of your own as "my_task.py:task".')
    return installed[name].load()


def from_file(name: str, kind: str) -> object:
    """What `FILE.py:NAME` stands for. `kind` is what to call it in an error."""
    file, _, attribute = name.rpartition(":")
    path = Path(file).resolve()
    if not path.is_file():
        raise LrsearchError(f"The {kind} file {path} does not exist.")
    module = _import(path)
    if attribute not in (names := vars(module)):
        candidates = [
            key for key, value in names.items() if isinstance(value, Task) or inspect.isfunction(value)
        ]
        raise LrsearchError(f"In {path}: {unknown_name(kind, attribute, candidates)}")
    return getattr(module, attribute)  # Which resolves a lazy import.


def _import(path: Path) -> ModuleType:
    name = _module_name(path)
    spec = spec_from_loader(name, SourceFileLoader(name, str(path)))  # type: ignore[arg-type]
    assert spec
    module = module_from_spec(spec)
    vars(module)["__lrsearch_task__"] = True
    sys.modules[module.__name__] = module
    # The file's neighbours come first while it runs, as for a script. Afterwards they come last: a
    # DataLoader's workers still find them, and they cannot shadow what a library imports later.
    folder = str(path.parent)
    sys.path.insert(0, folder)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
    return module


def _module_name(path: Path) -> str:
    """The file's own name, by which pickle finds its classes in another process, unless that is taken."""
    name = path.stem.replace(".", "_")
    if name in sys.modules:
        free = "__lrsearch_task__" in vars(sys.modules[name])
    else:
        spec = find_spec(name)
        free = spec is None or spec.origin == str(path)
    return name if free else f"_task_{name}"


def _check_options(name: str, signature: inspect.Signature, options: Mapping[str, Any]) -> None:
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        for option in options:
            if option not in signature.parameters:
                raise LrsearchError(f"{name}: {unknown_name('task option', option, signature.parameters)}")
    try:
        signature.bind(**options)
    except TypeError as error:
        raise LrsearchError(f"{name} cannot be called with the options {dict(options)}: {error}.") from None
