"""Runs Optuna's samplers and pruners on a snapshot of the trials, away from the database.

Asked in the usual way, each of them reloads every running trial several times over. A snapshot makes
a round of pruning free of queries, and lets a trial be stored whole, in one transaction.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import optuna
from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner, NopPruner
from optuna.samplers import RandomSampler, TPESampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from lrsearch.config.runs import RunSpec
from lrsearch.study.header import Header
from lrsearch.study.pruner import SchedulePruner
from lrsearch.study.space import SearchSpace
from lrsearch.study.trials import RUINED, Outcome, Trial


@dataclass
class Contender:
    """A running trial as its own worker knows it, which is ahead of the database."""

    number: int
    spec: RunSpec
    signal: list[float] = field(default_factory=list)
    """The accuracy of each epoch's averaged weights."""
    pruner_notes: dict[str, Any] = field(default_factory=dict)
    """What the pruner has asked to remember about this trial."""
    grids: Sequence[float] = ()
    """The grid of each epoch, if the run has a ladder."""

    def judged(self) -> dict[int, float]:
        """The signal by epoch. On a coarse grid a run is not pruned, and no other is measured against it."""
        skipped = self.spec.ladder.unjudged(self.grids) if self.spec.ladder else 0
        return dict(enumerate(self.signal[skipped:], start=skipped + 1))


class _Snapshot(InMemoryStorage):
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


class Advisor:
    def __init__(self, header: Header) -> None:
        self.space = SearchSpace(header)
        self._header = header
        self._pruner = _make_pruner(header.settings.pruner, header.settings.training.epochs)
        self._frozen: WeakKeyDictionary[Trial, FrozenTrial] = WeakKeyDictionary()
        # Until the database knows, these would drop out of the field, and the rest be judged without them.
        self._stopped: dict[int, FrozenTrial] = {}

    def propose(self, trials: Sequence[Trial], fixed: dict[str, Any], seed: int) -> dict[str, Any]:
        """Parameters for a new trial: the sampler's choice, or `fixed` filled up at random."""
        learns = not fixed and self._header.settings.sampler == "tpe"
        sampler = (TPESampler if learns else RandomSampler)(seed=seed)
        study = self._study(self._freeze_all(trials) if learns else [])
        new = create_trial(state=TrialState.RUNNING)
        chosen = sampler.sample_relative(study, new, sampler.infer_relative_search_space(study, new)) | fixed

        def value(name: str, distribution: optuna.distributions.BaseDistribution) -> Any:
            return (
                chosen[name] if name in chosen else sampler.sample_independent(study, new, name, distribution)
            )

        chosen["family"] = family = value("family", self.space.family_distribution)
        return {
            name: value(name, distribution) for name, distribution in self.space.distributions(family).items()
        }

    def to_prune(self, trials: Sequence[Trial], contenders: Sequence[Contender]) -> set[int]:
        """The numbers of the contenders that should stop, all judged against one snapshot."""
        live = [self._freeze(contender, TrialState.RUNNING, None) for contender in contenders]
        stopped = [
            self._stopped[t.number] for t in trials if t.state == "RUNNING" and t.number in self._stopped
        ]
        # A later trial in the list replaces its stored, older self.
        study = self._study(self._freeze_all(trials) + stopped + live)
        if isinstance(self._pruner, SchedulePruner):
            pruned = self._pruner.prune_among(study, live)
        else:
            pruned = {trial.number for trial in live if self._pruner.prune(study, trial)}
        for trial in live:
            if trial.number in pruned:
                trial.state = TrialState.PRUNED
                self._stopped[trial.number] = trial
        return pruned

    def note_ending(self, contender: Contender, accuracy: float | None) -> None:
        """Count a trial that has finished, or with no `accuracy` was ruined, before the database does."""
        diverged = accuracy is None
        counted = self._as_counted(contender, Outcome.DIVERGED if diverged else Outcome.FINISHED)
        state = TrialState.PRUNED if diverged else TrialState.COMPLETE
        self._stopped[contender.number] = self._freeze(counted, state, accuracy)

    def _study(self, trials: list[FrozenTrial]) -> optuna.Study:
        # Hyperband deals trials to brackets by the study's name, so every worker must use the same.
        return optuna.create_study(
            storage=_Snapshot(trials),
            study_name=f"seed {self._header.settings.seed}",
            direction=self._header.task.direction,
            sampler=RandomSampler(),
            pruner=self._pruner,
        )

    def _freeze_all(self, trials: Sequence[Trial]) -> list[FrozenTrial]:
        """Failed attempts say nothing, and named schedules lie outside the search space."""
        return [
            self._frozen.get(trial) or self._freeze_stored(trial)
            for trial in trials
            if trial.state != "FAIL" and trial.name is None
        ]

    def _freeze_stored(self, trial: Trial) -> FrozenTrial:
        signal, notes = trial.curve("averaged_accuracy"), trial.attributes.get("pruner_notes", {})
        contender = Contender(trial.number, trial.spec, signal, notes, trial.curve("grid"))
        counted = self._as_counted(contender, trial.outcome)
        self._frozen[trial] = frozen = self._freeze(counted, TrialState[trial.state], trial.accuracy)
        return frozen

    def _as_counted(self, contender: Contender, outcome: Outcome) -> Contender:
        # TPE ranks a pruned trial without any reports below all others, where a diverged one belongs.
        signal = [] if outcome in RUINED else contender.signal
        if outcome is Outcome.FINISHED:  # One that met its stopping rule keeps its last score.
            signal = signal + signal[-1:] * (self._header.settings.training.epochs - len(signal))
        return replace(contender, signal=signal)

    def _freeze(self, contender: Contender, state: TrialState, value: float | None) -> FrozenTrial:
        return FrozenTrial(
            number=contender.number,
            trial_id=contender.number,
            state=state,
            value=value,
            datetime_start=None,
            datetime_complete=None,
            params=self.space.parameters(contender.spec),
            distributions=self.space.distributions_of(contender.spec),
            user_attrs={},
            system_attrs=contender.pruner_notes,
            intermediate_values=contender.judged(),
        )


def _make_pruner(name: str, epochs: int) -> BasePruner:
    match name:
        case "schedule":
            return SchedulePruner(epochs)
        case "median":
            return MedianPruner()
        case "hyperband":
            return HyperbandPruner(min_resource=1, max_resource=epochs)
    return NopPruner()
