"""Whom the confirmation retrains, and on how many seeds at each look."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from lrsearch.config.settings import MOST_SEEDS
from lrsearch.records.state import Confirmation
from lrsearch.records.trials import Trial
from lrsearch.strategy.agenda import Agenda, baseline_trials, best_of_each_group
from lrsearch.strategy.budget import FIRST_SEEDS

_MOST_GROWTH = 4


def first_look(agenda: Agenda, order: Sequence[Trial]) -> Confirmation:
    """`order` has the finished trials by their predicted score."""
    settings, results, done = agenda.definition.settings, len(agenda.search.results), agenda.confirmed
    candidates = sorted(trial.number for trial in _candidates(agenda, order))
    if done and set(candidates) <= set(done.candidates) and (candidates == done.candidates or agenda.plan):
        # It is the same question, so its runs and its looks still count.
        return replace(done, search_results=results, final_for=None)
    new = Confirmation(candidates, 0, results)
    seeds = settings.confirm.seeds
    if settings.budget is not None:
        affordable = (
            count
            for count in range(min(seeds, FIRST_SEEDS), 1, -1)
            if _cost(agenda, new, candidates, count) <= agenda.affordable
        )
        seeds = next(affordable, 0) if agenda.shares.places else 0
    if not seeds and done and not agenda.verdict_is_stale:
        return replace(done, final_for=agenda.terms)
    if not seeds:
        return Confirmation([order[0].number], 0, results, final_for=agenda.terms)
    return _with_seeds(agenda, new, candidates, seeds)


def next_look(
    agenda: Agenda, done: Confirmation, unsettled: Collection[int], needed: int | None
) -> Confirmation | None:
    """More seeds for the candidates whose order is `unsettled`, of which `needed` may do. None ends it."""
    settings = agenda.definition.settings
    if settings.budget is None:
        more = settings.confirm.seeds > done.seeds
        return _with_seeds(agenda, done, done.candidates, settings.confirm.seeds) if more else None
    if not unsettled or not settings.confirm.seeds:
        return None
    more_seeds, cost = range(done.seeds + 1, MOST_SEEDS + 1), partial(_cost, agenda, done, unsettled)
    most = done.seeds + bisect_right(more_seeds, agenda.affordable, key=cost)
    if most == done.seeds:
        return None
    wanted = max(2 * done.seeds, min(needed or MOST_SEEDS, _MOST_GROWTH * done.seeds), settings.confirm.seeds)
    # Each look has its price in certainty, so none is left for a few last seeds.
    return _with_seeds(agenda, done, unsettled, most if most < 1.5 * wanted else wanted)


def _with_seeds(agenda: Agenda, before: Confirmation, active: Collection[int], seeds: int) -> Confirmation:
    left = agenda.affordable - _cost(agenda, before, active, seeds)
    is_last = agenda.definition.settings.budget is None or left < 2
    return replace(
        before,
        seeds=seeds,
        risks=before.risks | {str(seeds): before.next_risk(is_last=is_last)},
        dropped={str(each): before.seeds_of(each) for each in before.candidates if each not in active},
        final_for=None,
    )


def _cost(agenda: Agenda, plan: Confirmation, candidates: Collection[int], seeds: int) -> int:
    return sum(
        plan.job(each, seed) not in agenda.reruns.attempts for each in candidates for seed in range(seeds)
    )


def _candidates(agenda: Agenda, order: Sequence[Trial]) -> list[Trial]:
    settings, bests = agenda.definition.settings, list(best_of_each_group(order).values())
    named = sorted((trial for trial in order if trial.name is not None), key=lambda trial: trial.number)
    # A baseline that the budget had no place for was not tuned, and would be too easy to beat.
    baselines = baseline_trials(order)[::-1][: len(agenda.shares.baselines)]
    # Should plain training lead, the best trial with the technique is still measured beside it.
    featured = [trial for trial in bests if trial.uses_technique][:1]
    finalists = bests[: settings.confirm.finalists] + featured
    if settings.budget is None:
        wanted = named + baseline_trials(order) + finalists
    else:
        wanted = named + finalists[:1] + featured + baselines + finalists[1:]
    distinct: list[Trial] = []
    for trial in wanted:
        if not any(map(trial.is_same_run, distinct)):
            distinct.append(trial)
    return distinct if settings.budget is None else distinct[: agenda.shares.places]
