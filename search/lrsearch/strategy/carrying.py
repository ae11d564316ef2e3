"""How one study's trials come to guide another's search."""

import math

from lrsearch.config.optimizers import WEIGHT_DECAY
from lrsearch.config.schedules import range_around
from lrsearch.config.settings import Settings
from lrsearch.config.spaces import is_number
from lrsearch.records.carried import Carried, CarriedRun
from lrsearch.records.definition import TaskSummary
from lrsearch.records.trials import Outcome
from lrsearch.schedules import Range, Schedule
from lrsearch.strategy.model.curves import REFERENCE, curve_of
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.scores import thinned

MOST_RUNS = 40
PER_LENGTH = 0.15
"""The best peak falls as the updates to this power. Most tasks show less than the published 0.32 to 0.5."""
_NEARBY = 8


def carried_from(name: str, updates: int, best: Evidence, runs: list[Evidence]) -> Carried:
    others = [run for run in runs if run.length == 1 and not run.is_running and run is not best]
    return Carried(
        name,
        updates,
        [
            CarriedRun(str(run.schedule), dict(run.values), run.outcome.value, run.score)
            for run in (best, *thinned(others, MOST_RUNS - 1))
        ],
    )


def guides(carried: Carried | None, settings: Settings, task: TaskSummary) -> list[Evidence]:
    """Its runs, best first, as they would have to be for runs of this task's length."""
    if carried is None:
        return []
    shorter = carried.updates / task.updates
    # With AdamW, the best product of the rate, the decay and the updates stays (arXiv 2405.13698).
    is_decoupled = (task.own_optimizer or settings.training.optimizer or "").lower() == "adamw"

    def guide(run: CarriedRun) -> Evidence:
        values = dict(run.params)
        if is_decoupled and is_number(values.get(WEIGHT_DECAY)):
            values[WEIGHT_DECAY] *= shorter ** (1 - PER_LENGTH)
        same = Evidence(
            -1, Schedule.parse(run.schedule), values, Outcome(run.outcome), run.score, is_carried=True
        )
        return same.moved(PER_LENGTH * math.log(shorter))

    return list(map(guide, carried.runs))


def starting_peaks(carried: Carried, settings: Settings, task: TaskSummary) -> Range:
    """For the opening, whose shape is not the best run's."""
    rate = guides(carried, settings, task)[0].curve.rate - curve_of(REFERENCE).rate
    return range_around(math.exp(rate), _NEARBY)
