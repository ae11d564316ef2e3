"""Where each job stands, worked out from its trials alone.

Nothing is queued and nothing is counted down, so there is no second record that a crash could leave
out of step: a job is open exactly when its trials say so.
"""

import math
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import Self

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.job_keys import is_confirmation, kind_of, may_prune
from lrsearch.records.trials import FAULTS, RESULTS, Outcome, Trial


class Ledger:
    """It never changes, so any thread may read it. `after` looks only at the jobs that have news."""

    def __init__(self, definition: StudyDefinition) -> None:
        self._retries = definition.settings.faults.retries
        self.attempts: dict[str, list[Trial]] = {}
        self.results: dict[str, Trial] = {}
        self.running: dict[str, Trial] = {}
        self.to_retry: dict[str, Trial] = {}
        self.given_up: dict[str, Trial] = {}
        self.under_way: dict[int, Trial] = {}
        """Every running trial by its id, even a job's second, left by an error of the database."""
        self.ranking: list[Trial] = []
        """The finished trials that could be the answer, best first. Of equals, the earlier comes first."""
        self.kinds: Counter[str] = Counter()
        """Jobs by their kind."""
        self.appointed: dict[str, Trial] = {}
        """The last attempt at each job of the search that is not the sampler's free choice."""
        self.spent = 0.0
        """Training, in full runs. A job counts once, and until it has a result with its whole length."""
        self.on_short_runs = 0.0

    def after(self, news: Iterable[Trial]) -> Self:
        """With these trials, which are new or replace their earlier selves."""
        new = copy(self)
        vars(new).update({name: copy(value) for name, value in vars(self).items()})
        for trial in news:
            new._strike(trial.job)
            others = [each for each in new.attempts.get(trial.job, ()) if each.id != trial.id]
            new.attempts[trial.job] = sorted([*others, trial], key=lambda each: each.id)
            new._enter(trial.job)
        return new

    @property
    def trials(self) -> list[Trial]:
        return [trial for attempts in self.attempts.values() for trial in attempts]

    def is_settled(self, job: str) -> bool:
        return job in self.results or job in self.given_up

    def _enter(self, job: str) -> None:
        attempts = self.attempts[job]
        running = [trial for trial in attempts if trial.outcome is Outcome.RUNNING]
        self.under_way |= {trial.id: trial for trial in running}
        if result := next((trial for trial in attempts if trial.outcome in RESULTS), None):
            self.results[job] = result
            if _is_ranked(result):
                insort(self.ranking, result, key=_rank)
        elif running:
            self.running[job] = running[0]
        elif _is_out_of_retries(attempts, self._retries):
            self.given_up[job] = attempts[-1]
        else:
            self.to_retry[job] = attempts[-1]
        if not (may_prune(job) or is_confirmation(job)):
            self.appointed[job] = attempts[-1]
        self._count(job, 1)

    def _strike(self, job: str) -> None:
        if job not in self.attempts:
            return
        self._count(job, -1)
        for trial in self.attempts[job]:
            self.under_way.pop(trial.id, None)
        if (result := self.results.get(job)) and _is_ranked(result):
            del self.ranking[bisect_left(self.ranking, _rank(result), key=_rank)]
        for place in (self.results, self.running, self.to_retry, self.given_up):
            place.pop(job, None)

    def _count(self, job: str, sign: int) -> None:
        last = self.attempts[job][-1]
        self.kinds[kind_of(job)] += sign
        # Rounded, so that the sums do not depend on the order in which the news came.
        cost = self.results[job].cost if job in self.results else last.length
        self.spent = round(self.spent + sign * round(cost, 12), 12)
        if last.length < 1:
            self.on_short_runs = round(self.on_short_runs + sign * round(last.length, 12), 12)


def _is_ranked(trial: Trial) -> bool:
    return trial.score is not None and trial.is_eligible


def _rank(trial: Trial) -> tuple[float, int]:
    return -trial.study.task.sign * (trial.score or 0.0), trial.number


def _is_out_of_retries(attempts: list[Trial], retries: int) -> bool:
    """A hang takes the time of many epochs to find, so it gets only a quarter of the retries."""
    hangs = sum(trial.outcome is Outcome.HUNG for trial in attempts)
    return count_faults(attempts) > retries or hangs > math.ceil(retries / 4)


def count_faults(attempts: Iterable[Trial]) -> int:
    return sum(trial.outcome in FAULTS for trial in attempts)


def busy_seconds(trials: Iterable[Trial]) -> float:
    """For how long at least one of `trials` was running. Time between runs of a study is not counted."""
    total, covered_until = 0.0, -math.inf
    for start, end in sorted(trial.active for trial in trials):
        total += max(0.0, end - max(start, covered_until))
        covered_until = max(covered_until, end)
    return total
