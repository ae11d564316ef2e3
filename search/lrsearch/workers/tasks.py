"""A study's task: which one this process may load, and what is stored about it."""

from lrsearch.config.settings import Settings, names_a_file
from lrsearch.errors import LrsearchError
from lrsearch.study.header import TaskSummary
from lrsearch.training.boosting import check_ladders
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.probes import probe
from lrsearch.training.task import Task


def load_allowed_task(settings: Settings, named: str | None) -> Task:
    """Whoever can write to the database must not thereby be able to run code on a worker."""
    if named is None and names_a_file(settings.task):
        raise LrsearchError(
            f"The study trains {settings.task!r}, and a stored study is never trusted to name code. "
            "Give your copy of that file with --task FILE.py:NAME."
        )
    task = load_task(named or settings.task, settings.options)
    check_ladders(task, settings.multiscale.grids)
    return task


def summarise(task: Task, pack: Pack) -> TaskSummary:
    return TaskSummary(task.metric_name, task.goal, pack.updates, {**fingerprint(task), **probe(task)})
