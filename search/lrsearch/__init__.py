"""Find the learning-rate schedule that wins, and whether it wins by more than seed noise."""

from importlib import import_module
from typing import TYPE_CHECKING

from lrsearch.errors import LrsearchError

if TYPE_CHECKING:
    from lrsearch.api import best, compare, delete, extend, rename, run, status, studies, train, tune, work
    from lrsearch.integrations.trial import LoopTrial
    from lrsearch.multiscale.task import Multiscale
    from lrsearch.schedules import Schedule
    from lrsearch.strategy.pruner import SchedulePruner
    from lrsearch.strategy.sampler import ScheduleSampler
    from lrsearch.training.task import Task

__all__ = [
    "LoopTrial",
    "LrsearchError",
    "Multiscale",
    "Schedule",
    "SchedulePruner",
    "ScheduleSampler",
    "Task",
    "best",
    "compare",
    "delete",
    "extend",
    "rename",
    "run",
    "status",
    "studies",
    "train",
    "tune",
    "work",
]

# torch and Optuna take seconds to import, so each name loads on first use.
_HOMES = {
    "LoopTrial": "lrsearch.integrations.trial",
    "Multiscale": "lrsearch.multiscale.task",
    "Schedule": "lrsearch.schedules",
    "SchedulePruner": "lrsearch.strategy.pruner",
    "ScheduleSampler": "lrsearch.strategy.sampler",
    "Task": "lrsearch.training.task",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'lrsearch' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "lrsearch.api")), name)


def __dir__() -> list[str]:
    return __all__
