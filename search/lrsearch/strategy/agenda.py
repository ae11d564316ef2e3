"""What a study has done and still owes."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from lrsearch.config.schedules import BASELINES
from lrsearch.records.state import Confirmation, StudyState
from lrsearch.records.trials import Trial
from lrsearch.strategy.budget import shared_anew, shares_of
from lrsearch.strategy.search_order import SearchOrder


def best_of_each_group(order: Iterable[Trial]) -> dict[str, Trial]:
    """Each searched group's first trial in `order`."""
    bests: dict[str, Trial] = {}
    for trial in order:
        if trial.name is None:
            bests.setdefault(trial.group, trial)
    return bests


def baseline_trials(order: Iterable[Trial]) -> list[Trial]:
    """The first constant and cosine baselines in `order` and, beside a technique, the first plain one."""
    bests = [trial for trial in best_of_each_group(order).values() if trial.is_baseline]
    usual = [trial for family in BASELINES for trial in bests if trial.family == family]
    return list(dict.fromkeys(usual + bests[:1]))


class Agenda:
    """A study as of its last refresh. Workers and readers judge it by this one set of rules."""

    def __init__(self, study: StudyState) -> None:
        self.definition, self.decisions = study.definition, study.decisions
        self.confirmed = study.decisions.confirmed
        self._settings = settings = study.definition.settings
        self.search, self.reruns = study.ledgers
        self.ranking = self.search.ranking
        self.shares = shares_of(settings, is_confirmed=self.confirmed is not None)
        if (left := self._left_when_widened()) is not None:
            self.shares = shared_anew(self.shares, left)

    @cached_property
    def order(self) -> SearchOrder:
        others = self.decisions.checks + self.reruns.spent
        return SearchOrder(self.definition, self.search, self.shares, self.decisions, others)

    @cached_property
    def results(self) -> list[Trial]:
        """The ranking, and after it the pruned, short and ruined trials."""
        others = (trial for trial in self.search.results.values() if trial.score is None)
        return self.ranking + [trial for trial in others if trial.is_eligible]

    @property
    def under_way(self) -> list[Trial]:
        """Every running trial, of the search and of the confirmation."""
        return [*self.search.under_way.values(), *self.reruns.under_way.values()]

    @property
    def spent(self) -> float:
        """All the study's training, in full runs, with what is under way. A retry adds nothing."""
        return self.decisions.checks + self.search.spent + self.reruns.spent

    @property
    def affordable(self) -> float:
        """How many more full runs the budget has."""
        budget = self._settings.budget
        return math.inf if budget is None else max(0, math.floor(budget - self.spent + 1e-9))

    @cached_property
    def search_left(self) -> int:
        """Trials of the search still to end, those that are running included. Under a budget, a forecast."""
        unstarted = self.order.left + len(self.order.unstarted_named)
        return unstarted + len(self.search.running) + len(self.search.to_retry)

    @cached_property
    def plan(self) -> Confirmation | None:
        """The look that has been planned for the search as it has ended."""
        plan = self.decisions.plan or self.confirmed
        return plan if plan and self._is_current(plan) else None

    @property
    def terms(self) -> dict[str, Any]:
        """The settings that a confirmation depends on."""
        confirm = self._settings.confirm
        return {"budget": self._settings.budget, "seeds": confirm.seeds, "finalists": confirm.finalists}

    @cached_property
    def needs_planning(self) -> bool:
        """Whether a worker must choose the candidates, or judge a look that has ended."""
        if (
            self.search_left
            or not self.ranking
            or not (self._settings.confirm.seeds or self._settings.budget)
        ):
            return False
        if not self.plan:
            return True
        if self.planned_left or self.plan.final_for == self.terms:
            return self.plan_is_too_dear
        is_of_format_1 = self.decisions.plan is None and self._settings.budget is None
        return not is_of_format_1 or self.plan.seeds < self._settings.confirm.seeds

    @property
    def plan_is_too_dear(self) -> bool:
        """As after the budget has been lowered."""
        return bool(
            self.plan and len(self.plan.jobs().keys() - self.reruns.attempts.keys()) > self.affordable
        )

    @cached_property
    def confirmation_size(self) -> int:
        """Runs in the confirmation. Until they are planned, this is a forecast."""
        settings, seeds = self._settings, self._settings.confirm.seeds
        if self.plan and not self.needs_planning:
            return len(self.plan.jobs())
        if self.plan:
            more = len(self.plan.candidates) * max(0, seeds - self.plan.seeds)
            return len(self.plan.jobs()) + int(more if settings.budget is None else self.affordable)
        if not (self.search_left or self.needs_planning):
            return 0
        groups = len(settings.schedules.families) * (1 + settings.technique.is_searched)
        places = min(self.shares.places, groups + len(settings.schedules.named))
        return places * seeds if settings.budget is None else int(self.shares.reserved)

    @cached_property
    def confirmation_left(self) -> int:
        return self.confirmation_size - (len(self.plan.jobs()) - self.planned_left if self.plan else 0)

    @property
    def done(self) -> bool:
        return not (self.search_left or self.confirmation_left or self.needs_planning)

    @property
    def verdict_is_stale(self) -> bool:
        """Whether the search has grown, or the question has changed, since the finalists were chosen."""
        return self.confirmed is not None and not self._is_current(self.confirmed)

    def _is_current(self, plan: Confirmation) -> bool:
        chosen_from = plan.search_results, plan.revision
        return not self.search_left and chosen_from == (len(self.search.results), self.definition.revision)

    def _left_when_widened(self) -> float | None:
        """Of the budget, if a confirmed study has been widened, until what that brings has been confirmed."""
        widened_at, budget = self.definition.widened_at, self._settings.budget
        if widened_at is None or budget is None or self.confirmed is None:
            return None
        older = [trial for trial in self.search.results.values() if trial.number < widened_at or trial.name]
        if len(older) < self.confirmed.search_results:
            return None
        return budget - self.decisions.checks - self.reruns.spent - sum(trial.cost for trial in older)

    @cached_property
    def planned_left(self) -> int:
        return sum(not self.reruns.is_settled(job) for job in self.plan.jobs()) if self.plan else 0
