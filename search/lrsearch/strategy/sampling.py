"""Chooses what a new trial of the search trains."""

from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.trials import Trial
from lrsearch.strategy.snapshots import Snapshots


class Sampling:
    def __init__(self, definition: StudyDefinition) -> None:
        self._learns = definition.settings.sampler == "tpe"
        self._snapshots = Snapshots(definition)
        self.space = self._snapshots.space

    def propose(self, trials: Sequence[Trial], fixed: Mapping[str, Any], seed: int) -> dict[str, Any]:
        """The searched values of a new trial: the sampler's choice, or `fixed` filled up at random."""
        learns = self._learns and not fixed
        sampler = (TPESampler if learns else RandomSampler)(seed=seed)
        study = self._snapshots.study(self._snapshots.of_stored(trials) if learns else [])
        new = create_trial(state=TrialState.RUNNING)
        together = sampler.sample_relative(study, new, sampler.infer_relative_search_space(study, new))

        def value(name: str, distribution: BaseDistribution) -> Any:
            if name in fixed:
                return fixed[name]
            drawn = (
                together[name]
                if name in together
                else sampler.sample_independent(study, new, name, distribution)
            )
            return self.space.value(name, drawn)

        family = value("family", self.space.family_distribution)
        others = (each for each in self.space.distributions(family).items() if each[0] != "family")
        return {"family": family} | {name: value(name, distribution) for name, distribution in others}
