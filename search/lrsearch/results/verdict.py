"""The verdict: who won the confirmation, by how much, and what to use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any

from lrsearch.config.schedules import BASELINES
from lrsearch.config.settings import MOST_SEEDS
from lrsearch.records.accuracy import AccuracyNames
from lrsearch.records.state import RISK
from lrsearch.results.comparison import Finding, Gain, coarseness, measure_gain
from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class Candidate(AccuracyNames):
    """A trial of the search, retrained on fresh seeds."""

    number: int
    """Its number in the search."""
    name: str
    """Its family, or its name under `[schedules.named]`."""
    schedule: Schedule
    is_baseline: bool
    """Whether winners are measured against its kind. Every named schedule is one."""
    scores: Mapping[int, float]
    """The validation score on each seed that it finished."""
    test_scores: Sequence[float] = ()
    diverged: int = 0
    """On how many seeds it diverged."""
    cpu_seconds: float | None = None
    """The mean CPU time of a run, if its runs reported any."""
    uses_technique: bool = False
    metric: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    dead: int = 0
    """On how many seeds it ended as a model that ignores its input."""
    is_named: bool = False
    group: str = ""
    """It takes the place of the searched baseline of this name, if it does better."""
    ignores_seed: bool = False
    """Whether its runs went the same way on every seed, down to the training loss."""
    is_dropped: bool = False
    """Whether later looks went on without it."""
    risk: float = RISK
    """Of a false claim, at the last look that it was in."""

    @property
    def seeds(self) -> int:
        return len(self.scores) + self.ruined

    @property
    def ruined(self) -> int:
        return self.diverged + self.dead

    @property
    def score(self) -> float | None:
        return fmean(self.scores.values()) if self.scores else None

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds."""
        return stdev(self.scores.values()) if len(self.scores) > 1 else None

    @property
    def test_score(self) -> float | None:
        return fmean(self.test_scores) if self.test_scores else None

    @property
    def complexity(self) -> int:
        """Of changing to it. A named schedule is what the user has already."""
        if self.is_named:
            return -1
        if self.is_baseline and self.schedule.family in BASELINES:
            return BASELINES.index(self.schedule.family)
        return len(BASELINES) + (not self.is_baseline)


@dataclass(frozen=True)
class Comparison:
    """The winner against one baseline."""

    baseline: Candidate
    gain: Gain | None
    """None if the two finished fewer than two seeds in common."""

    @property
    def finding(self) -> Finding:
        return self.gain.finding if self.gain else Finding.UNDECIDED


@dataclass(frozen=True)
class RunnerUp:
    """Where a baseline wins: the best of the less simple candidates, and its gain over that."""

    candidate: Candidate
    gain: Gain
    is_close: bool
    """Whether it may yet prove better by the margin."""


@dataclass(frozen=True)
class Decision:
    winner: Candidate
    """The best mean score, among those that were ruined least often."""
    comparisons: tuple[Comparison, ...]
    recommended: Candidate
    """A named schedule that the winner did not beat, or a simpler equivalent baseline, or the winner."""
    runner_up: RunnerUp | None = None

    @property
    def close_behind(self) -> list[Candidate]:
        return [self.runner_up.candidate] if self.runner_up and self.runner_up.is_close else []

    @property
    def unsettled(self) -> list[Candidate]:
        """Those for whom more seeds could change the answer, or its certainty."""
        others = [*self.unclear, *self.close_behind]
        return [self.winner, *others] if others else []

    @property
    def seeds_needed(self) -> int | None:
        """To settle the easiest of the unclear comparisons."""
        gains = (each.gain for each in self.comparisons if each.baseline in self.unclear)
        return min((gain.seeds_needed for gain in gains if gain and gain.seeds_needed), default=None)

    @property
    def unclear(self) -> list[Candidate]:
        """The sound baselines over which what is recommended has shown neither a gain nor the lack of one."""
        undecided = [c.baseline for c in self.comparisons if c.finding is Finding.UNDECIDED]
        sound = [baseline for baseline in undecided if self.winner.ruined or not baseline.ruined]
        if self.recommended is self.winner:
            return sound
        return [baseline for baseline in sound if baseline.complexity <= self.recommended.complexity]


@dataclass(frozen=True)
class Sentence:
    words: str
    command: str | None = None
    """What the words ask the reader to run. It is kept apart, to be shown ready for copying."""

    def __str__(self) -> str:
        return f"{self.words} {self.command}" if self.command else self.words


@dataclass(frozen=True)
class Verdict:
    candidates: tuple[Candidate, ...]
    """Best first."""
    seeds: int
    margin: float
    decision: Decision | None
    """None if no run finished or learnt anything, or if the runs were scored on the test data."""
    headline: str
    stale: bool
    """The search has been extended or changed since these candidates were chosen."""
    sentences: tuple[Sentence, ...]
    """What was found, in plain words."""
    caveats: tuple[str, ...]

    @property
    def seeds_text(self) -> str:
        has_dropped = any(candidate.is_dropped for candidate in self.candidates)
        return f"{'up to ' * has_dropped}{self.seeds} fresh seeds"

    @property
    def has_test_scores(self) -> bool:
        return any(candidate.test_scores for candidate in self.candidates)

    def __repr__(self) -> str:
        """Not only `__str__`, so that a notebook shows the words too."""
        return "\n".join([*map(str, self.sentences), *self.caveats])


def in_order(candidates: Sequence[Candidate], sign: int) -> list[Candidate]:
    """Best first. A schedule that diverges or dies on some seeds cannot win on the others."""

    def rank(candidate: Candidate) -> tuple[float, float, float, int]:
        if candidate.score is None:
            return math.inf, math.inf, math.inf, candidate.complexity
        return candidate.is_dropped, candidate.ruined, -sign * candidate.score, candidate.complexity

    return sorted(candidates, key=rank)


def metric_step(candidates: Sequence[Candidate]) -> float:
    has_noise = not all(c.ignores_seed for c in candidates if c.scores)
    return coarseness(score for c in candidates for score in c.scores.values()) if has_noise else 0.0


def paired_gain(
    candidate: Candidate,
    baseline: Candidate,
    sign: int,
    pairs: int,
    margin: float,
    step: float,
    next_risk: float,
) -> Gain | None:
    """One of so many `pairs`. None if the two finished fewer than two seeds in common."""
    shared = sorted(candidate.scores.keys() & baseline.scores.keys())
    if len(shared) < 2:
        return None
    differences = [sign * (candidate.scores[seed] - baseline.scores[seed]) for seed in shared]
    risk = min(candidate, baseline, key=lambda each: (each.seeds, each.risk)).risk
    gain = measure_gain(differences, pairs, margin, step, risk, next_risk)
    if not gain.seeds_needed:
        return gain
    # As many of the new seeds may be ruined as of the old.
    needed = math.ceil(gain.seeds_needed * min(candidate.seeds, baseline.seeds) / len(shared))
    return replace(gain, seeds_needed=needed if needed <= MOST_SEEDS else None)


def decide(
    candidates: Sequence[Candidate], sign: int, margin: float, next_risk: float = RISK
) -> Decision | None:
    order = in_order(candidates, sign)
    winner = order[0]
    if not winner.scores:
        return None
    # The winner is picked after seeing the scores, so every pair that might have been reported counts.
    possible = sum(c.is_baseline for c in order)
    pairs = possible * (len(order) - possible) + math.comb(possible, 2)
    step = metric_step(order)

    def compare(candidate: Candidate, baseline: Candidate) -> Comparison:
        return Comparison(baseline, paired_gain(candidate, baseline, sign, pairs, margin, step, next_risk))

    baselines = sorted(_best_known(order), key=lambda c: c.complexity)
    comparisons = tuple(compare(winner, baseline) for baseline in baselines if baseline is not winner)
    sound = [c for c in comparisons if c.baseline.ruined <= winner.ruined]
    named = [c.baseline for c in sound if c.baseline.is_named]
    unbeaten = [c.baseline for c in sound if c.baseline.is_named and c.finding is not Finding.BETTER]
    as_good = [
        c.baseline
        for c in sound
        # It must be worth leaving the user's own schedule for, as the winner is.
        if c.finding is Finding.EQUIVALENT
        and all(compare(c.baseline, n).finding is Finding.BETTER for n in named)
    ]
    behind = [
        c
        for c in order
        if winner.is_baseline and c.complexity > winner.complexity and c.ruined <= winner.ruined
    ][:1]
    runner_up = next(
        (RunnerUp(c, g, g.high > margin) for c in behind if (g := compare(c, winner).gain)), None
    )
    recommended = min([winner, *unbeaten, *as_good], key=lambda c: c.complexity)
    return Decision(winner, comparisons, recommended, runner_up)


def _best_known(order: Sequence[Candidate]) -> list[Candidate]:
    """The baselines, without a searched one that another of its group has outdone."""
    return [
        candidate
        for place, candidate in enumerate(order)
        if candidate.is_baseline
        and (candidate.is_named or not any(other.group == candidate.name for other in order[:place]))
    ]
