"""How a study's budget is shared between the search and the confirmation, and whom that can afford."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lrsearch.config.schedules import BASELINES
from lrsearch.config.settings import Settings
from lrsearch.records.definition import StudyDefinition

FIRST_SEEDS = 3
"""With two, hardly any gain is more than noise."""

_MOST_RESERVED = 60
_SHORT_RUN, _LONGEST_SHORT_RUN = 0.25, 0.4


@dataclass(frozen=True)
class Shares:
    reserved: float
    """Full runs that the search must leave for the confirmation."""
    places: int
    """How many candidates that has. They go to named schedules, a finalist, baselines, other finalists."""
    baselines: dict[str, Mapping[str, Any]]
    """Those that have a place, each with the values that make a run one of its kind."""


def shares_of(settings: Settings, *, is_confirmed: bool = False) -> Shares:
    """Once a study `is_confirmed`, more budget goes to more seeds first."""
    baselines, named, seeds = _baselines(settings), len(settings.schedules.named), settings.confirm.seeds
    wanted = named + (settings.confirm.finalists + len(baselines) + settings.technique.is_searched) * bool(
        settings.trials
    )
    if (budget := settings.budget) is None:
        return Shares(0, wanted, baselines)
    if not seeds:
        return Shares(0, 0, {})
    reserved = budget / 2 if is_confirmed else min(budget / 2, max(_MOST_RESERVED, wanted * seeds))
    places = min(wanted, int(reserved // min(seeds, FIRST_SEEDS)))
    if named and places <= named:
        # The comparison with the user's own schedule comes first, while one other can still be tried.
        places = min(wanted, named + 1)
        spare = budget - named - (2 if settings.trials else 0)
        reserved = places * max(0, min(seeds, FIRST_SEEDS, int(spare // places)))
    if places < min(2, wanted) or reserved < 2 * places:
        return Shares(0, 0, {})
    return Shares(reserved, places, dict(list(baselines.items())[: max(0, places - named - 1)]))


def shared_anew(shares: Shares, left: float) -> Shares:
    """Of what is `left` for a changed question. The candidates that stay have their seeds already."""
    return (
        replace(shares, reserved=min(max(left / 2, FIRST_SEEDS), _MOST_RESERVED)) if shares.places else shares
    )


def short_length(definition: StudyDefinition) -> int | None:
    """The steps or epochs of a short run, if the study has any. A technique's stages need more room."""
    settings = definition.settings
    if settings.budget is None or settings.technique.is_searched:
        return None
    # A loop is known to end on a report at multiples of this.
    unit, full = definition.task.short_length or 1, settings.training.length
    length = unit * max(1, math.floor(_SHORT_RUN * full / unit + 0.5))
    return length if length <= _LONGEST_SHORT_RUN * full else None


def _baselines(settings: Settings) -> dict[str, Mapping[str, Any]]:
    """The one that is hardest to beat comes first."""
    technique, plain = settings.technique, settings.technique.plain()
    families = [name for name in reversed(BASELINES) if name in settings.schedules.families]
    found = {technique.variant(plain): plain} if technique.is_searched else {}
    return found | {name: {"family": name} | plain for name in families}
