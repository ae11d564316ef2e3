"""Where each job stands, worked out from its trials alone.

Nothing is queued and nothing is counted down, so there is no second record that a crash could leave
out of step: a job is open exactly when its trials say so.
"""

import math
from collections.abc import Iterable
from functools import cached_property

from lrsearch.records.trials import FAULTS, RESULTS, Outcome, Trial


class Ledger:
    def __init__(self, trials: Iterable[Trial], retries: int) -> None:
        self.attempts: dict[str, list[Trial]] = {}
        self.under_way: list[Trial] = []
        """Every running trial, even a second one of the same job, left by an error of the database."""
        for trial in trials:
            self.attempts.setdefault(trial.job, []).append(trial)
            if trial.outcome is Outcome.RUNNING:
                self.under_way.append(trial)

        self.results: dict[str, Trial] = {}
        self.running: dict[str, Trial] = {}
        self.to_retry: dict[str, Trial] = {}
        self.given_up: dict[str, Trial] = {}
        for job, attempts in self.attempts.items():
            if result := next((trial for trial in attempts if trial.outcome in RESULTS), None):
                self.results[job] = result
            elif running := next((trial for trial in attempts if trial.outcome is Outcome.RUNNING), None):
                self.running[job] = running
            elif _is_out_of_retries(attempts, retries):
                self.given_up[job] = attempts[-1]
            else:
                self.to_retry[job] = attempts[-1]

    @cached_property
    def spent(self) -> float:
        """Training, in full runs. A job counts once, and until it has a result with its whole length."""
        open_ = (attempts[-1] for job, attempts in self.attempts.items() if job not in self.results)
        return sum(trial.cost for trial in self.results.values()) + sum(trial.length for trial in open_)

    def is_settled(self, job: str) -> bool:
        return job in self.results or job in self.given_up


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
