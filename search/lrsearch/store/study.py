"""A study in a database: finding it, creating it, and reading it as it changes."""

import uuid
from collections.abc import Callable, Collection
from dataclasses import asdict, fields, replace
from typing import Any, Self

lazy from optuna.study import StudyDirection

from lrsearch.config.runs import confirmation_seed
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.records.carried import Carried
from lrsearch.records.changes import changed, searches_elsewhere
from lrsearch.records.definition import StudyDefinition, TaskSummary
from lrsearch.records.job_keys import is_confirmation
from lrsearch.records.ledger import Ledger
from lrsearch.records.state import Confirmation, Decisions
from lrsearch.records.trials import RESULTS, Trial
from lrsearch.schedules import Range
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.formats import FORMAT_VERSION, upgraded_definition
from lrsearch.store.names import CONFIRM_SUFFIX, CONFIRMS, DEFINITION, is_ours, study_names
from lrsearch.store.trial_log import TrialLog


class StoredStudy:
    """The search's Optuna study together with its confirmation's. Call `refresh` to see the trials."""

    definition: StudyDefinition

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.name = name
        self._id = tables.study_ids(database)[name]
        self.reruns: TrialLog | None = None
        self._logs: list[TrialLog] = []
        self.decisions = Decisions()
        self._attributes: dict[str, Any] = {}
        self._refresh_definition()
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
        cls,
        database: Database,
        name: str,
        settings: Settings,
        task: TaskSummary,
        peak: float | Range,
        carried: Carried | None = None,
    ) -> Self:
        """Create the study, unless another process has just done so."""
        database.create_tables()
        with database.lock():
            if study := cls.find(database, name):
                return study
            if name + CONFIRM_SUFFIX in tables.study_ids(database):
                for other in study_names(database):  # It may have stayed behind when its search was renamed.
                    cls(database, other).link_reruns()
            if leftover := tables.study_ids(database).get(name + CONFIRM_SUFFIX):
                _set_leftover_aside(database, leftover, name + CONFIRM_SUFFIX)
            study_id = _empty_study(database, name, task)
            definition = StudyDefinition(
                uuid.uuid4().hex, settings, task, peak, settings.schedules.has_every_family, carried=carried
            )
            _write_definition(database, study_id, definition)
        return cls(database, name)

    @property
    def settings(self) -> Settings:
        return self.definition.settings

    @property
    def trials(self) -> list[Trial]:
        return self.search.trials

    @property
    def confirmation_trials(self) -> list[Trial]:
        return self.reruns.trials if self.reruns else []

    @property
    def ledgers(self) -> tuple[Ledger, Ledger]:
        return self.search.ledger, self.reruns.ledger if self.reruns else Ledger(self.definition)

    def refresh(self, *, progress: bool = True) -> None:
        self._refresh_definition()
        self.search.refresh(progress=progress)
        self.reruns = self.reruns or self._find_reruns()
        if self.reruns:
            self.reruns.refresh(progress=progress)

    def adjust(
        self,
        settings: Settings | None,
        insisted: Collection[str] = (),
        task: TaskSummary | None = None,
        filed: dict[str, str] | None = None,
    ) -> None:
        """Adopt the question and the totals of any `settings`, as `changed` has it.

        A study that has no fingerprint takes `task`, which must have been shown to be what it trains.
        """
        with self.database.lock():
            self._part_from_original()
            self.link_reruns()
            definition = self.definition
            if settings:
                definition = changed(definition, self.name, settings, insisted, filed)
            if searches_elsewhere(self.settings, definition.settings):
                definition = replace(
                    definition, widened_at=self.trials[-1].number + 1 if self.trials else None
                )
                self.record(settled=None)
            if task and definition.task.fingerprint is None:
                definition = replace(definition, task=task)
            if definition != self.definition:
                _write_definition(self.database, self._id, definition)
        self._refresh_definition()

    def amend_task(self, **changes: Callable[[Any], Any]) -> None:
        """Give each of these fields of the task's summary what its function makes of the stored value."""
        with self.database.lock():
            self._refresh_definition()
            task = self.definition.task
            task = replace(task, **{name: change(getattr(task, name)) for name, change in changes.items()})
            _write_definition(self.database, self._id, replace(self.definition, task=task))
        self._refresh_definition()

    def link_reruns(self) -> None:
        """Tie any confirmation runs to this study, and name them after it. The caller holds the lock."""
        self.refresh(progress=False)
        if not self.owns_reruns() or not self.reruns:
            return
        study_id, name = self.reruns.study_id, self.name + CONFIRM_SUFFIX
        if study_id not in tables.attribute_by_study(self.database, CONFIRMS):
            self.database.storage.set_study_user_attr(study_id, CONFIRMS, self.definition.id)
        if name not in tables.study_ids(self.database):
            tables.rename_studies(self.database, {study_id: name})

    def owns_reruns(self) -> bool:
        """Not if Optuna has copied the study within its database: then both read the same runs."""
        return len(self._twins()) == 1

    def open_reruns(self) -> TrialLog:
        """The confirmation's study, created on first use. The caller holds the lock."""
        if not self.reruns:
            study_id = _empty_study(self.database, self.name + CONFIRM_SUFFIX, self.definition.task)
            self.database.storage.set_study_user_attr(study_id, CONFIRMS, self.definition.id)
            self.reruns = self._log(study_id)
        return self.reruns

    def record(self, **decisions: Confirmation | float | None) -> None:
        """Store fields of `Decisions`. The caller holds the lock."""
        for name, value in decisions.items():
            plain = asdict(value) if isinstance(value, Confirmation) else value
            self.database.storage.set_study_user_attr(self._id, f"{DEFINITION}:{name}", plain)
        self._refresh_definition()

    def charge_checks(self, runs: float) -> None:
        with self.database.lock():
            self._refresh_definition()
            self.record(checks=self.decisions.checks + runs)

    def _twins(self) -> list[int]:
        """The ids of the Optuna studies that have this definition's id, oldest first."""
        definitions = tables.attribute_by_study(self.database, DEFINITION).items()
        return [number for number, each in definitions if is_ours(each) and each["id"] == self.definition.id]

    def _part_from_original(self) -> None:
        """Before a copy trains, give it an id and confirmation runs of its own. The caller holds the lock."""
        if self._twins()[0] == self._id:
            return
        self.refresh()
        storage, ours = self.database.storage, {f"confirm/{trial.number}" for trial in self.trials}
        runs = [run for run in self.confirmation_trials if run.job.rpartition("/")[0] in ours]
        copies = [storage.get_trial(run.id) for run in runs if run.outcome in RESULTS]
        _write_definition(self.database, self._id, replace(self.definition, id=uuid.uuid4().hex))
        self._attributes, self.reruns = {}, None
        self._refresh_definition()
        for copy in copies:
            storage.create_new_trial(self.open_reruns().study_id, copy)

    def _log(self, study_id: int) -> TrialLog:
        self._logs.append(TrialLog(self.database, study_id, self.definition))
        return self._logs[-1]

    def _find_reruns(self) -> TrialLog | None:
        owners = tables.attribute_by_study(self.database, CONFIRMS)
        for study_id in (study_id for study_id, owner in owners.items() if owner == self.definition.id):
            return self._log(study_id)
        # Format 1 tied them by name alone.
        names = tables.study_ids(self.database)
        loose = {
            name: id_ for name, id_ in names.items() if name.endswith(CONFIRM_SUFFIX) and id_ not in owners
        }
        if study_id := loose.get(self.name + CONFIRM_SUFFIX, 0):
            return self._log(study_id)
        orphans = (
            self._log(id_) for name, id_ in loose.items() if name.removesuffix(CONFIRM_SUFFIX) not in names
        )
        return next(filter(self._retrains_our_trials, orphans), None) if self.decisions.confirmed else None

    def _retrains_our_trials(self, log: TrialLog) -> bool:
        log.refresh()
        seed = confirmation_seed(self.settings.seed, 0)
        expected = {f"confirm/{trial.number}/0": replace(trial.spec, seed=seed) for trial in self.trials}
        firsts = [run for run in log.trials if run.job.endswith("/0")]
        return bool(firsts) and all(expected.get(run.job) == run.spec for run in firsts)

    def _refresh_definition(self) -> None:
        attributes = tables.study_attributes(self.database, self._id, DEFINITION, system=False)
        stored = attributes.get(DEFINITION, {})
        if not is_ours(stored) or (self._attributes and stored["id"] != self.definition.id):
            raise LrsearchError(f"The study {self.name!r} has been deleted or renamed.")
        if attributes != self._attributes:
            if stored != self._attributes.get(DEFINITION):
                self.definition = StudyDefinition.from_dict(upgraded_definition(stored))
                for log in self._logs:
                    log.redefine(self.definition)
            found: dict[str, Any] = {
                each.name: attributes.get(f"{DEFINITION}:{each.name}") for each in fields(Decisions)
            }
            found |= {name: Confirmation(**value) for name, value in found.items() if isinstance(value, dict)}
            self.decisions = Decisions(**{name: value for name, value in found.items() if value is not None})
            self._attributes = attributes


def _set_leftover_aside(database: Database, study_id: int, name: str) -> None:
    """Free the name of confirmation runs whose search was deleted through Optuna."""
    rows = tables.trial_rows(database, study_id, 0, (), progress=False)
    if not all(is_confirmation(str(row.attributes.get("job"))) for row in rows):
        raise LrsearchError(
            f"The database holds a study {name!r} that is not lrsearch's. Use another --name."
        )
    tables.rename_studies(database, {study_id: f"{name}-left-over-{uuid.uuid4().hex[:6]}"})


def _write_definition(database: Database, study_id: int, definition: StudyDefinition) -> None:
    database.storage.set_study_user_attr(
        study_id, DEFINITION, {"format": FORMAT_VERSION} | definition.to_dict()
    )


def _empty_study(database: Database, name: str, task: TaskSummary) -> int:
    """A new Optuna study, or the empty one left by a process that died while creating it."""
    storage, directions = database.storage, [StudyDirection[task.direction.upper()]]
    study_id = tables.study_ids(database).get(name)
    if study_id is None:
        return storage.create_new_study(directions, name)
    if storage.get_n_trials(study_id) or storage.get_study_directions(study_id) != directions:
        raise LrsearchError(
            f"The database holds a study {name!r} that is not lrsearch's. Use another --name."
        )
    return study_id
