"""A study's trials as its model takes them."""

import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.epochs import pruning_signal
from lrsearch.records.ledger import Ledger
from lrsearch.records.trials import Outcome, Trial
from lrsearch.schedules import Schedule
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.snapshots import LiveTrial

FORECAST = "forecast"
"""Among a trial's pruner notes: the final score for which it was pruned."""


class EvidenceReader:
    def __init__(self, definition: StudyDefinition) -> None:
        self._settings, self._sign = definition.settings, definition.task.sign
        self._known: WeakKeyDictionary[Trial, Evidence] = WeakKeyDictionary()

    def of_ledger(self, ledger: Ledger) -> list[Evidence]:
        """A job that is to be retried counts as running, and one that was given up as diverged."""
        open_ = (*ledger.running.values(), *ledger.to_retry.values())
        return [
            *self.of_results(ledger.results.values()),
            *(self.of_live(LiveTrial.of(trial), Outcome.DIVERGED) for trial in ledger.given_up.values()),
            *(self.of_live(LiveTrial(trial.number, trial.spec), Outcome.RUNNING) for trial in open_),
        ]

    def of_results(self, trials: Iterable[Trial]) -> list[Evidence]:
        found = []
        for trial in trials:
            if trial not in self._known:
                self._known[trial] = self.of_live(LiveTrial.of(trial), trial.outcome, trial.schedule)
            found.append(self._known[trial])
        return found

    def of_live(self, trial: LiveTrial, outcome: Outcome, trained: Schedule | None = None) -> Evidence:
        spec, settings = trial.spec, self._settings
        score = trial.pruner_notes.get(FORECAST) if outcome is Outcome.PRUNED else None
        if outcome in (Outcome.FINISHED, Outcome.SHORT):
            score = trial.curves["score"][-1]
        skipped = settings.technique.unjudged(spec.params, trial.curves)
        signal = enumerate(() if spec.length else pruning_signal(trial.curves, settings.rounds))
        return Evidence(
            trial.number,
            trained or spec.schedule,
            spec.values(),
            outcome,
            None if score is None else self._sign * score,
            (spec.length or settings.training.length) / settings.training.length,
            [math.nan if round_ < skipped else self._sign * value for round_, value in signal],
        )
