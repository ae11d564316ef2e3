"""A worker's way into a study. What it trains is checked before anything is written."""

from collections.abc import Callable

from lrsearch.config.schedules import range_around
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.jobs.dispatcher import Death
from lrsearch.records.carried import Carried
from lrsearch.records.changes import changed, kept_against, question_changes
from lrsearch.records.definition import TaskSummary
from lrsearch.results.summary import Summary
from lrsearch.schedules import PEAK, Range
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.housekeeping import check_idle, set_aside
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.carrying import starting_peaks
from lrsearch.strategy.sampling import Sampling
from lrsearch.workers.assignment import Assignment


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
        self._carried = self.patiently(self._carry)

    @property
    def first_settings(self) -> Settings:
        """Those under which what is trained is measured, to be compared with what the study has stored."""
        return self.existing.definition.first_settings if self.existing else self.settings

    def patiently[T](self, action: Callable[[], T]) -> T:
        return self.database.patiently(action, self.notify)

    def check_settings(self, settings: Settings) -> Settings:
        """`settings` has the defaults that depend on what is trained. Returns those that will be in force."""
        self.settings, assignment = settings, self.assignment
        if not (study := self.existing):
            return settings
        self.patiently(study.refresh)
        return changed(study.definition, study.name, settings, assignment.insisted, assignment.filed).settings

    def open(self, summary: TaskSummary, usual_rate: float, range_test: Callable[[], Range]) -> StoredStudy:
        """The existing study, or else a new one. Another process may have been first to create it."""
        if self.existing:
            return self.existing
        name, peak = self.assignment.name, self._peak(summary, usual_rate, range_test)
        if found := self._found:
            self.notify(f"The earlier study is kept as {self.patiently(lambda: set_aside(found))!r}.")
        return self.patiently(
            lambda: StoredStudy.create(self.database, name, self.settings, summary, peak, self._carried)
        )

    def settle(self, study: StoredStudy, summary: TaskSummary) -> int:
        """Store any new question and totals, and return how many runs are left."""
        assignment, before = self.assignment, study.settings
        if assignment.leads:
            asked = self.settings if assignment.settings else None
            self.patiently(lambda: study.adjust(asked, assignment.insisted, summary, assignment.filed))
        self.patiently(study.refresh)
        if assignment.leads and assignment.settings:
            self._tell_of_changes(study, before)
        if (self.settings.budget is None) != (study.settings.budget is None):
            counts, other = ("trials", "--budget") if self.settings.budget else ("a budget", "--trials")
            self.notify(
                f"The stored study goes by {counts}, and keeps to that unless the command gives {other}."
            )
        agenda = Agenda(study)
        left = agenda.search_left + agenda.confirmation_left
        if assignment.leads and not left and not question_changes(before, study.settings):
            self.notify(
                f"Nothing was trained: the study {study.name!r} is done, and this is its stored answer."
            )
        return left

    def _tell_of_changes(self, study: StoredStudy, before: Settings) -> None:
        if keys := question_changes(before, study.settings):
            self.notify(f"The study goes on with a new {', '.join(keys)}. Its trials stay, as evidence.")
        if keys := kept_against(study.definition, self.settings):
            self.notify(
                f"The stored study keeps its {', '.join(keys)}, as an earlier command had it. To change "
                "that, edit the key in the file, or give it with --set."
            )

    def _carry(self) -> Carried | None:
        if (name := self.assignment.start_from) is None:
            return None
        if self.existing:
            carried = self.existing.definition.carried
            if carried and carried.name.casefold() == name.casefold():
                return None
            raise LrsearchError(
                f"The study {self.existing.name!r} exists, and did not start from {name!r}. Only a new study "
                "can: give another name, or start this one afresh."
            )
        if self.settings.sampler != "curve":
            raise LrsearchError(
                f'Only the sampler "curve" can start from a study; got "{self.settings.sampler}".'
            )
        source = Summary(StoredStudy.open(self.database, name))
        if source.on_test_data:
            raise LrsearchError(
                f"The study {name!r} was scored on the test data, which must not guide a search."
            )
        return Sampling(source.definition).to_carry(source.agenda, source.study.name, source.recommended)

    def _peak(
        self, summary: TaskSummary, usual_rate: float, range_test: Callable[[], Range]
    ) -> float | Range:
        schedules = self.settings.schedules
        if isinstance(schedules.peak, float | Range):
            return schedules.peak
        if not self.settings.trials and not schedules.peak:  # Should it get some, they start from these.
            peaks = [schedule.peak for schedule in schedules.named.values()]
            return Range(max(PEAK.low or 0, min(peaks) / 10), min(PEAK.high or 0, 3 * max(peaks)), log=True)
        if self._carried:
            return starting_peaks(self._carried, self.settings, summary)
        if self.settings.budget:
            # The search's own first runs find the range, and so are stored, shared and counted.
            return range_around(schedules.todays_peak or usual_rate)
        found = range_test()
        self.notify(f"The range test chose peaks from {found.low:.2g} to {found.high:.2g}.")
        return found
