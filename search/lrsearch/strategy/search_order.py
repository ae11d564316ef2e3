"""Which trial the search starts next, so that every family and both baselines get a fair hearing."""

from dataclasses import dataclass, field
from typing import Any

from lrsearch.config.schedules import BASELINES
from lrsearch.config.spaces import point_in
from lrsearch.records.definition import StudyDefinition
from lrsearch.records.job_keys import is_searched, kind_of
from lrsearch.records.ledger import Ledger, busy_seconds
from lrsearch.records.trials import RUINED, Trial, ranked
from lrsearch.schedules import Range, Schedule

MOST_FORCED_SHARE = 0.4
# Positions in the range of peaks, ordered so that a budget which cuts the sweep short still spreads it.
SWEEP = (0.625, 0.375, 0.875, 0.125)
FAIR_SWEEP = 3
"""With fewer finished trials than this, a baseline can hardly be called tuned."""
TRIALS_PER_FAMILY = 3
HOPELESS = 8


@dataclass(frozen=True)
class SearchJob:
    key: str
    fixed: dict[str, Any] = field(default_factory=dict)
    """Parameters that are given. The others are drawn at random, or by the sampler if none is given."""


def budget_left(definition: StudyDefinition, ledger: Ledger) -> int:
    """How many more trials the search may start. Named schedules come on top of the budget."""
    if is_hopeless(definition, ledger):
        return 0
    left = max(0, definition.settings.trials - sum(map(is_searched, ledger.attempts)))
    # Even when time is up: without them the verdict would be unfair.
    return min(left, len(_rematches(definition, ledger))) if _time_used(definition, ledger) >= 1 else left


def is_hopeless(definition: StudyDefinition, ledger: Ledger) -> bool:
    """Whether many trials have all diverged or died, even one at the lowest peak."""
    searched = [trial for job, trial in ledger.results.items() if is_searched(job)]
    if len(searched) < HOPELESS or any(trial.outcome not in RUINED for trial in searched):
        return False
    return min(trial.spec.schedule.peak for trial in searched) <= _lowest(definition.peak)


def unstarted_named(definition: StudyDefinition, ledger: Ledger) -> dict[str, Schedule]:
    jobs = {f"named/{name}": schedule for name, schedule in definition.settings.schedules.named.items()}
    return {job: schedule for job, schedule in jobs.items() if job not in ledger.attempts}


def next_search_job(definition: StudyDefinition, ledger: Ledger) -> SearchJob | None:
    """Sweeps and openings first, then the sampler's choices, then one rematch for each baseline."""
    left = budget_left(definition, ledger)
    if not left:
        return None
    results = [trial for job, trial in ledger.results.items() if is_searched(job)]
    if len(results) >= HOPELESS // 2 and all(trial.outcome in RUINED for trial in results):
        # Before the budget goes on more of the same, see whether anything in the range can train.
        family = (_baselines(definition) or definition.settings.schedules.families)[-1]
        if (key := f"sweep/{family}/lowest") not in ledger.attempts:
            return SearchJob(key, {"family": family, "peak": _lowest(definition.peak)})
    reserved = _rematch_slots(definition)
    if _forced_left(definition, ledger) > reserved and _time_used(definition, ledger) < MOST_FORCED_SHARE:
        for job in _openings(definition):
            if job.key not in ledger.attempts:
                return job
    if left <= reserved and (rematches := _rematches(definition, ledger)):
        return rematches[0]
    return SearchJob(f"sampled/{sum(kind_of(job) == 'sampled' for job in ledger.attempts)}")


def _lowest(peak: float | Range) -> float:
    return peak.low if isinstance(peak, Range) else peak


def _time_used(definition: StudyDefinition, ledger: Ledger) -> float:
    """As a share of the timeout."""
    if not definition.settings.timeout:
        return 0.0
    searched = (trial for job, attempts in ledger.attempts.items() if is_searched(job) for trial in attempts)
    return busy_seconds(searched) / definition.settings.timeout


def _allowance(definition: StudyDefinition) -> int:
    return int(MOST_FORCED_SHARE * definition.settings.trials)


def _forced_left(definition: StudyDefinition, ledger: Ledger) -> int:
    return _allowance(definition) - sum(
        is_searched(job) and kind_of(job) != "sampled" for job in ledger.attempts
    )


def _baselines(definition: StudyDefinition) -> list[str]:
    return [family for family in BASELINES if family in definition.settings.schedules.families]


def _rematched(definition: StudyDefinition) -> list[str]:
    """Plain training, where a technique is searched, and the baselines."""
    technique = definition.settings.technique
    return [technique.variant(technique.plain())] * technique.is_searched + _baselines(definition)


def _rematch_slots(definition: StudyDefinition) -> int:
    """One for each baseline, once that is at most a quarter of the allowance."""
    baselines = len(_rematched(definition))
    return baselines if 4 * baselines <= _allowance(definition) else 0


def _openings(definition: StudyDefinition) -> list[SearchJob]:
    """Round by round: a sweep of rates for each baseline, and a few tries for every other family.

    Where a technique is searched, the sweeps train without it, and every family has its tries with it.
    """
    baselines = _baselines(definition)
    others = [family for family in definition.settings.schedules.families if family not in baselines]
    technique = definition.settings.technique
    plain, featured = technique.plain(), technique.featured()
    if technique.is_searched:
        baselines, others = baselines or others[:1], others + baselines
    # An untuned baseline would make any winner look good, so sweeps have first call on half the allowance.
    urgent_rounds = min(FAIR_SWEEP, _allowance(definition) // max(1, 2 * len(baselines)))
    urgent: list[SearchJob] = []
    rest: list[SearchJob] = []
    for round_, position in enumerate(SWEEP):
        peak = point_in(definition.peak, position)
        sweeps = [
            SearchJob(f"sweep/{name}/{round_}", {"family": name, "peak": peak} | plain) for name in baselines
        ]
        (urgent if round_ < urgent_rounds else rest).extend(sweeps)
        if round_ < TRIALS_PER_FAMILY:
            # All families meet the same rates, so that none drops out over an unlucky draw.
            rest += [
                SearchJob(f"opening/{name}/{round_}", {"family": name, "peak": peak} | featured)
                for name in others
            ]
    return urgent + rest


def _rematches(definition: StudyDefinition, ledger: Ledger) -> list[SearchJob]:
    """Those that are still owed."""
    jobs = (
        _rematch(definition, baseline, list(ledger.results.values())) for baseline in _rematched(definition)
    )
    owed = [job for job in jobs if job and job.key not in ledger.attempts]
    return owed[: max(0, min(_rematch_slots(definition), _forced_left(definition, ledger)))]


def _rematch(definition: StudyDefinition, baseline: str, results: list[Trial]) -> SearchJob | None:
    """The baseline with the leader's warmup and parameters.

    The sampler tunes those for the leading family only. Without this, their gain would be put down
    to that family's shape.
    """
    order = ranked((trial for trial in results if trial.name is None), definition.task.sign)
    settings = definition.settings
    budget = f"{settings.trials}/{settings.timeout:g}" if settings.timeout else settings.trials
    key = f"rematch/{baseline}/{budget}"
    if baseline not in BASELINES:
        return _plain_rematch(definition, key, order)
    own_best = next((t for t in order if t.spec.schedule.family == baseline and not t.uses_technique), None)
    shared = [
        p.name for p in definition.params(baseline) if p.is_shared and p.is_searched and p.name != "peak"
    ]
    if own_best is None or own_best is order[0] or not shared:
        return None
    leader = order[0].spec.values()
    # A constant rate never anneals, so it needs a lower peak than a decaying leader's. A technique may too.
    borrowed = shared if baseline == "constant" or order[0].uses_technique else [*shared, "peak"]
    return SearchJob(key, own_best.spec.values() | {name: leader[name] for name in borrowed})


def _plain_rematch(definition: StudyDefinition, key: str, order: list[Trial]) -> SearchJob | None:
    """The leader's schedule without its technique, at the peak that has suited plain training best."""
    if not order or not order[0].uses_technique:
        return None
    peak = next((trial for trial in order if not trial.uses_technique), order[0]).spec.schedule.peak
    return SearchJob(key, order[0].spec.values() | {"peak": peak} | definition.settings.technique.plain())
