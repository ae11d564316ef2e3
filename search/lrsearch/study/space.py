"""The search space: a study's settings as Optuna parameters, and those as runs."""

from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from lrsearch.config.runs import RunSpec
from lrsearch.schedules import Choice, Range, Schedule
from lrsearch.study.header import Header


class SearchSpace:
    """Names: `family`, `peak`, `warmup`, `momentum`, `weight_decay`, `FAMILY.NAME` and `multiscale.NAME`."""

    def __init__(self, header: Header) -> None:
        settings = header.settings
        self._stairs = settings.training.epochs if settings.schedules.per_epoch else None
        self._multiscale = settings.multiscale
        self._spaces = {family: header.spaces(family) for family in settings.schedules.families}
        self._distributions = {
            family: {"family": self.family_distribution}
            | {
                name: _distribution(space)
                for name, space in spaces.items()
                if isinstance(space, Range | Choice)
            }
            for family, spaces in self._spaces.items()
        }

    @property
    def family_distribution(self) -> BaseDistribution:
        return CategoricalDistribution(tuple(self._spaces))

    def distributions(self, family: str) -> dict[str, BaseDistribution]:
        """The parameters that are searched when this family is tried."""
        return self._distributions[family]

    def distributions_of(self, spec: RunSpec) -> dict[str, BaseDistribution]:
        """Those that this run has: direct training has none for boosts."""
        values = spec.values()
        return {
            name: each for name, each in self.distributions(spec.schedule.family).items() if name in values
        }

    def spec(self, parameters: dict[str, Any], seed: int) -> RunSpec:
        family = parameters["family"]
        values = self._spaces[family] | parameters
        own = f"{family}."
        shape = {name.removeprefix(own): value for name, value in values.items() if name.startswith(own)}
        schedule = Schedule(
            family, peak=values["peak"], warmup=values["warmup"], stairs=self._stairs, **shape
        )
        return RunSpec(
            schedule, seed, values["momentum"], values["weight_decay"], self._multiscale.ladder(values)
        )

    def parameters(self, spec: RunSpec) -> dict[str, Any]:
        """The inverse of `spec`."""
        values = spec.values()
        return {name: values[name] for name in self.distributions_of(spec)}


def _distribution(space: Range | Choice) -> BaseDistribution:
    if isinstance(space, Choice):
        return CategoricalDistribution(space.options)
    if space.integer:
        return IntDistribution(int(space.low), int(space.high), log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)
