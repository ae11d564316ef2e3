"""The search space: a study's parameters as Optuna's, and their values as runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from lrsearch.config.params import Param
from lrsearch.config.runs import RunSpec
from lrsearch.config.schedules import ScheduleSettings
from lrsearch.config.spaces import is_number
from lrsearch.config.technique import Technique
from lrsearch.records.definition import StudyDefinition
from lrsearch.schedules import PEAK, Choice, Range, Schedule


class SearchSpace:
    """`peak` is where the search begins. Unless `schedules` fixes the peaks, it may go beyond."""

    def __init__(
        self,
        schedules: ScheduleSettings,
        peak: float | Range,
        run_params: Sequence[Param],
        technique: Technique,
        stairs: int | None = None,
    ) -> None:
        self.families, self.peak, self.run_params = schedules.families, peak, list(run_params)
        given = peak if isinstance(peak, Range) else Range(peak, peak)
        self.peak_limits = given if schedules.fixes_peak else Range(PEAK.low or 0, PEAK.high or 0, log=True)
        self._technique, self._stairs = technique, stairs
        self._shapes = {family: schedules.shape_params(family) for family in self.families}

    @classmethod
    def of(cls, definition: StudyDefinition) -> Self:
        settings = definition.settings
        stairs = settings.training.epochs if settings.schedules.per_epoch else None
        return cls(settings.schedules, definition.peak, settings.run_params(), settings.technique, stairs)

    @property
    def family_distribution(self) -> BaseDistribution:
        return CategoricalDistribution(self.families)

    def shape_params(self, family: str) -> list[Param]:
        return self._shapes[family]

    def distributions(self, family: str, peak: float | None = None) -> dict[str, BaseDistribution]:
        """The parameters that are searched when this family is tried. The peak's reaches to any `peak`."""
        peaks = self.peak
        if peak and isinstance(peaks, Range):
            peaks = replace(peaks, low=min(peaks.low, peak), high=max(peaks.high, peak))
        params = [Param("peak", peaks), *self._shapes.get(family, ()), *self.run_params]
        searched = {param.name: _distribution(param.space) for param in params if param.is_searched}
        return {"family": self.family_distribution} | searched

    def value(self, name: str, drawn: Any) -> Any:
        """What a value that Optuna drew stands for."""
        for param in self.run_params:
            if param.name == name and isinstance(param.space, Choice):
                return next(option for option in param.space.options if _for_optuna(option) == drawn)
        return drawn

    def schedule(self, searched: Mapping[str, Any]) -> Schedule:
        family = searched["family"]
        shape = {
            param.name.removeprefix(f"{family}."): searched.get(param.name, param.space)
            for param in self._shapes[family]
        }
        return Schedule(family, peak=searched.get("peak", self.peak), stairs=self._stairs, **shape)

    def applying(self, searched: Mapping[str, Any]) -> dict[str, Any]:
        """With the run's fixed parameters, and without those that mean nothing given the others."""
        fixed = {param.name: searched.get(param.name, param.space) for param in self.run_params}
        return self._technique.applying(fixed | dict(searched))

    def spec(self, searched: Mapping[str, Any], seed: int, length: int | None = None) -> RunSpec:
        own = {param.name: searched.get(param.name, param.space) for param in self.run_params}
        return RunSpec(self.schedule(searched), seed, self._technique.applying(own), length)

    def searched(self, spec: RunSpec) -> dict[str, tuple[Any, BaseDistribution]]:
        """The Optuna parameters that a run has, each with its distribution. One that was drawn for an
        earlier question may lack some.
        """
        values, distributions = spec.values(), self.distributions(spec.schedule.family, spec.schedule.peak)
        found = {
            name: (_for_optuna(values[name]), each) for name, each in distributions.items() if name in values
        }
        return {name: pair for name, pair in found.items() if _holds(*pair)}


def _for_optuna(value: Any) -> Any:
    """Its choices are numbers or text."""
    return json.dumps(value) if isinstance(value, list) else value


def _holds(value: Any, distribution: BaseDistribution) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    is_of_its_kind = isinstance(value, int) if isinstance(distribution, IntDistribution) else is_number(value)
    return is_of_its_kind and distribution.low <= value <= distribution.high


def _distribution(space: Range | Choice) -> BaseDistribution:
    if isinstance(space, Choice):
        return CategoricalDistribution([_for_optuna(option) for option in space.options])
    if space.integer:
        return IntDistribution(int(space.low), int(space.high), log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)
