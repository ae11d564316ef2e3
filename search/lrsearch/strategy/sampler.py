"""The search as a sampler for a plain Optuna study."""

import math
import secrets
import threading
from collections.abc import Mapping
from typing import Any

from optuna import Study, Trial
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from lrsearch.config.overrides import normalised
from lrsearch.config.params import Param, usual_values
from lrsearch.config.runs import derive_seed
from lrsearch.config.schedules import ScheduleSettings, range_around
from lrsearch.config.technique import Technique
from lrsearch.errors import LrsearchError
from lrsearch.records.trials import Outcome
from lrsearch.schedules import FAMILIES, Choice, Range, Schedule
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.search import CurveSearch, Request
from lrsearch.strategy.space import SearchSpace

_PROPOSED = "lrsearch:proposed"
_OUTCOMES = {
    TrialState.COMPLETE: Outcome.FINISHED,
    TrialState.PRUNED: Outcome.PRUNED,
    TrialState.RUNNING: Outcome.RUNNING,
}


class ScheduleSampler(BaseSampler):
    """Proposes schedules from a model of the score by the rate curve.

    Call `suggest_schedule(trial)` in the objective. Whatever else that suggests joins the model once a trial
    has had it. A failed trial, or one whose value is not finite, counts as diverged.

    `schedules` are the keys of a study file's `[schedules]`. Without `peak`, the search begins around
    `rate`, and goes wherever the scores lead.
    """

    def __init__(self, rate: float = 1e-3, *, seed: int | None = None, **schedules: Any) -> None:
        # Those that listen to scores need a trainer that tells them.
        usual = [name for name, family in FAMILIES.items() if not family.feedback]
        self._schedules = ScheduleSettings.read({"families": usual} | normalised(schedules))
        if self._schedules.named or self._schedules.per_epoch or not self._schedules.families:
            raise LrsearchError("ScheduleSampler takes families, peak, warmup and the families' own tables.")
        peak = self._schedules.peak
        self._peak = (
            peak if isinstance(peak, float | Range) else range_around(Schedule("constant", peak=rate).peak)
        )
        self._seed = secrets.randbits(32) if seed is None else seed
        self._random = RandomSampler(self._seed % 2**32)
        self._space = self._space_with([])
        """Of the schedule alone. The search's also has the objective's other parameters."""
        self._others: list[Param] = []
        self._search = CurveSearch(self._space, self._seed)

    def suggest_schedule(self, trial: Trial) -> Schedule:
        """The trial's schedule. Its family and parameters become the trial's."""
        if trial.study.sampler is not self:
            raise LrsearchError("suggest_schedule needs a study that was given this very sampler.")
        family = str(trial.suggest_categorical("family", self._space.families))
        frozen = trial.study._storage.get_trial(trial._trial_id)
        given = frozen.system_attrs.get("fixed_params", {})
        peak = given.get("peak") or self._proposal(trial.study, frozen).get("peak")
        values = {
            name: _suggest(trial, name, each)
            for name, each in self._space.distributions(family, peak).items()
        }
        return self._space.schedule(values)

    def schedule_of(self, trial: FrozenTrial) -> Schedule:
        """That of a trial which has run, such as `study.best_trial`."""
        return self._space.schedule(trial.params)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        proposal = self._proposal(study, study._storage.get_trial(trial._trial_id))
        if param_name in proposal and (found := _nearest(proposal[param_name], param_distribution)):
            return found[0]
        if not study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]) and (
            space := _as_space(param_distribution)
        ):
            return _nearest(usual_values([Param(param_name, space)])[param_name], param_distribution)[0]
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def _proposal(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        """Made once, and stored, so that other workers see what a running trial is about to ask for."""
        if _PROPOSED in trial.system_attrs:
            return dict(trial.system_attrs[_PROPOSED])
        if len(study.directions) > 1:
            raise LrsearchError("ScheduleSampler needs a study with one objective.")
        with _ONE_AT_A_TIME:
            others = [each for each in study.get_trials(deepcopy=False) if each.number != trial.number]
            self._learn_params(others)
            sign = 1 if study.direction is StudyDirection.MAXIMIZE else -1
            runs = [run for each in others if (run := self._evidence(each, sign))]
            values = self._search.propose(runs, derive_seed(self._seed, trial.number), Request()).values
            assert values is not None
            study._storage.set_trial_system_attr(trial._trial_id, _PROPOSED, values)
        return values

    def _learn_params(self, trials: list[FrozenTrial]) -> None:
        ours = {name for family in self._space.families for name in self._space.distributions(family)}
        found = {
            name: each for trial in trials for name, each in trial.distributions.items() if name not in ours
        }
        params = [Param(name, space) for name, each in found.items() if (space := _as_space(each))]
        if params != self._others:
            self._others, self._search = params, CurveSearch(self._space_with(params), self._seed)

    def _evidence(self, trial: FrozenTrial, sign: int) -> Evidence | None:
        values = trial.system_attrs.get(_PROPOSED, {}) | trial.params
        if values.get("family") not in self._space.families or trial.state is TrialState.WAITING:
            return None
        if not self._space.distributions(values["family"]).keys() <= values.keys():
            return None
        outcome, score = _OUTCOMES.get(trial.state, Outcome.DIVERGED), None
        if outcome is Outcome.FINISHED:
            score = sign * trial.values[0]
            outcome, score = (outcome, score) if math.isfinite(score) else (Outcome.DIVERGED, None)
        return Evidence(trial.number, self._space.schedule(values), values, outcome, score)

    def _space_with(self, params: list[Param]) -> SearchSpace:
        return SearchSpace(self._schedules, self._peak, params, Technique())


# Not the sampler's own, which must pickle.
_ONE_AT_A_TIME = threading.Lock()


def _as_space(distribution: BaseDistribution) -> Range | Choice | None:
    if distribution.single():
        return None
    if isinstance(distribution, CategoricalDistribution):
        return Choice(tuple(distribution.choices))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return Range(
        distribution.low, distribution.high, distribution.log, isinstance(distribution, IntDistribution)
    )


def _nearest(value: Any, distribution: BaseDistribution) -> list[Any]:
    """The value as the distribution allows it, in a list, or nothing."""
    if isinstance(distribution, CategoricalDistribution):
        return [value] * (value in distribution.choices)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    if step := distribution.step:
        value = distribution.low + round((value - distribution.low) / step) * step
    return [min(max(value, distribution.low), distribution.high)]


def _suggest(trial: Trial, name: str, distribution: BaseDistribution) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)
    if isinstance(distribution, IntDistribution):
        return trial.suggest_int(name, distribution.low, distribution.high, log=distribution.log)
    assert isinstance(distribution, FloatDistribution)
    return trial.suggest_float(name, distribution.low, distribution.high, log=distribution.log)
