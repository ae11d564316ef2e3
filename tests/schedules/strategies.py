"""Hypothesis strategies over everything that the parameters' own limits allow."""

from hypothesis import settings
from hypothesis import strategies as st

from lrsearch.schedules import FAMILIES, PEAK, WARMUP, Schedule

quick = settings(derandomize=True, deadline=None, database=None, max_examples=50)
lengths = st.integers(1, 12) | st.integers(1, 600)


def values(parameter):
    if parameter.options:
        return st.sampled_from(parameter.options)
    limits = (parameter.low, parameter.high)
    anything = st.integers(*map(int, limits)) if parameter.integer else st.floats(*limits)
    return st.sampled_from([*limits, parameter.default]) | anything


def schedules(family, **overrides):
    parameters = {"peak": PEAK, "warmup": WARMUP, **FAMILIES[family].parameters}
    drawn = {name: values(parameter) for name, parameter in parameters.items()}
    return st.builds(
        Schedule, st.just(family), **({"stairs": st.none() | st.integers(1, 40)} | drawn | overrides)
    )


def replayable(family, **settings):
    """An ordinary schedule of the family, with recorded multipliers if it needs them."""
    schedule = Schedule(family, peak=0.07, warmup=0.1, **settings)
    return schedule.replace(multipliers=(1, 1, 0.3, 0.3 * 0.3)) if schedule.controller() else schedule
