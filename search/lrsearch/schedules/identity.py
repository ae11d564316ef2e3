"""When two ways of writing a schedule give the same rates."""

from collections.abc import Sequence

import numpy as np

from lrsearch.schedules.family import FAMILIES
from lrsearch.schedules.schedule import Schedule

_GLANCE = 64


def have_same_rates(first: Schedule, second: Schedule, total_steps: int) -> bool:
    if first.peak != second.peak and not (first.multipliers or second.multipliers):
        return False
    # A short run tells nearly all pairs apart, and a long one is slow to lay out.
    for steps in sorted({min(_GLANCE, total_steps), total_steps}):
        if np.abs(first.rates(steps) - second.rates(steps)).max() > 1e-12 * first.peak:
            return False
    return True


def plainest(schedule: Schedule, families: Sequence[str], total_steps: int) -> Schedule:
    """`schedule` as a member of the first of `families` that gives its rates, or else as it is."""
    for family in families:
        if family == schedule.family:
            break
        shape = {name: value for name, value in schedule.shape.items() if name in FAMILIES[family].parameters}
        plain = Schedule(family, peak=schedule.peak, warmup=schedule.warmup, stairs=schedule.stairs)
        if have_same_rates(schedule, plain := plain.replace(**shape) if shape else plain, total_steps):
            return plain
    return schedule
