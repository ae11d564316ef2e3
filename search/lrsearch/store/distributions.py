"""Optuna wants all of a study's trials to agree in each parameter's kind, scale and choices.

So where a study's question has changed, a parameter is stored under a distribution that holds every value.
"""

from contextlib import suppress
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    check_distribution_compatibility,
    distribution_to_json,
    json_to_distribution,
)

from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import MOST_SEEDS, MOST_TRIALS
from lrsearch.config.spaces import is_number
from lrsearch.schedules import PEAK
from lrsearch.store import tables
from lrsearch.store.database import Database

Searched = dict[str, tuple[Any, BaseDistribution]]


def confirmation_params(job: str, spec: RunSpec) -> Searched:
    """Nothing is drawn for such a run, but Optuna's tables and figures tell trials apart by parameters."""
    candidate, seed = map(int, job.split("/")[1:])
    return {
        "candidate": (candidate, IntDistribution(0, 10 * MOST_TRIALS)),
        "seed_index": (seed, IntDistribution(0, MOST_SEEDS)),
        "peak": (spec.schedule.peak, FloatDistribution(PEAK.low or 0, PEAK.high or 0, log=True)),
        "warmup": (spec.schedule.warmup, FloatDistribution(0, 1)),
    }


def storable_beside_others(database: Database, study_id: int, searched: Searched) -> Searched:
    """May rewrite the distributions of stored trials, but never their values. The caller holds the lock."""
    return {
        name: (value, _agreed(database, study_id, name, value, wanted))
        for name, (value, wanted) in searched.items()
    }


def _agreed(
    database: Database, study_id: int, name: str, value: Any, wanted: BaseDistribution
) -> BaseDistribution:
    for _, _, text in tables.param_rows(database, study_id, name, most=1):
        stored = json_to_distribution(text)
        with suppress(ValueError):
            check_distribution_compatibility(stored, wanted)
            break
        if found := _holding(stored, [value]):
            return found
        rows = tables.param_rows(database, study_id, name)
        values = {row: json_to_distribution(text).to_external_repr(inner) for row, inner, text in rows}
        every = [*values.values(), value]
        found = _holding(wanted, every) or _holding(FloatDistribution(0, 0), every, like=wanted)
        found = found or CategoricalDistribution(
            list(dict.fromkeys([*getattr(wanted, "choices", ()), *every]))
        )
        inners = {row: found.to_internal_repr(each) for row, each in values.items()}
        tables.rewrite_params(database, inners, distribution_to_json(found))
        return found
    return wanted


def _holding(
    distribution: BaseDistribution, values: list[Any], like: BaseDistribution | None = None
) -> BaseDistribution | None:
    """One of the same kind and scale that holds the values, if there is one and it suits `like`."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution if all(value in distribution.choices for value in values) else None
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    if isinstance(like, CategoricalDistribution) or not all(map(is_number, values)):
        return None
    low, high = min(distribution.low, *values), max(distribution.high, *values)
    is_whole = all(isinstance(value, int) for value in values)
    if (distribution.log and low <= 0) or (isinstance(distribution, IntDistribution) and not is_whole):
        return None
    if isinstance(distribution, IntDistribution):
        return IntDistribution(int(low), int(high), log=distribution.log)
    return FloatDistribution(low, high, log=distribution.log)
