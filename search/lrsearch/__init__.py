"""Find the learning-rate schedule that wins, and whether it wins by more than seed noise."""

from importlib import import_module
from typing import TYPE_CHECKING

from lrsearch.errors import LrsearchError

if TYPE_CHECKING:
    from lrsearch.api import best, run, train
    from lrsearch.schedules import Schedule
    from lrsearch.study.pruner import SchedulePruner
    from lrsearch.training.task import Task

__all__ = ["LrsearchError", "Schedule", "SchedulePruner", "Task", "best", "run", "train"]

# torch and Optuna take seconds to import, so each name loads on first use.
_HOMES = {
    "Schedule": "lrsearch.schedules",
    "SchedulePruner": "lrsearch.study.pruner",
    "Task": "lrsearch.training.task",
    "best": "lrsearch.api",
    "run": "lrsearch.api",
    "train": "lrsearch.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lrsearch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
