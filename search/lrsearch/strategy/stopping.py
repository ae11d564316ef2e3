"""Chooses which running trials stop early."""

from collections.abc import Sequence

from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner, NopPruner

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.ledger import Ledger
from lrsearch.records.trials import Outcome
from lrsearch.strategy.evidence import FORECAST, EvidenceReader, sample_of
from lrsearch.strategy.model.forecast import Forecaster
from lrsearch.strategy.model.inputs import Inputs
from lrsearch.strategy.model.scores import ScoreModels
from lrsearch.strategy.pruner import SchedulePruner
from lrsearch.strategy.snapshots import LiveTrial, Snapshots


class Stopping:
    def __init__(self, definition: StudyDefinition) -> None:
        settings, self._sign = definition.settings, definition.task.sign
        self._snapshots, self._evidence = Snapshots(definition), EvidenceReader(definition)
        self._forecaster = Forecaster(ScoreModels(Inputs(definition.spanned_params())), settings.rounds)
        self.revision = definition.revision
        self._pruner = _make_pruner(settings.pruner, settings.rounds)
        # Until the database knows, these would drop out of the field, and the rest be judged without them.
        self._ended: dict[int, tuple[LiveTrial, Outcome]] = {}

    def to_prune(self, stored: Ledger, running: Sequence[LiveTrial]) -> set[int]:
        """The numbers of those of `running` that should stop, all judged against one snapshot."""
        if self._pruner:
            pruned = self._by_pruner(self._pruner, stored, running)
        else:
            pruned = self._by_forecast(stored, running)
        self._ended |= {trial.number: (trial, Outcome.PRUNED) for trial in running if trial.number in pruned}
        return pruned

    def note_ending(self, trial: LiveTrial, outcome: Outcome) -> None:
        """Count a result before the database does."""
        self._ended[trial.number] = trial, outcome

    def _unstored(self, stored: Ledger) -> list[tuple[LiveTrial, Outcome]]:
        numbers = [trial.number for trial in stored.under_way.values()]
        self._ended = {number: self._ended[number] for number in numbers if number in self._ended}
        return list(self._ended.values())

    def _by_forecast(self, stored: Ledger, running: Sequence[LiveTrial]) -> set[int]:
        due = {}
        for trial in running:
            run = self._evidence.of_live(trial, Outcome.RUNNING)
            if (stage := self._forecaster.stage(run)) != trial.stage:
                trial.stage, due[run] = stage, trial
        if not due:
            return set()
        runs = self._evidence.of_results(sample_of(stored))
        runs += [self._evidence.of_live(*ended) for ended in self._unstored(stored)]
        forecasts = self._forecaster.hopeless(runs, list(due))
        for trial in due.values():
            if trial.number in forecasts:
                trial.pruner_notes[FORECAST] = self._sign * forecasts[trial.number]
        return set(forecasts)

    def _by_pruner(self, pruner: BasePruner, stored: Ledger, running: Sequence[LiveTrial]) -> set[int]:
        live = [self._snapshots.of_live(trial, Outcome.RUNNING) for trial in running]
        ended = [self._snapshots.of_live(*each) for each in self._unstored(stored) if not each[0].spec.length]
        study = self._snapshots.study(self._snapshots.of_stored(stored.trials) + ended + live, pruner)
        if isinstance(pruner, SchedulePruner):
            return pruner.prune_among(study, live)
        return {trial.number for trial in live if pruner.prune(study, trial)}


def _make_pruner(name: str, rounds: int) -> BasePruner | None:
    """None for the model's forecast."""
    match name:
        case "schedule":
            return SchedulePruner(rounds)
        case "median":
            return MedianPruner()
        case "hyperband":
            return HyperbandPruner(min_resource=1, max_resource=rounds)
        case "none":
            return NopPruner()
    return None
