"""The search space: a study's parameters as Optuna's, and their values as runs."""

import json
from collections.abc import Mapping
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from lrsearch.config.runs import RunSpec
from lrsearch.records.definition import StudyDefinition
from lrsearch.schedules import Choice, Range, Schedule


class SearchSpace:
    def __init__(self, definition: StudyDefinition) -> None:
        settings = definition.settings
        self._stairs = settings.training.epochs if settings.schedules.per_epoch else None
        self._technique = settings.technique
        self._run_params = {param.name: param.space for param in settings.run_params()}
        self._params = {family: definition.params(family) for family in settings.schedules.families}
        self._distributions = {
            family: {"family": self.family_distribution}
            | {param.name: _distribution(param.space) for param in params if param.is_searched}
            for family, params in self._params.items()
        }

    @property
    def family_distribution(self) -> BaseDistribution:
        return CategoricalDistribution(tuple(self._params))

    def distributions(self, family: str) -> dict[str, BaseDistribution]:
        """The parameters that are searched when this family is tried."""
        return self._distributions[family]

    def value(self, name: str, drawn: Any) -> Any:
        """What a value that Optuna drew stands for."""
        if isinstance(space := self._run_params.get(name), Choice):
            return next(option for option in space.options if _for_optuna(option) == drawn)
        return drawn

    def spec(self, searched: Mapping[str, Any], seed: int) -> RunSpec:
        family = searched["family"]
        values = {param.name: searched.get(param.name, param.space) for param in self._params[family]}
        own = f"{family}."
        shape = {name.removeprefix(own): value for name, value in values.items() if name.startswith(own)}
        schedule = Schedule(
            family, peak=values["peak"], warmup=values["warmup"], stairs=self._stairs, **shape
        )
        return RunSpec(
            schedule, seed, self._technique.applying({name: values[name] for name in self._run_params})
        )

    def searched(self, spec: RunSpec) -> dict[str, tuple[Any, BaseDistribution]]:
        """The Optuna parameters that a run has, each with its distribution."""
        values, distributions = spec.values(), self.distributions(spec.schedule.family)
        return {
            name: (_for_optuna(values[name]), each) for name, each in distributions.items() if name in values
        }


def _for_optuna(value: Any) -> Any:
    """Its choices are numbers or text."""
    return json.dumps(value) if isinstance(value, list) else value


def _distribution(space: Range | Choice) -> BaseDistribution:
    if isinstance(space, Choice):
        return CategoricalDistribution([_for_optuna(option) for option in space.options])
    if space.integer:
        return IntDistribution(int(space.low), int(space.high), log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)
