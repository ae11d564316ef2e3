"""How much the search may still train, and what its next trial is for."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.job_keys import is_searched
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
        self.searched = len(ledger.attempts) - ledger.kinds["named"]
        """How many jobs the search has begun."""
        named = list(self._named_to_run())
        self._allowance = math.inf
        if (budget := self._settings.budget) is not None:
            self._allowance = budget - shares.reserved - others_spent
            named = named[: max(0, math.floor(budget - others_spent - ledger.spent + 1e-9))]
        self.unstarted_named = dict(named)

    @property
    def is_settled(self) -> bool:
        return self._settings.budget is not None and self._decisions.settled == self._settings.budget

    @cached_property
    def left(self) -> int:
        """How many more full trials may start. Named schedules have their own."""
        if self._is_hopeless():
            return 0
        left = max(0, int(min(self._settings.trials - self.searched, self._room + 1e-9)))
        if self._is_time_up():
            done = self._decisions.confirmed
            if done and done.search_results == len(self._ledger.results):
                return 0
            # Even so: a verdict needs a full run, and would be unfair without its baselines.
            all_short = all(
                each[-1].spec.length for job, each in self._ledger.attempts.items() if is_searched(job)
            )
            return min(left, max(all_short, len(self._owed_baselines(self.searched))))
        return min(left, len(self._owed_baselines(self._size))) if self.is_settled else left

    def next_job(self) -> SearchJob | None:
        """The sampler's choices, and last the baselines, which so gain from all that has been learnt."""
        if not self.left or self._is_crowded():
            return None
        if self._settings.sampler != "curve" and (lowest := self._at_the_lowest_peak()):
            return lowest
        owed = self._owed_baselines(self.searched if self._is_time_up() else self._size)
        if self.left <= len(owed):
            return owed[0]
        key = f"sampled/{self._ledger.kinds['sampled']}"
        return SearchJob(key, short_length=self._affordable_short_length(len(owed)))

    def _named_to_run(self) -> Iterator[tuple[str, Schedule]]:
        for name, schedule in self._settings.schedules.named.items():
            tried = [trial for trial in self._ledger.appointed.values() if trial.name == name]
            if not any(trial.is_eligible for trial in tried):
                yield f"named{f':{len(tried)}' if tried else ''}/{name}", schedule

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
        """In turn, so that a search which is cut short has one of each. New ranges need new ones."""
        owed, widened_at = [], self._definition.widened_at
        runs = [trial for job, trial in self._ledger.appointed.items() if is_searched(job)]
        for name, fixed in self._shares.baselines.items():
            done = [trial for trial in runs if trial.job.split("/")[1] == name]
            count = self._rounds(size) - sum(trial.is_eligible for trial in done)
            if widened_at is not None:
                since = sum(trial.number >= widened_at for trial in done)
                count = max(count, self._rounds(size - self._before_widening) - since)
            owed += [
                (more - count, SearchJob(f"baseline/{name}/{len(done) + more}", fixed))
                for more in range(count)
            ]
        return [job for _, job in sorted(owed, key=lambda each: each[0])]

    def _rounds(self, size: int) -> int:
        """How many runs each baseline gets in a search of this size."""
        count = len(self._shares.baselines)
        return 0 if size <= count else max(1, min(int(MOST_FOR_BASELINES * size / count), 2 + size // 20))

    @cached_property
    def _before_widening(self) -> int:
        """How much of the search's size went to earlier questions."""
        widened_at, has_budget = self._definition.widened_at or 0, self._settings.budget is not None
        older = (
            trial for trial in self._ledger.results.values() if trial.number < widened_at and not trial.name
        )
        return int(sum(trial.cost if has_budget else 1 for trial in older))

    def _affordable_short_length(self, owed: int) -> int | None:
        if not (length := short_length(self._definition)) or self._settings.sampler != "curve":
            return None
        cost = length / self._settings.training.length
        on_short_runs = cost + self._ledger.on_short_runs
        # Only a full run can be the answer.
        after = min(self._room - cost, self._settings.trials - self.searched - 1)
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
        return self._are_all_ruined(HOPELESS) and any(
            trial.spec.schedule.peak <= self._lowest for trial in self._results()
        )

    def _at_the_lowest_peak(self) -> SearchJob | None:
        """Before the budget goes on more of the same, see whether anything in the range can train."""
        key = f"probe/lowest{self._definition.revision or ''}"
        if self._are_all_ruined(HOPELESS // 2) and key not in self._ledger.attempts:
            return SearchJob(key, {"peak": self._lowest})
        return None

    @property
    def _lowest(self) -> float:
        peak = self._definition.peak
        return peak.low if isinstance(peak, Range) else peak

    def _results(self) -> Iterator[Trial]:
        return (
            trial for job, trial in self._ledger.results.items() if is_searched(job) and trial.is_eligible
        )

    def _are_all_ruined(self, least: int) -> bool:
        return (
            all(trial.outcome in RUINED for trial in self._results()) and len(list(self._results())) >= least
        )
