"""Reading trials back from the database."""

from dataclasses import replace
from typing import Any

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.epochs import as_curves
from lrsearch.records.ledger import Ledger
from lrsearch.records.trials import Outcome, Trial
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.formats import upgraded_trial


class TrialLog:
    """The trials of one Optuna study. Each refresh reads only what may have changed."""

    def __init__(self, database: Database, study_id: int, definition: StudyDefinition) -> None:
        self.study_id = study_id
        self.trials: list[Trial] = []
        self.ledger = Ledger(definition)
        self._database = database
        self._definition = definition
        self._by_number: dict[int, Trial] = {}
        self._first_unseen = 0
        self._last_rows: dict[int, int] = {}
        """For each running trial's id, the last of its epochs' rows that has been read."""

    def redefine(self, definition: StudyDefinition) -> None:
        """Only a new question, or another number of retries, changes what is known of the trials."""
        before, self._definition = self._definition, definition
        if (before.revision, before.settings.faults) == (definition.revision, definition.settings.faults):
            return
        self._by_number = {
            number: replace(trial, study=definition) for number, trial in self._by_number.items()
        }
        self.trials = list(self._by_number.values())
        self.ledger = Ledger(definition).after(self.trials)

    def refresh(self, *, progress: bool = True) -> None:
        """Without `progress`, running trials keep the curves that they had, which spares most of the work."""
        running = list(self.ledger.under_way)
        rows = tables.trial_rows(
            self._database, self.study_id, self._first_unseen, running, progress=progress
        )
        if not rows:
            return
        # Trials that someone added through Optuna itself have no job, and take no part.
        ours = [row for row in rows if "job" in row.attributes]
        # A trial's epochs are rows of their own until it has a result, and then one attribute.
        in_rows = {row.id: self._last_rows.get(row.id, 0) for row in ours if "history" not in row.attributes}
        new_epochs = tables.epoch_rows(self._database, in_rows) if in_rows else {}
        for row in ours:
            attributes, epochs = upgraded_trial(row.attributes), new_epochs.get(row.id, {})
            if row.id in in_rows:
                history = self._extended(row.number, list(epochs.values()))
                attributes = attributes | {"history": history} if history else attributes
                self._last_rows[row.id] = max([in_rows[row.id], *epochs])
            trial = Trial(row.id, row.number, row.state, attributes, self._definition)
            self._by_number[row.number] = trial
            if trial.outcome is not Outcome.RUNNING:
                self._last_rows.pop(row.id, None)
        self._first_unseen = max([self._first_unseen, *(row.id + 1 for row in rows)])
        self.ledger = self.ledger.after(self._by_number[row.number] for row in ours)
        # A new list each time, so that another thread may keep reading the old one.
        self.trials = list(self._by_number.values())

    def _extended(self, number: int, epochs: list[dict[str, float]]) -> dict[str, Any]:
        known = self._by_number[number].attributes.get("history", {}) if number in self._by_number else {}
        if not epochs:
            return dict(known)
        curves = as_curves(epochs)
        updated = curves.pop("updated")[-1]
        return {name: [*known.get(name, ()), *values] for name, values in curves.items()} | {
            "updated": updated
        }
