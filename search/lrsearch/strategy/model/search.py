"""Chooses the next run: the one that is expected to improve most on the best so far."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from lrsearch.config.params import Param
from lrsearch.config.spaces import nearest
from lrsearch.records.trials import Outcome
from lrsearch.schedules import Range
from lrsearch.schedules.timeline import Array
from lrsearch.strategy.margin import Margin
from lrsearch.strategy.model import opening
from lrsearch.strategy.model.candidates import CandidateMaker, Candidates
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.inputs import Inputs
from lrsearch.strategy.model.scores import ScoreModel, ScoreModels
from lrsearch.strategy.space import SearchSpace

_LEADERS = 3
_MOST_PASSED_OVER = 200
_ENOUGH_TO_SETTLE = 8
"""Full runs, before the model may say that no more are needed."""
_UNLIKELY = 0.1
_FAR = 2.0
"""In the logarithm of the rate. By luck, an opening may miss the best rate by nearly this much."""


@dataclass(frozen=True)
class Request:
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Values that the run must have, such as a baseline's family."""
    short: float | None = None
    """The length of a short run, as a share of a full one, if the search may ask for one."""
    margin: Margin | None = None
    """If no run is likely to gain this much, the search may end."""
    may_wait: bool = False
    """Whether training is so scarce that a worker had better idle than guess."""


@dataclass(frozen=True)
class Proposal:
    values: dict[str, Any] | None = None
    """None is nothing for now."""
    is_short: bool = False
    is_settled: bool = False
    """Whether more runs are unlikely to gain the margin."""


class CurveSearch:
    """`untrained` is the score of an untrained model, larger being better. The model measures parameters
    in the `spanned` spaces, and `carried` has another study's runs, best first.
    """

    def __init__(
        self,
        space: SearchSpace,
        seed: int,
        untrained: float | None = None,
        spanned: Sequence[Param] | None = None,
        carried: Sequence[Evidence] = (),
    ) -> None:
        self._space, self._seed, self._untrained, self._carried = space, seed, untrained, list(carried)
        self._models = ScoreModels(Inputs(space.run_params if spanned is None else spanned))

    @cached_property
    def _maker(self) -> CandidateMaker:
        return CandidateMaker(self._space, self._models.inputs, self._seed)

    def propose(self, runs: Sequence[Evidence], seed: int, request: Request) -> Proposal:
        guides = self._guides(runs)
        if not request.fixed and (proposal := self._open(runs, request) or self._repeat(guides, runs)):
            return proposal
        model, running = self._models.of([*runs, *guides]), [run for run in runs if run.is_running]
        finished = [run for run in model.runs if run.is_finished and run.is_eligible]
        short = [run for run in model.runs if run.outcome is Outcome.SHORT]
        leaders = _best_first(model, finished)[:_LEADERS]
        if len(finished) < _LEADERS:  # The one full run may be the user's own, and far off.
            outside = [run for run in model.runs if run.is_finished and not run.is_eligible]
            leaders += [_top(each) for each in (short, outside) if each] + guides[:1]
        candidates = self._maker.draw(leaders, request.fixed, np.random.default_rng(seed))
        model = model.expecting(running)

        rivals = [run for run in finished + running if run.length == 1 and _has(run, request.fixed)]
        if not rivals:
            mean = model.predict(candidates.rows, candidates.prior)[0]
            return Proposal(candidates.values(_untried(mean - candidates.fuss, candidates, runs)))
        rows, prior = model.inputs.of_runs(rivals)
        leader = [int(model.predict(rows, prior)[0].argmax())]
        leads = model.against(candidates.rows, candidates.prior, rows[leader], prior[leader])

        margin = request.margin if len(finished) >= _ENOUGH_TO_SETTLE else None
        if margin is not None and leads.chances(margin.given(model.seed_spread)).max() < _UNLIKELY:
            return Proposal(is_settled=not running)
        best = _untried(_expected_gain(leads.means - candidates.fuss, leads.doubts), candidates, runs)
        is_short = bool(request.short) and _a_look_pays(model, candidates.rows[best], request.short or 1)
        return Proposal(candidates.values(best), is_short)

    def ranked(self, runs: Sequence[Evidence], finished: list[Evidence]) -> list[int]:
        """The numbers of those `finished`, by the score that many seeds would give."""
        return [run.number for run in _best_first(self._models.of([*runs, *self._guides(runs)]), finished)]

    def _guides(self, runs: Sequence[Evidence]) -> list[Evidence]:
        """The carried runs. Should this study's best rate lie far from theirs, they are moved there.

        Once it has enough runs of its own it goes by those, so that it never settles on another's word.
        """
        if not self._carried or sum(run.is_finished for run in runs) >= _ENOUGH_TO_SETTLE:
            return []
        short = [run for run in runs if run.outcome is Outcome.SHORT]
        if not (own := short or [run for run in runs if run.is_finished]):
            return self._carried
        distance = _top(own).curve.rate - self._carried[0].curve.rate
        return [run.moved(distance) for run in self._carried] if abs(distance) > _FAR else self._carried

    def _repeat(self, guides: Sequence[Evidence], runs: Sequence[Evidence]) -> Proposal | None:
        """The other study's best, as far as this one allows it, is the run to beat."""
        best, space = next(iter(guides), None), self._space
        if best is None or (family := best.values["family"]) not in space.families:
            return None
        values = {"family": family} | _near(best.values, [*space.shape_params(family), *space.run_params])
        if any(run.length == 1 and _has(run, values) for run in runs):
            return None
        return Proposal(values | {"peak": nearest(space.peak_limits, best.schedule.peak)})

    def _open(self, runs: Sequence[Evidence], request: Request) -> Proposal | None:
        """None once the model has enough to go by."""
        shape, start = self._maker.opening(), self._space.peak
        ours = [run for run in runs if _has(run, shape) and run.is_eligible]
        known = self._carried[0].values if self._carried else {}
        values = shape | _near(known, self._space.run_params)
        if not isinstance(start, Range):
            return None if runs else Proposal(values | {"peak": start})
        if len(runs) > opening.MOST_RUNS + len(ours) and any(run.is_finished for run in runs):
            return None
        # Short runs and full ones do not compare, so one opening has one kind.
        alike = [run for run in ours if run.length == ours[0].length]
        is_short = ours[0].length < 1 if ours else bool(request.short)
        if is_short and not request.short:
            if any(run.score is not None for run in alike):
                return Proposal() if any(run.is_running for run in alike) else None
            alike, is_short = ours, False
        if peak := opening.next_peak(alike, start, self._space.peak_limits, self._untrained):
            return Proposal(values | {"peak": peak}, is_short)
        return (
            Proposal()
            if request.may_wait and any(run.is_running for run in alike[: opening.MOST_RUNS])
            else None
        )


def _has(run: Evidence, values: Mapping[str, Any]) -> bool:
    return all(run.values.get(name, value) == value for name, value in values.items())


def _near(values: Mapping[str, Any], params: Sequence[Param]) -> dict[str, Any]:
    """What is searched, as close to `values` as its spaces allow."""
    return {each.name: nearest(each.space, values.get(each.name)) for each in params if each.is_searched}


def _top(runs: Sequence[Evidence]) -> Evidence:
    return max(runs, key=lambda run: run.score or 0.0)


def _best_first(model: ScoreModel, runs: list[Evidence]) -> list[Evidence]:
    return [runs[index] for index in np.argsort(-model.merits_of(runs), kind="stable")] if runs else []


def _expected_gain(lead: Array, doubt: Array) -> Array:
    ratio = lead / doubt
    gain: Array = lead * ndtr(ratio) + doubt * np.exp(-np.square(ratio) / 2) / math.sqrt(2 * math.pi)
    return gain


def _untried(worth: Array, candidates: Candidates, runs: Sequence[Evidence]) -> int:
    """The best that is new. Only where little is searched may a point have to be tried again."""
    order, full = np.argsort(-worth), [run for run in runs if run.length == 1]
    for index in order[:_MOST_PASSED_OVER]:
        values = candidates.values(index)
        if not any(_has(run, values) for run in full if run.schedule.peak == values["peak"]):
            return int(index)
    return int(order[0])


def _a_look_pays(model: ScoreModel, row: Array, length: float) -> bool:
    """Whether a short run would tell more about the full one, for its cost, than that itself."""
    both = np.vstack([row, [*row[:-1], 1]])
    (full, shared), (_, short) = model.covariance(both, both)
    return bool(shared**2 / (short + model.noise) / length > full**2 / (full + model.noise))
