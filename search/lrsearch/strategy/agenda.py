"""What a study has done and still owes, and which trials its confirmation retrains."""

from collections.abc import Iterable
from functools import cached_property

from lrsearch.config.schedules import BASELINES
from lrsearch.records.ledger import Ledger
from lrsearch.records.state import Confirmation, StudyState
from lrsearch.records.trials import Trial, ranked
from lrsearch.strategy.search_order import budget_left, unstarted_named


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
        self.definition = study.definition
        self.confirmed = study.confirmed
        retries = study.definition.settings.faults.retries
        self.search = Ledger(study.trials, retries)
        self.reruns = Ledger(study.confirmation_trials, retries)

    @cached_property
    def ranking(self) -> list[Trial]:
        return ranked(self.search.results.values(), self.definition.task.sign)

    @cached_property
    def results(self) -> list[Trial]:
        """The ranking, and after it the pruned and ruined trials."""
        return self.ranking + [trial for trial in self.search.results.values() if trial.score is None]

    @cached_property
    def search_left(self) -> int:
        """Trials of the search still to end, those that are running included."""
        unstarted = budget_left(self.definition, self.search) + len(
            unstarted_named(self.definition, self.search)
        )
        return unstarted + len(self.search.running) + len(self.search.to_retry)

    @cached_property
    def plan(self) -> Confirmation | None:
        """The confirmation that is due, once the search has ended."""
        seeds, results = self.definition.settings.confirm.seeds, len(self.search.results)
        if self.search_left or not seeds or not self.ranking:
            return None
        candidates = self._candidates()
        if (done := self.confirmed) and (
            done.candidates == candidates
            or (done.search_results == results and set(candidates) <= set(done.candidates))
        ):
            # Runs that have been paid for keep counting.
            candidates, seeds = done.candidates, max(seeds, done.seeds)
        return Confirmation(candidates, seeds, results)

    @cached_property
    def confirmation_size(self) -> int:
        """Runs in the confirmation. While the search goes on, this is a forecast."""
        if self.plan:
            return len(self.plan.candidates) * self.plan.seeds
        if not self.search_left:
            return 0
        settings = self.definition.settings
        families = settings.schedules.families if settings.trials else ()
        groups = len(families) * (1 + settings.technique.is_searched)
        searched = min(groups, settings.confirm.finalists + sum(name in families for name in BASELINES))
        return (searched + len(settings.schedules.named)) * settings.confirm.seeds

    @cached_property
    def confirmation_left(self) -> int:
        if self.plan:
            return sum(not self.reruns.is_settled(job) for job in self.plan.jobs())
        return self.confirmation_size

    @property
    def awaits_verdict(self) -> bool:
        """Whether the confirmation's runs have all ended, but nobody has recorded that yet."""
        return self.plan is not None and not self.confirmation_left and self.plan != self.confirmed

    @property
    def done(self) -> bool:
        return not (self.search_left or self.confirmation_left or self.awaits_verdict)

    @property
    def verdict_is_stale(self) -> bool:
        """Whether the search has grown since the finalists were chosen."""
        if self.confirmed is None:
            return False
        return bool(self.search_left) or self.confirmed.search_results != len(self.search.results)

    def _candidates(self) -> list[int]:
        bests = best_of_each_group(self.ranking)
        finalists = list(bests.values())[: self.definition.settings.confirm.finalists]
        # Should plain training lead, the best trial with the technique is still measured beside it.
        finalists += [trial for trial in bests.values() if trial.uses_technique][:1]
        baselines = baseline_trials(self.ranking)
        named = [trial for trial in self.ranking if trial.name is not None]
        distinct: list[Trial] = []
        for trial in sorted(named, key=lambda trial: trial.number) + baselines + finalists:
            if not any(map(trial.is_same_run, distinct)):
                distinct.append(trial)
        return sorted(trial.number for trial in distinct)
