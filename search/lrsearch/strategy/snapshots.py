"""A study's trials as Optuna's samplers and pruners take them, away from the database.

Asked in the usual way, each of those reloads every running trial several times over. A snapshot makes
a round of pruning free of queries, and lets a trial be stored whole, in one transaction.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from weakref import WeakKeyDictionary

import optuna
from optuna.pruners import BasePruner
from optuna.samplers import RandomSampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState

from lrsearch.config.runs import RunSpec
from lrsearch.config.technique import Curves
from lrsearch.records.definition import StudyDefinition
from lrsearch.records.epochs import pruning_signal
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.strategy.space import SearchSpace

_STATES = {Outcome.RUNNING: TrialState.RUNNING, Outcome.FINISHED: TrialState.COMPLETE}


@dataclass
class LiveTrial:
    """A trial as its own worker knows it, which is ahead of the database."""

    number: int
    spec: RunSpec
    curves: Curves = field(default_factory=dict)
    pruner_notes: dict[str, Any] = field(default_factory=dict)
    """What the pruner has asked to remember about it."""
    stage: float | None = None
    """The last at which its forecast was judged."""

    @classmethod
    def of(cls, trial: Trial) -> Self:
        return cls(trial.number, trial.spec, trial.curves, trial.attributes.get("pruner_notes", {}))


class _Storage(InMemoryStorage):
    def __init__(self, trials: list[FrozenTrial]) -> None:
        super().__init__()
        self._by_id = {trial.number: trial for trial in trials}

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        return [trial for trial in self._by_id.values() if states is None or trial.state in states]

    def set_trial_system_attr(self, trial_id: int, key: str, value: Any) -> None:
        if trial_id in self._by_id:
            self._by_id[trial_id].system_attrs[key] = value


class Snapshots:
    def __init__(self, definition: StudyDefinition) -> None:
        self.space = SearchSpace.of(definition)
        self._definition = definition
        self._frozen: WeakKeyDictionary[Trial, FrozenTrial] = WeakKeyDictionary()

    def study(self, trials: list[FrozenTrial], pruner: BasePruner | None = None) -> optuna.Study:
        """A later trial in the list replaces an earlier one of its number."""
        # Hyperband deals trials to brackets by the study's name, so every worker must use the same.
        return optuna.create_study(
            storage=_Storage(trials),
            study_name=f"seed {self._definition.settings.seed}",
            direction=self._definition.task.direction,
            sampler=RandomSampler(),
            pruner=pruner,
        )

    def of_stored(self, trials: Sequence[Trial]) -> list[FrozenTrial]:
        """Failed attempts say nothing, and named schedules and short runs lie outside the search space."""
        searched = [t for t in trials if t.state != "FAIL" and t.name is None and not t.spec.length]
        for trial in searched:
            if trial not in self._frozen:
                self._frozen[trial] = self.of_live(LiveTrial.of(trial), trial.outcome)
        return [self._frozen[trial] for trial in searched]

    def of_live(self, trial: LiveTrial, outcome: Outcome) -> FrozenTrial:
        settings, searched = self._definition.settings, self.space.searched(trial.spec)
        # TPE ranks a pruned trial without any reports below all others, where a ruined one belongs.
        signal = [] if outcome in RUINED else pruning_signal(trial.curves, settings.rounds)
        if outcome is Outcome.FINISHED:  # One that a controller stopped keeps its last score.
            signal += signal[-1:] * (settings.rounds - len(signal))
        skipped = settings.technique.unjudged(trial.spec.params, trial.curves)
        return FrozenTrial(
            number=trial.number,
            trial_id=trial.number,
            state=_STATES.get(outcome, TrialState.PRUNED),
            value=trial.curves["score"][-1] if outcome is Outcome.FINISHED else None,
            datetime_start=None,
            datetime_complete=None,
            params={name: value for name, (value, _) in searched.items()},
            distributions={name: distribution for name, (_, distribution) in searched.items()},
            user_attrs={},
            system_attrs=trial.pruner_notes,
            intermediate_values=dict(enumerate(signal[skipped:], start=skipped + 1)),
        )
