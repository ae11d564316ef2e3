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
    done, wanted = agenda.confirmed, _candidates(agenda, order)
    blank = Confirmation([], 0, len(agenda.search.results), revision=agenda.definition.revision)
    numbers = sorted(trial.number for trial in wanted)
    if done and set(numbers) <= set(done.candidates) and not agenda.verdict_is_stale:
        return _going_on(done, done.candidates, blank)
    kept = [trial.number for trial in order if done and trial.number in done.candidates]
    # Where the budget cannot pay for all, those that have their seeds already stand in for new baselines.
    first = [trial.number for trial in wanted if trial.name] + [t.number for t in wanted if not t.name][:1]
    for candidates in (numbers, sorted({*first, *kept})) if kept else (numbers,):
        if done and candidates == done.candidates:
            return _going_on(done, candidates, blank)
        if seeds := _first_seeds(agenda, replace(blank, candidates=candidates)):
            return _with_seeds(agenda, replace(blank, candidates=candidates), candidates, seeds)
    if (
        done
        and kept
        and done.search_results >= sum(not trial.name for trial in agenda.search.results.values())
    ):
        return _going_on(done, sorted(kept), blank)
    return replace(blank, candidates=[order[0].number], final_for=agenda.terms)


def _going_on(done: Confirmation, candidates: list[int], blank: Confirmation) -> Confirmation:
    """With no new candidate, the runs and the looks so far still count."""
    seeds = {each: done.seeds_of(each) for each in candidates}
    most = max(seeds.values())
    dropped = {str(each): count for each, count in seeds.items() if count < most}
    return replace(blank, candidates=candidates, seeds=most, risks=done.risks, dropped=dropped)


def _first_seeds(agenda: Agenda, plan: Confirmation) -> int:
    """0 if the budget has no room. Seeds that earlier confirmations have run cost nothing."""
    seeds, candidates = agenda.definition.settings.confirm.seeds, plan.candidates
    if agenda.definition.settings.budget is None:
        return seeds
    counts = range(min(seeds, FIRST_SEEDS) if agenda.shares.places else 0, 1, -1)
    count = next((each for each in counts if _cost(agenda, plan, candidates, each) <= agenda.affordable), 0)
    while count and _cost(agenda, plan, candidates, count + 1) == _cost(agenda, plan, candidates, count):
        count += 1
    return count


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
    named = list({each.name: each for each in sorted(order, key=lambda t: t.number) if each.name}.values())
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
