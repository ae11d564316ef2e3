"""The project's speed goals, measured in one run."""

from collections.abc import Iterator

from lrsearch.records.trials import Trial
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy

Rows = Iterator[tuple[str, str]]
"""What was measured, and its figures."""


def stored_trials(storage: str, name: str) -> list[Trial]:
    study = StoredStudy.open(Database(storage), name)
    study.refresh()
    return study.trials
