"""The Gaussian process over scores."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, Matern, WhiteKernel

from lrsearch.records.trials import RUINED, Outcome
from lrsearch.schedules.timeline import Array
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.inputs import Inputs

MOST_RUNS = 120
"""In one fit, which bounds its cost. The best are kept, and an even sample of the rest."""

AS_A_LOOK = 1 - 1e-9
"""The length under which a score from partway through a run enters."""

_GUESS_COUNTS = 2
_FULL_GAPS, _SHORT_GAPS = 1 / 8, 1 / 2
_RUINED_BETWEEN = (-3.5, -2.0)
_VARIANCE, _NOISE = 0.7, 0.04
# How far the logarithms of the variance, the scales and the noise are expected to be off.
_DOUBTS = 0.8, 0.6, 1.5
_FORECAST_NOISE, _GUESS_NOISE = 0.05, 0.3
_WIDE = (1e-9, 1e9)
_OWN_SHARE = 0.25
"""What the model cannot explain of a score is mostly luck, but partly detail that it cannot see."""


@dataclass(frozen=True)
class Warp:
    """Turns a score into a merit: 0 at the best, and falling only slowly far below it.

    So one dead run does not swamp the differences that matter, and the metric's units play no part.
    """

    best: float
    scale: float

    @classmethod
    def of(cls, scores: Sequence[float], guess: float | None = None) -> Self:
        """The scale is the usual gap to the best. While there are few scores, it leans on any `guess`."""
        best = max(scores, default=0.0)
        gaps = [best - score for score in scores if score < best]
        usual = median_low(gaps) if gaps else guess or 1.0
        return cls(best, usual * ((guess or usual) / usual) ** (_GUESS_COUNTS / (_GUESS_COUNTS + len(gaps))))

    def merit(self, score: float) -> float:
        gap = (self.best - score) / self.scale
        return -math.log1p(gap) if gap > 0 else -gap

    def score(self, merit: float) -> float:
        return self.best + self.scale * (-math.expm1(-merit) if merit < 0 else merit)


@dataclass(frozen=True)
class Leads:
    """In merit, of some runs over a rival, much of whose uncertainty they share."""

    means: Array
    doubts: Array
    rival: float
    warp: Warp

    def chances(self, gain: float) -> Array:
        """That each gains at least this much in score."""
        needed = self.warp.merit(self.warp.score(self.rival) + gain) - self.rival
        found: Array = ndtr((self.means - needed) / self.doubts)
        return found


class ScoreModel:
    """Merits of full runs. Short runs, and scores from partway through a run, are *looks*: they have a
    level of their own, and count as far as they have agreed with full runs. So do carried runs.

    Without a `kernel`, one is fitted.
    """

    def __init__(self, inputs: Inputs, runs: Sequence[Evidence], kernel: Kernel | None = None) -> None:
        self.inputs = inputs
        carried = [run for run in runs if run.is_carried]
        self.runs = thinned([run for run in runs if not (run.is_running or run.is_carried)], MOST_RUNS)
        self.warp, merits = _merits(self.runs)
        runs, self._merits = self.runs + carried, np.append(merits, _merits(carried)[1])
        self._rows, prior = inputs.of_runs(runs)
        self._level = float(np.mean(self._merits - prior)) if runs else 0.0
        self._residuals = self._merits - prior - self._level
        self._doubts = np.array([_doubt(run) for run in runs])
        self.kernel = kernel or self._fitted_kernel()
        self._process = self._fit(self._rows, self._residuals, self._doubts)

    @property
    def noise(self) -> float:
        """The variance of a merit from seed to seed."""
        return float(self.kernel.k2.noise_level)

    @property
    def seed_spread(self) -> float:
        """The standard deviation of a good run's score from seed to seed."""
        return math.sqrt(self.noise) * self.warp.scale

    def predict(self, rows: Array, prior: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of the merit that many seeds would give."""
        if not len(self._rows):
            return prior, np.full(len(rows), math.sqrt(_VARIANCE))
        mean, deviation = self._process.predict(rows, return_std=True)
        return mean + prior + self._level, np.sqrt(np.maximum(deviation**2 - self.noise, 1e-12))

    def covariance(self, rows: Array, others: Array) -> Array:
        """Of the merits of `rows` with those of a few `others`, given the runs."""
        kernel = self.kernel
        first, second = (
            solve_triangular(self._process.L_, kernel(self._rows, each), lower=True)
            for each in (rows, others)
        )
        found: Array = kernel(rows, others) - first.T @ second
        return found

    def against(self, rows: Array, prior: Array, rival: Array, its_prior: Array) -> Leads:
        """`rival` has one row."""
        (means, deviations), ([merit], [spread]) = self.predict(rows, prior), self.predict(rival, its_prior)
        variances = deviations**2 + spread**2 - 2 * self.covariance(rows, rival)[:, 0]
        return Leads(means - merit, np.sqrt(np.maximum(variances, 1e-12)), merit, self.warp)

    def expecting(self, running: Sequence[Evidence]) -> Self:
        """As if those runs had ended as forecast, so that what they will show is not asked for again."""
        if running:
            rows, prior = self.inputs.of_runs(running[-2 * MOST_RUNS :])
            residuals = self.predict(rows, prior)[0] - prior - self._level
            self._rows, self._residuals = np.vstack([self._rows, rows]), np.append(self._residuals, residuals)
            self._doubts = np.append(self._doubts, np.zeros(len(rows)))
            self._process = self._fit(self._rows, self._residuals, self._doubts)
        return self

    def merits_of(self, finished: Sequence[Evidence]) -> Array:
        """What each of these runs would give over many seeds."""
        own = np.array([self.warp.merit(run.score or 0.0) for run in finished])
        merits: Array = (1 - _OWN_SHARE) * self.predict(*self.inputs.of_runs(finished))[0] + _OWN_SHARE * own
        return merits

    def _fit(self, rows: Array, residuals: Array, doubts: Array) -> GaussianProcessRegressor:
        process = GaussianProcessRegressor(self.kernel, alpha=doubts + 1e-6, optimizer=None)
        return process.fit(rows, residuals) if len(rows) else process

    def _fitted_kernel(self) -> Kernel:
        scales = self.inputs.scales
        # Only the last two columns count in this part: it gives each kind of run its level.
        levels = RBF([*[_WIDE[1]] * (len(scales) - 2), 0.1, 0.1], "fixed")
        shapes = ConstantKernel(_VARIANCE, _WIDE) * Matern(scales, _WIDE, nu=2.5)
        kernel = shapes + levels + WhiteKernel(_NOISE, _WIDE)
        if len(self._rows) < 4:
            return kernel
        doubts = np.repeat(_DOUBTS, [1, len(scales), 1])

        def most_probable(
            cost: Callable[[Array], tuple[float, Array]], usual: Array, bounds: Array
        ) -> tuple[Array, float]:
            def with_prior(offsets: Array) -> tuple[float, Array]:
                value, slope = cost(usual + doubts * offsets)
                return value + float(offsets @ offsets) / 2, doubts * slope + offsets

            found = minimize(
                with_prior,
                0 * usual,
                jac=True,
                method="L-BFGS-B",
                bounds=[(-3, 3)] * len(usual),
                options={"maxfun": 15, "ftol": 1e-3},
            )
            return usual + doubts * found.x, float(found.fun)

        process = GaussianProcessRegressor(kernel, alpha=self._doubts + 1e-6, optimizer=most_probable)
        return process.fit(self._rows, self._residuals).kernel_


class ScoreModels:
    """Makes models as runs come in, and fits their kernel anew only when there is much more to go by."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._kernel: Kernel | None = None
        self._fitted_on = 0

    def of(self, runs: Sequence[Evidence]) -> ScoreModel:
        return ScoreModel(self.inputs, runs, self.kernel_for(runs))

    def kernel_for(self, runs: Sequence[Evidence]) -> Kernel:
        # By their numbers, as they may be only a sample.
        ended = 1 + max((run.number for run in runs if not run.is_running), default=-1)
        if self._kernel is None or ended > 1.15 * self._fitted_on:
            self._kernel, self._fitted_on = ScoreModel(self.inputs, runs).kernel, ended
        return self._kernel


def with_look_scale(kernel: Kernel, scale: float) -> Kernel:
    """The larger the `scale`, the more a look says of the full run."""
    theta = kernel.theta
    theta[-2] = math.log(scale)
    return kernel.clone_with_theta(theta)


def thinned(runs: Sequence[Evidence], most: int) -> list[Evidence]:
    if len(runs) <= most:
        return list(runs)
    order = sorted(
        runs,
        key=lambda run: (not run.is_eligible, -(run.score or 0.0)) if run.is_finished else (True, math.inf),
    )
    best = most // 3
    return order[:best] + [
        order[place] for place in np.linspace(best, len(order) - 1, most - best).astype(int)
    ]


def _merits(runs: Sequence[Evidence]) -> tuple[Warp, Array]:
    """The warp of full runs, and each run's merit. One with no score gets a guess."""
    scored = [(run.length < 1, run.score) for run in runs if run.outcome is not Outcome.PRUNED]
    looks = Warp.of([score for is_look, score in scored if is_look and score is not None])
    guess = None
    if len({run.score for run in runs if run.length < AS_A_LOOK} - {None}) > 1:
        # The opening's short runs are far apart in their rates, and so in their scores.
        guess, looks = _FULL_GAPS * looks.scale, replace(looks, scale=_SHORT_GAPS * looks.scale)
    full = Warp.of([score for is_look, score in scored if not is_look and score is not None], guess)
    merits = [
        math.nan if run.score is None else (looks if run.length < 1 else full).merit(run.score)
        for run in runs
    ]
    known = [merit for merit in merits if not math.isnan(merit)] or [0.0]
    ruined, pruned = float(np.clip(min(known) - 0.5, *_RUINED_BETWEEN)), float(np.quantile(known, 0.25))
    guesses = [ruined if run.outcome in RUINED else pruned for run in runs]
    return full, np.maximum(np.where(np.isnan(merits), guesses, merits), ruined)


def _doubt(run: Evidence) -> float:
    if run.outcome is Outcome.PRUNED:
        return _GUESS_NOISE if run.score is None else _FORECAST_NOISE
    return _GUESS_NOISE if run.outcome in RUINED else 0.0
