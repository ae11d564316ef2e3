"""How much the search may still train, and what its next trial is for."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.job_keys import is_searched, kind_of, may_prune
from lrsearch.records.ledger import Ledger, busy_seconds
from lrsearch.records.state import Decisions
from lrsearch.records.trials import RUINED, Trial
from lrsearch.schedules import Range, Schedule
from lrsearch.strategy.budget import Shares, short_length

HOPELESS = 8
MOST_FOR_BASELINES = 0.3
MOST_FOR_SHORT_RUNS = 0.3
MOST_AT_ONCE = 1 / 3
"""Of a budget's search. With more under way, too few runs could learn from others."""


@dataclass(frozen=True)
class SearchJob:
    key: str
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Values that are given."""
    short_length: int | None = None
    """If the run may be a short one."""


class SearchOrder:
    """`others_spent` is the training, in full runs, that is not the search's."""

    def __init__(
        self,
        definition: StudyDefinition,
        ledger: Ledger,
        shares: Shares,
        decisions: Decisions,
        others_spent: float,
    ) -> None:
        self._definition, self._settings, self._ledger = definition, definition.settings, ledger
        self._shares, self._decisions = shares, decisions
        self._searched = [attempts[-1] for job, attempts in ledger.attempts.items() if is_searched(job)]
        self._results = [trial for job, trial in ledger.results.items() if is_searched(job)]
        named = {f"named/{name}": schedule for name, schedule in self._settings.schedules.named.items()}
        self.unstarted_named: dict[str, Schedule] = {
            job: each for job, each in named.items() if job not in ledger.attempts
        }
        self._allowance = math.inf
        if self._settings.budget is not None:
            self._allowance = self._settings.budget - shares.reserved - others_spent

    @property
    def is_settled(self) -> bool:
        return self._settings.budget is not None and self._decisions.settled == self._settings.budget

    @cached_property
    def left(self) -> int:
        """How many more full trials may start. Named schedules have their own."""
        if self._is_hopeless():
            return 0
        left = max(0, int(min(self._settings.trials - len(self._searched), self._room + 1e-9)))
        if self._is_time_up():
            done = self._decisions.confirmed
            if done and done.search_results == len(self._ledger.results):
                return 0
            # Even so: a verdict needs a full run, and would be unfair without its baselines.
            all_short = all(trial.spec.length for trial in self._searched)
            return min(left, max(all_short, len(self._owed_baselines(len(self._searched)))))
        return min(left, len(self._owed_baselines(self._size))) if self.is_settled else left

    def next_job(self) -> SearchJob | None:
        """The sampler's choices, and last the baselines, which so gain from all that has been learnt."""
        if not self.left or self._is_crowded():
            return None
        if self._settings.sampler != "curve" and (lowest := self._at_the_lowest_peak()):
            return lowest
        owed = self._owed_baselines(len(self._searched) if self._is_time_up() else self._size)
        if self.left <= len(owed):
            return owed[0]
        key = f"sampled/{sum(kind_of(job) == 'sampled' for job in self._ledger.attempts)}"
        return SearchJob(key, short_length=self._affordable_short_length(len(owed)))

    @cached_property
    def _room(self) -> float:
        if self._settings.budget is None:
            return math.inf
        return self._allowance - self._ledger.spent - len(self.unstarted_named)

    @property
    def _size(self) -> int:
        """Of the whole search, in full runs."""
        return int(min(self._settings.trials, self._allowance))

    def _owed_baselines(self, size: int) -> list[SearchJob]:
        """In turn, so that a search which is cut short has one of each."""
        baselines = self._shares.baselines
        if not baselines or size <= len(baselines):
            return []
        rounds = max(1, min(int(MOST_FOR_BASELINES * size / len(baselines)), 2 + size // 20))
        done = Counter(trial.job.split("/")[1] for trial in self._searched if not may_prune(trial.job))
        return [
            SearchJob(f"baseline/{name}/{round_}", fixed)
            for round_ in range(min(done[name] for name in baselines), rounds)
            for name, fixed in baselines.items()
            if round_ >= done[name]
        ]

    def _affordable_short_length(self, owed: int) -> int | None:
        if not (length := short_length(self._definition)) or self._settings.sampler != "curve":
            return None
        cost = length / self._settings.training.length
        on_short_runs = cost + sum(trial.length for trial in self._searched if trial.spec.length)
        # Only a full run can be the answer.
        after = min(self._room - cost, self._settings.trials - len(self._searched) - 1)
        fits = after >= owed + (1 if self._size < 3 else 2) and not self._is_time_up()
        return length if fits and on_short_runs <= max(2, MOST_FOR_SHORT_RUNS * self._size) else None

    def _is_crowded(self) -> bool:
        running = sum(trial.length for job, trial in self._ledger.running.items() if is_searched(job))
        return self._settings.budget is not None and running + 1 > max(2, MOST_AT_ONCE * self._allowance)

    def _is_time_up(self) -> bool:
        if not self._settings.timeout:
            return False
        attempts = (
            each for job, attempts in self._ledger.attempts.items() if is_searched(job) for each in attempts
        )
        return busy_seconds(attempts) >= self._settings.timeout

    def _is_hopeless(self) -> bool:
        """Whether many trials have all diverged or died, even one at the lowest peak."""
        results = self._results
        return (
            _all_ruined(results, HOPELESS)
            and min(each.spec.schedule.peak for each in results) <= self._lowest
        )

    def _at_the_lowest_peak(self) -> SearchJob | None:
        """Before the budget goes on more of the same, see whether anything in the range can train."""
        if _all_ruined(self._results, HOPELESS // 2) and (key := "probe/lowest") not in self._ledger.attempts:
            return SearchJob(key, {"peak": self._lowest})
        return None

    @property
    def _lowest(self) -> float:
        peak = self._definition.peak
        return peak.low if isinstance(peak, Range) else peak


def _all_ruined(results: list[Trial], least: int) -> bool:
    return len(results) >= least and all(trial.outcome in RUINED for trial in results)
