"""A worker's way into a study. What it trains is checked before anything is written."""

from collections.abc import Callable
from typing import TypeVar

from lrsearch.config.settings import Settings
from lrsearch.jobs.dispatcher import Death
from lrsearch.records.definition import TaskSummary
from lrsearch.schedules import PEAK, Range
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.housekeeping import check_idle, set_aside
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.model.opening import range_around
from lrsearch.workers.assignment import Assignment

T = TypeVar("T")


class Joining:
    """Finds the study, if there is one. Then call `check_settings`, `open` and `settle`, in that order."""

    def __init__(self, assignment: Assignment, notify: Callable[[str], None]) -> None:
        self.assignment, self.notify = assignment, notify
        self.deaths = [Death(*death) for death in assignment.deaths]
        self.database = database = Database(assignment.storage)
        self._found: StoredStudy | None
        if assignment.settings is None:
            self._found = self.patiently(lambda: StoredStudy.open(database, assignment.name))
            self.settings = self._found.settings
        else:
            self._found = self.patiently(lambda: StoredStudy.find(database, assignment.name))
            self.settings = Settings.read(assignment.settings)
        database.check_writable()
        # Optuna refuses tables of another version, which is best learnt before the task has been loaded.
        self.patiently(lambda: tables.has_tables(database) and database.storage)
        self.existing = None if assignment.fresh else self._found
        if (found := self._found) and not self.existing:
            self.patiently(lambda: check_idle(found, "set aside"))

    def patiently(self, action: Callable[[], T]) -> T:
        return self.database.patiently(action, self.notify)

    def check_settings(self, settings: Settings) -> None:
        """`settings` has the defaults that depend on what is trained."""
        self.settings = settings
        if self.existing:
            self.existing.definition.check_settings(self.existing.name, settings)
            self.patiently(self.existing.refresh)

    def open(self, summary: TaskSummary, usual_rate: float, range_test: Callable[[], Range]) -> StoredStudy:
        """The existing study, or else a new one. Another process may have been first to create it."""
        if self.existing:
            return self.existing
        name, peak = self.assignment.name, self._peak(usual_rate, range_test)
        if found := self._found:
            self.notify(f"The earlier study is kept as {self.patiently(lambda: set_aside(found))!r}.")
        return self.patiently(lambda: StoredStudy.create(self.database, name, self.settings, summary, peak))

    def settle(self, study: StoredStudy, summary: TaskSummary) -> int:
        """Store any new totals, and return how many runs are left."""
        if self.assignment.leads:
            asked = self.settings if self.assignment.settings else None
            self.patiently(lambda: study.adjust(asked, self.assignment.insisted, summary))
        self.patiently(study.refresh)
        if (self.settings.budget is None) != (study.settings.budget is None):
            counts, other = ("trials", "--budget") if self.settings.budget else ("a budget", "--trials")
            self.notify(
                f"The stored study goes by {counts}, and keeps to that unless the command gives {other}."
            )
        agenda = Agenda(study)
        left = agenda.search_left + agenda.confirmation_left
        if self.assignment.leads and not left:
            self.notify(
                f"Nothing was trained: the study {study.name!r} is done, and this is its stored answer."
            )
        return left

    def _peak(self, usual_rate: float, range_test: Callable[[], Range]) -> float | Range:
        schedules = self.settings.schedules
        if isinstance(schedules.peak, float | Range):
            return schedules.peak
        if not self.settings.trials and not schedules.peak:  # Should it get some, they start from these.
            peaks = [schedule.peak for schedule in schedules.named.values()]
            return Range(max(PEAK.low or 0, min(peaks) / 10), min(PEAK.high or 0, 3 * max(peaks)), log=True)
        if self.settings.budget:
            # The search's own first runs find the range, and so are stored, shared and counted.
            return range_around(schedules.todays_peak or usual_rate)
        found = range_test()
        self.notify(f"The range test chose peaks from {found.low:.2g} to {found.high:.2g}.")
        return found
