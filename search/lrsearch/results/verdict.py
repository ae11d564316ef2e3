"""The verdict: who won the confirmation, by how much, and what to use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from lrsearch.config.schedules import BASELINES
from lrsearch.results.comparison import Finding, Gain, measure_gain
from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class Candidate:
    """A trial of the search, retrained on fresh seeds."""

    number: int
    """Its number in the search."""
    name: str
    """Its family, or its name under `[schedules.named]`."""
    schedule: Schedule
    is_baseline: bool
    scores: Mapping[int, float]
    """The validation score on each seed that it finished."""
    test_scores: Sequence[float] = ()
    diverged: int = 0
    """On how many seeds it diverged."""
    cpu_seconds: float | None = None
    """In a multiscale study, the mean CPU time of a run."""
    boosts: bool = False

    @property
    def accuracy(self) -> float | None:
        return fmean(self.scores.values()) if self.scores else None

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds."""
        return stdev(self.scores.values()) if len(self.scores) > 1 else None

    @property
    def test_accuracy(self) -> float | None:
        return fmean(self.test_scores) if self.test_scores else None

    @property
    def complexity(self) -> int:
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
class Decision:
    winner: Candidate
    """The best mean score, among those that diverged least."""
    comparisons: tuple[Comparison, ...]
    recommended: Candidate
    """The winner, or a simpler baseline that is equivalent to it."""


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
    """None if no run finished, or if the runs were scored on the test data."""
    stale: bool
    """The search has been extended since these candidates were chosen."""
    sentences: tuple[Sentence, ...]
    """What was found, in plain words."""
    caveats: tuple[str, ...]

    def __repr__(self) -> str:
        """Not only `__str__`, so that a notebook shows the words too."""
        return "\n".join([*map(str, self.sentences), *self.caveats])


def in_order(candidates: Sequence[Candidate], sign: int) -> list[Candidate]:
    """Best first. A schedule that diverges on some seeds cannot win on the others."""

    def rank(candidate: Candidate) -> tuple[float, float, int]:
        if candidate.accuracy is None:
            return math.inf, math.inf, candidate.complexity
        return candidate.diverged, -sign * candidate.accuracy, candidate.complexity

    return sorted(candidates, key=rank)


def decide(candidates: Sequence[Candidate], sign: int, margin: float) -> Decision | None:
    winner = in_order(candidates, sign)[0]
    if not winner.scores:
        return None
    baselines = sorted((c for c in candidates if c.is_baseline), key=lambda c: c.complexity)
    # The winner is picked after seeing the scores, so every pair that might have been reported counts.
    pairs = len(baselines) * (len(candidates) - len(baselines)) + math.comb(len(baselines), 2)

    def compare(baseline: Candidate) -> Comparison:
        shared = sorted(winner.scores.keys() & baseline.scores.keys())
        differences = [sign * (winner.scores[seed] - baseline.scores[seed]) for seed in shared]
        return Comparison(baseline, measure_gain(differences, pairs, margin) if len(shared) > 1 else None)

    comparisons = tuple(compare(baseline) for baseline in baselines if baseline is not winner)
    as_good = [c.baseline for c in comparisons if c.finding is Finding.EQUIVALENT and not c.baseline.diverged]
    return Decision(winner, comparisons, min([winner, *as_good], key=lambda c: c.complexity))
