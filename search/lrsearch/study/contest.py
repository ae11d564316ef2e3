"""Which trial the search starts next, so that every family and both baselines get a fair hearing."""

from dataclasses import dataclass, field
from typing import Any

from lrsearch.config.ladder import GRIDS, grids_text
from lrsearch.config.schedules import BASELINES
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Range, Schedule
from lrsearch.study.header import Header
from lrsearch.study.jobs import is_searched, kind_of
from lrsearch.study.ledger import Ledger, busy_seconds
from lrsearch.study.trials import RUINED, Trial, ranked

MOST_FORCED_SHARE = 0.4
# Positions in the range of peaks, ordered so that a budget which cuts the sweep short still spreads it.
SWEEP = (0.625, 0.375, 0.875, 0.125)
FAIR_SWEEP = 3
"""With fewer finished trials than this, a baseline can hardly be called tuned."""
TRIALS_PER_FAMILY = 3
HOPELESS = 8
DIRECT = "direct"

_SHARED = ("warmup", "momentum", "weight_decay")


@dataclass(frozen=True)
class SearchJob:
    key: str
    fixed: dict[str, Any] = field(default_factory=dict)
    """Parameters that are given. The others are drawn at random, or by the sampler if none is given."""


def budget_left(header: Header, ledger: Ledger) -> int:
    """How many more trials the search may start. Named schedules come on top of the budget."""
    if is_hopeless(header, ledger):
        return 0
    left = max(0, header.settings.trials - sum(map(is_searched, ledger.attempts)))
    # Even when time is up: without them the verdict would be unfair.
    return min(left, len(_rematches(header, ledger))) if _time_used(header, ledger) >= 1 else left


def is_hopeless(header: Header, ledger: Ledger) -> bool:
    """Whether many trials have all diverged or died, even one at the lowest peak."""
    searched = [trial for job, trial in ledger.results.items() if is_searched(job)]
    if len(searched) < HOPELESS or any(trial.outcome not in RUINED for trial in searched):
        return False
    return min(trial.spec.schedule.peak for trial in searched) <= _lowest(header.peak)


def unstarted_named(header: Header, ledger: Ledger) -> dict[str, Schedule]:
    jobs = {f"named/{name}": schedule for name, schedule in header.settings.schedules.named.items()}
    return {job: schedule for job, schedule in jobs.items() if job not in ledger.attempts}


def next_search_job(header: Header, ledger: Ledger) -> SearchJob | None:
    """Sweeps and openings first, then the sampler's choices, then one rematch for each baseline."""
    left = budget_left(header, ledger)
    if not left:
        return None
    results = [trial for job, trial in ledger.results.items() if is_searched(job)]
    if len(results) >= HOPELESS // 2 and all(trial.outcome in RUINED for trial in results):
        # Before the budget goes on more of the same, see whether anything in the range can train.
        family = (_baselines(header) or header.settings.schedules.families)[-1]
        if (key := f"sweep/{family}/lowest") not in ledger.attempts:
            return SearchJob(key, {"family": family, "peak": _lowest(header.peak)})
    reserved = _rematch_slots(header)
    if _forced_left(header, ledger) > reserved and _time_used(header, ledger) < MOST_FORCED_SHARE:
        for job in _openings(header):
            if job.key not in ledger.attempts:
                return job
    if left <= reserved and (rematches := _rematches(header, ledger)):
        return rematches[0]
    return SearchJob(f"sampled/{sum(kind_of(job) == 'sampled' for job in ledger.attempts)}")


def _lowest(peak: float | Range) -> float:
    return peak.low if isinstance(peak, Range) else peak


def _time_used(header: Header, ledger: Ledger) -> float:
    """As a share of the timeout."""
    if not header.settings.timeout:
        return 0.0
    searched = (trial for job, attempts in ledger.attempts.items() if is_searched(job) for trial in attempts)
    return busy_seconds(searched) / header.settings.timeout


def _allowance(header: Header) -> int:
    return int(MOST_FORCED_SHARE * header.settings.trials)


def _forced_left(header: Header, ledger: Ledger) -> int:
    return _allowance(header) - sum(is_searched(job) and kind_of(job) != "sampled" for job in ledger.attempts)


def _baselines(header: Header) -> list[str]:
    return [family for family in BASELINES if family in header.settings.schedules.families]


def _has_boosts(header: Header) -> bool:
    return len(header.settings.multiscale.grids) > 1


def _challengers(header: Header) -> list[str]:
    """Who gets a rematch."""
    return [DIRECT, *_baselines(header)] if _has_boosts(header) else _baselines(header)


def _rematch_slots(header: Header) -> int:
    """One for each baseline, once that is at most a quarter of the allowance."""
    baselines = len(_challengers(header))
    return baselines if 4 * baselines <= _allowance(header) else 0


def _openings(header: Header) -> list[SearchJob]:
    """Round by round: a sweep of rates for each baseline, and a few tries for every other family.

    In a multiscale study the sweeps train directly, and every family has its tries on the longest ladder.
    """
    baselines = _baselines(header)
    others = [family for family in header.settings.schedules.families if family not in baselines]
    ladders = header.settings.multiscale.grids
    direct, longest = ({GRIDS: grids_text(ladders[end])} if ladders else {} for end in (-1, 0))
    if _has_boosts(header):
        baselines, others = baselines or others[:1], others + baselines
    # An untuned baseline would make any winner look good, so sweeps have first call on half the allowance.
    urgent_rounds = min(FAIR_SWEEP, _allowance(header) // max(1, 2 * len(baselines)))
    urgent: list[SearchJob] = []
    rest: list[SearchJob] = []
    for round_, position in enumerate(SWEEP):
        peak = point_in(header.peak, position)
        sweeps = [
            SearchJob(f"sweep/{name}/{round_}", {"family": name, "peak": peak} | direct) for name in baselines
        ]
        (urgent if round_ < urgent_rounds else rest).extend(sweeps)
        if round_ < TRIALS_PER_FAMILY:
            # All families meet the same rates, so that none drops out over an unlucky draw.
            rest += [
                SearchJob(f"opening/{name}/{round_}", {"family": name, "peak": peak} | longest)
                for name in others
            ]
    return urgent + rest


def _rematches(header: Header, ledger: Ledger) -> list[SearchJob]:
    """Those that are still owed."""
    jobs = (_rematch(header, baseline, list(ledger.results.values())) for baseline in _challengers(header))
    owed = [job for job in jobs if job and job.key not in ledger.attempts]
    return owed[: max(0, min(_rematch_slots(header), _forced_left(header, ledger)))]


def _rematch(header: Header, baseline: str, results: list[Trial]) -> SearchJob | None:
    """The baseline with the leader's warmup, momentum and weight decay.

    The sampler tunes those for the leading family only. Without this, their gain would be put down
    to that family's shape.
    """
    order = ranked((trial for trial in results if trial.name is None), header.task.sign)
    settings = header.settings
    budget = f"{settings.trials}/{settings.timeout:g}" if settings.timeout else settings.trials
    key = f"rematch/{baseline}/{budget}"
    if baseline == DIRECT:
        return _direct_rematch(header, key, order)
    own_best = next((t for t in order if t.spec.schedule.family == baseline and not t.boosts), None)
    spaces = header.spaces(baseline)
    if own_best is None or own_best is order[0] or not any(isinstance(spaces[n], Range) for n in _SHARED):
        return None
    leader = order[0].spec.values()
    # A constant rate never anneals, so it needs a lower peak than a decaying leader's. So does a fine grid.
    borrowed = _SHARED if baseline == "constant" or order[0].boosts else (*_SHARED, "peak")
    fixed = own_best.spec.values() | {name: leader[name] for name in borrowed}
    return SearchJob(key, fixed)


def _direct_rematch(header: Header, key: str, order: list[Trial]) -> SearchJob | None:
    """A multiscale leader's schedule without its boosts, at the peak that has suited direct training best."""
    if not order or not order[0].boosts:
        return None
    peak = next((trial for trial in order if not trial.boosts), order[0]).spec.schedule.peak
    direct = grids_text(header.settings.multiscale.grids[-1])
    return SearchJob(key, order[0].spec.values() | {"peak": peak, GRIDS: direct})
