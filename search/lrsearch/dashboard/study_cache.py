"""The server's view of a database that may be late, empty, restarted or replaced."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from wsgiref.types import WSGIApplication

import optuna_dashboard
from optuna.storages import get_storage

from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.names import study_names
from lrsearch.store.study import StoredStudy


class StudyCache:
    """Keeps studies between requests, so that each reads only the trials that have changed."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.has_had_studies = False
        self._lock = threading.Lock()
        self._studies: dict[tuple[str, str, int], StoredStudy] = {}
        self._stock: WSGIApplication | None = None

    @contextmanager
    def studies(self) -> Iterator[list[StoredStudy]]:
        """The studies that are stored now, for one thread at a time."""
        with self._lock:
            if self.database.file:
                # An open connection would go on reading a file that has been deleted and made anew.
                self.database.close()
            stored = [StoredStudy(self.database, name) for name in study_names(self.database)]
            found = {(study.definition.id, study.name, study.search.study_id): study for study in stored}
            if self._studies.keys() - found.keys():
                # A deleted study's ids are used again, which would mislead Optuna's cache.
                self._stock = None
            self._studies = {key: self._studies.get(key, study) for key, study in found.items()}
            self.has_had_studies |= bool(found)
            yield list(self._studies.values())

    def stock_dashboard(self) -> WSGIApplication | None:
        """optuna-dashboard, once there are tables for it to read."""
        with self.studies():
            if not tables.has_tables(self.database):
                return None
            if self._stock is None:
                # get_storage adds a cache, without which every poll reloads every trial.
                self._stock = optuna_dashboard.wsgi(get_storage(self.database.storage))
            return self._stock
