"""Find the learning-rate schedule that wins, and whether it wins by more than seed noise."""

from lrsearch.errors import LrsearchError
lazy from lrsearch.api import best, compare, delete, extend, rename, run, status, studies, train, tune, work
lazy from lrsearch.integrations.trial import LoopTrial
lazy from lrsearch.multiscale.task import Multiscale
lazy from lrsearch.schedules import Schedule
lazy from lrsearch.strategy.pruner import SchedulePruner
lazy from lrsearch.strategy.sampler import ScheduleSampler
lazy from lrsearch.training.task import Task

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
