"""Chooses which running trials stop early."""

from collections.abc import Sequence

from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner, NopPruner
from optuna.trial import FrozenTrial, TrialState

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.trials import Outcome, Trial
from lrsearch.strategy.pruner import SchedulePruner
from lrsearch.strategy.snapshots import LiveTrial, Snapshots


class Stopping:
    def __init__(self, definition: StudyDefinition) -> None:
        self._snapshots = Snapshots(definition)
        self._pruner = _make_pruner(definition.settings.pruner, definition.settings.rounds)
        # Until the database knows, these would drop out of the field, and the rest be judged without them.
        self._ended: dict[int, FrozenTrial] = {}

    def to_prune(self, stored: Sequence[Trial], running: Sequence[LiveTrial]) -> set[int]:
        """The numbers of those of `running` that should stop, all judged against one snapshot."""
        live = [self._snapshots.of_live(trial, Outcome.RUNNING) for trial in running]
        ended = [self._ended[t.number] for t in stored if t.state == "RUNNING" and t.number in self._ended]
        study = self._snapshots.study(self._snapshots.of_stored(stored) + ended + live, self._pruner)
        if isinstance(self._pruner, SchedulePruner):
            pruned = self._pruner.prune_among(study, live)
        else:
            pruned = {trial.number for trial in live if self._pruner.prune(study, trial)}
        for trial in live:
            if trial.number in pruned:
                trial.state = TrialState.PRUNED
                self._ended[trial.number] = trial
        return pruned

    def note_ending(self, trial: LiveTrial, outcome: Outcome) -> None:
        """Count a result before the database does."""
        self._ended[trial.number] = self._snapshots.of_live(trial, outcome)


def _make_pruner(name: str, epochs: int) -> BasePruner:
    match name:
        case "schedule":
            return SchedulePruner(epochs)
        case "median":
            return MedianPruner()
        case "hyperband":
            return HyperbandPruner(min_resource=1, max_resource=epochs)
    return NopPruner()
