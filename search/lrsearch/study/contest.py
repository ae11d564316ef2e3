"""Which trial the search starts next, so that every family and both baselines get a fair hearing."""

from dataclasses import dataclass, field
from typing import Any

from lrsearch.config.schedules import BASELINES
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Range, Schedule
from lrsearch.study.header import Header
from lrsearch.study.jobs import is_searched, kind_of
from lrsearch.study.ledger import Ledger, busy_seconds
from lrsearch.study.trials import Trial, ranked

MOST_FORCED_SHARE = 0.4
# Positions in the range of peaks, ordered so that a budget which cuts the sweep short still spreads it.
SWEEP = (0.625, 0.375, 0.875, 0.125)
TRIALS_PER_FAMILY = 3

_SHARED = ("warmup", "momentum", "weight_decay")


@dataclass(frozen=True)
class SearchJob:
    key: str
    fixed: dict[str, Any] = field(default_factory=dict)
    """Parameters that are given. The others are drawn at random, or by the sampler if none is given."""


def budget_left(header: Header, ledger: Ledger) -> int:
    """How many more trials the search may start. Named schedules come on top of the budget."""
    settings = header.settings
    searched = [attempts for job, attempts in ledger.attempts.items() if is_searched(job)]
    if settings.timeout and busy_seconds(t for attempts in searched for t in attempts) >= settings.timeout:
        return 0
    return max(0, settings.trials - len(searched))


def unstarted_named(header: Header, ledger: Ledger) -> dict[str, Schedule]:
    jobs = {f"named/{name}": schedule for name, schedule in header.settings.schedules.named.items()}
    return {job: schedule for job, schedule in jobs.items() if job not in ledger.attempts}


def next_search_job(header: Header, ledger: Ledger) -> SearchJob | None:
    """Openings first, then the sampler's choices, then one rematch for each baseline."""
    left = budget_left(header, ledger)
    if not left:
        return None
    kinds = [kind_of(job) for job in ledger.attempts]
    forced = len(kinds) - kinds.count("sampled") - kinds.count("named")
    allowance = int(MOST_FORCED_SHARE * header.settings.trials)

    families = header.settings.schedules.families
    baselines = [family for family in BASELINES if family in families]
    # Rematches wait until the allowance can also give each family one opening.
    rematches = len(baselines) if allowance >= len(families) + len(baselines) else 0

    if forced < allowance - rematches:
        for job in _openings(header):
            if job.key not in ledger.attempts:
                return job
    if left <= rematches and forced < allowance:
        for baseline in baselines:
            rematch = _rematch(header, baseline, list(ledger.results.values()))
            if rematch and rematch.key not in ledger.attempts:
                return rematch
    return SearchJob(f"sampled/{kinds.count('sampled')}")


def _openings(header: Header) -> list[SearchJob]:
    """Round by round: a sweep of rates for each baseline, and a few tries for every other family."""
    families = header.settings.schedules.families
    baselines = [family for family in BASELINES if family in families]
    jobs = []
    for round_, position in enumerate(SWEEP):
        peak = point_in(header.peak, position)
        jobs += [SearchJob(f"sweep/{name}/{round_}", {"family": name, "peak": peak}) for name in baselines]
        if round_ < TRIALS_PER_FAMILY:
            # All families meet the same rates, so that none drops out over an unlucky draw.
            others = [family for family in families if family not in baselines]
            jobs += [SearchJob(f"opening/{name}/{round_}", {"family": name, "peak": peak}) for name in others]
    return jobs


def _rematch(header: Header, baseline: str, results: list[Trial]) -> SearchJob | None:
    """The baseline with the leader's warmup, momentum and weight decay.

    The sampler tunes those for the leading family only. Without this, their gain would be put down
    to that family's shape.
    """
    order = ranked((trial for trial in results if trial.name is None), header.task.sign)
    own_best = next((trial for trial in order if trial.family == baseline), None)
    spaces = header.spaces(baseline)
    if own_best is None or own_best is order[0] or not any(isinstance(spaces[n], Range) for n in _SHARED):
        return None
    leader = order[0].spec.values()
    # A constant rate never anneals, so it needs a lower peak than a decaying leader's.
    borrowed = _SHARED if baseline == "constant" else (*_SHARED, "peak")
    fixed = own_best.spec.values() | {name: leader[name] for name in borrowed}
    return SearchJob(f"rematch/{baseline}/{header.settings.trials}", fixed)
