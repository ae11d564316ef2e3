"""A study in a database: finding it, creating it, and reading it as it changes."""

import uuid
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules import Range
from lrsearch.study import tables
from lrsearch.study.database import Database
from lrsearch.study.header import Header, TaskSummary
from lrsearch.study.trials import Trial, TrialLog

CONFIRM_SUFFIX = "-confirm"
LONGEST_NAME = 200

_HEADER = "lrsearch"
_CONFIRMED = "lrsearch:confirmed"


@dataclass(frozen=True)
class Confirmation:
    """Which trials are retrained, on how many seeds, and how many results they were chosen from."""

    candidates: list[int]
    seeds: int
    search_results: int

    def job(self, candidate: int, seed: int) -> str:
        return f"confirm/{candidate}/{seed}"

    def jobs(self) -> dict[str, tuple[int, int]]:
        """Each job's candidate and seed, with every candidate's first seed before anyone's second."""
        pairs = ((candidate, seed) for seed in range(self.seeds) for candidate in self.candidates)
        return {self.job(*pair): pair for pair in pairs}


def study_names(database: Database) -> list[str]:
    """The studies that lrsearch made. A database may hold other Optuna studies too."""
    if not tables.has_tables(database):
        return []
    return [name for name, study_id in tables.study_ids(database).items() if _read(database, study_id)]


def check_name(name: str) -> None:
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise LrsearchError(f"A study's name is 1 to {LONGEST_NAME} printable characters; got {name!r}.")
    if name.lower().endswith(CONFIRM_SUFFIX):
        raise LrsearchError(f"Names ending in {CONFIRM_SUFFIX} are kept for confirmation runs; got {name!r}.")


def _read(database: Database, study_id: int) -> dict[str, Any]:
    """Our attributes of a study, and none if it is another program's, whatever names that one uses."""
    attributes = tables.study_attributes(database, study_id, _HEADER, system=False)
    header = attributes.get(_HEADER)
    return attributes if isinstance(header, dict) and {"format", "id"} <= header.keys() else {}


class StoredStudy:
    """The search's Optuna study together with its confirmation's. Call `refresh` to see the trials."""

    header: Header

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.name = name
        self._id = tables.study_ids(database)[name]
        self.reruns: TrialLog | None = None
        self.confirmed: Confirmation | None = None
        """The last confirmation that ran to its end."""
        self._attributes: dict[str, Any] = {}
        self._refresh_header()
        self.search = self._log(self._id)

    @classmethod
    def find(cls, database: Database, name: str) -> Self | None:
        same = [stored for stored in study_names(database) if stored.casefold() == name.casefold()]
        return cls(database, same[0]) if same else None

    @classmethod
    def open(cls, database: Database, name: str) -> Self:
        if study := cls.find(database, name):
            return study
        if names := study_names(database):
            raise LrsearchError(unknown_name("study", name, names))
        raise LrsearchError(f"There is no study in {database}. Start one with: lrsearch run quick")

    @classmethod
    def create(
        cls, database: Database, name: str, settings: Settings, task: TaskSummary, peak: float | Range
    ) -> Self:
        """Create the study, unless another process has just done so."""
        database.create_tables()
        with database.lock():
            if study := cls.find(database, name):
                return study
            if name + CONFIRM_SUFFIX in tables.study_ids(database):
                raise LrsearchError(
                    f"The database holds {name + CONFIRM_SUFFIX!r}, which belongs to no study. "
                    "Delete it, or give this study another --name."
                )
            study_id = _empty_study(database, name, task)
            header = Header(uuid.uuid4().hex, settings, task, peak)
            database.storage.set_study_user_attr(study_id, _HEADER, header.to_dict())
        return cls(database, name)

    @property
    def settings(self) -> Settings:
        return self.header.settings

    @property
    def trials(self) -> list[Trial]:
        return self.search.trials

    @property
    def confirmation_trials(self) -> list[Trial]:
        return self.reruns.trials if self.reruns else []

    def refresh(self, *, progress: bool = True) -> None:
        self._refresh_header()
        self.search.refresh(progress=progress)
        if not self.reruns and (study_id := tables.study_ids(self.database).get(self.name + CONFIRM_SUFFIX)):
            self.reruns = self._log(study_id)
        if self.reruns:
            self.reruns.refresh(progress=progress)

    def adjust(self, settings: Settings, insisted: Collection[str] = ()) -> None:
        """Adopt the budget, confirmation and fault settings of `settings`, and refuse any other change."""
        self.header.check_settings(self.name, settings)
        with self.database.lock():
            self._refresh_header()
            if (header := self.header.adjusted(settings, insisted)) != self.header:
                self.database.storage.set_study_user_attr(self.search.study_id, _HEADER, header.to_dict())
        self._refresh_header()

    def adopt_task(self, task: TaskSummary) -> None:
        """Give a study that has no fingerprint that of the task which it has been shown to train."""
        with self.database.lock():
            self._refresh_header()
            if self.header.task.fingerprint is None:
                header = replace(self.header, task=task)
                self.database.storage.set_study_user_attr(self.search.study_id, _HEADER, header.to_dict())
        self._refresh_header()

    def open_reruns(self) -> TrialLog:
        """The confirmation's study, created on first use. The caller holds the lock."""
        if not self.reruns:
            study_id = _empty_study(self.database, self.name + CONFIRM_SUFFIX, self.header.task)
            self.reruns = self._log(study_id)
        return self.reruns

    def record_confirmed(self, confirmation: Confirmation) -> None:
        self.database.storage.set_study_user_attr(self.search.study_id, _CONFIRMED, asdict(confirmation))
        self._refresh_header()

    def _log(self, study_id: int) -> TrialLog:
        return TrialLog(self.database, study_id, self.header.task.updates)

    def _refresh_header(self) -> None:
        attributes = _read(self.database, self._id)
        if _HEADER not in attributes or (self._attributes and attributes[_HEADER]["id"] != self.header.id):
            raise LrsearchError(f"The study {self.name!r} has been deleted.")
        if attributes != self._attributes:
            self.header = Header.from_dict(attributes[_HEADER])
            self.confirmed = Confirmation(**attributes[_CONFIRMED]) if _CONFIRMED in attributes else None
            self._attributes = attributes


def _empty_study(database: Database, name: str, task: TaskSummary) -> int:
    """A new Optuna study, or the empty one left by a process that died while creating it."""
    from optuna.study import StudyDirection

    storage, directions = database.storage, [StudyDirection[task.direction.upper()]]
    study_id = tables.study_ids(database).get(name)
    if study_id is None:
        return storage.create_new_study(directions, name)
    if storage.get_n_trials(study_id) or storage.get_study_directions(study_id) != directions:
        raise LrsearchError(
            f"The database holds a study {name!r} that is not lrsearch's. Use another --name."
        )
    return study_id
