"""A study's trials as its model takes them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.epochs import pruning_signal
from lrsearch.records.ledger import Ledger
from lrsearch.records.trials import Outcome, Trial
from lrsearch.schedules import Schedule
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.scores import MOST_RUNS
from lrsearch.strategy.snapshots import LiveTrial

_LATEST = MOST_RUNS // 6
FORECAST = "forecast"
"""Among a trial's pruner notes: the final score for which it was pruned."""


def sample_of(ledger: Ledger) -> list[Trial]:
    """The results that the model is to go by. In a large study: the best, the latest, the baselines, and an
    even sample that changes little as the study grows.
    """
    results = list(ledger.results.values())
    if len(results) > MOST_RUNS:
        stride = 2 ** math.ceil(math.log2(3 * len(results) / MOST_RUNS))
        appointed = [
            ledger.results[job] for job in list(ledger.appointed)[-_LATEST:] if job in ledger.results
        ]
        results = [*{*ledger.ranking[: MOST_RUNS // 3], *results[::stride], *results[-_LATEST:], *appointed}]
    return sorted(results, key=lambda trial: trial.number)


class EvidenceReader:
    def __init__(self, definition: StudyDefinition) -> None:
        self._settings, self._sign = definition.settings, definition.task.sign
        self._known: WeakKeyDictionary[Trial, Evidence] = WeakKeyDictionary()

    def of_ledger(self, ledger: Ledger) -> list[Evidence]:
        """A job that is to be retried counts as running, and one that was given up as diverged."""
        open_ = (*ledger.running.values(), *ledger.to_retry.values())
        return [
            *self.of_results(sample_of(ledger)),
            *(self.of_live(LiveTrial.of(trial), Outcome.DIVERGED) for trial in ledger.given_up.values()),
            *(self.of_live(LiveTrial(trial.number, trial.spec), Outcome.RUNNING) for trial in open_),
        ]

    def of_results(self, trials: Iterable[Trial]) -> list[Evidence]:
        found = []
        for trial in trials:
            if trial not in self._known:
                run = self.of_live(LiveTrial.of(trial), trial.outcome, trial.schedule)
                self._known[trial] = replace(run, is_eligible=trial.is_eligible)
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
