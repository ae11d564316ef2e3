"""How much each choice in the answer matters. This is the model's estimate, and no part of the verdict."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from lrsearch.config.params import Param
from lrsearch.records.ledger import Ledger
from lrsearch.records.trials import Trial
from lrsearch.results.tables import value_text
from lrsearch.strategy.margin import Margin
lazy from lrsearch.strategy.evidence import EvidenceReader, sample_of
lazy from lrsearch.strategy.model.inputs import Inputs
lazy from lrsearch.strategy.model.scores import ScoreModel
lazy from lrsearch.strategy.model.slices import slices

if TYPE_CHECKING:  # A dataclass would resolve it at once if it were lazy.
    from lrsearch.strategy.model.slices import Slice

FEWEST_FINISHED = 3
SURE = 0.9
"""The model's chance that a statement holds, below which it is not made."""


@dataclass(frozen=True)
class Effect:
    slice: Slice
    margin: float

    @property
    def name(self) -> str:
        return self.slice.name.replace("_", " ")

    @cached_property
    def as_good(self) -> list[int]:
        """The places of the values that lose no more than the margin. In a range they are unbroken."""
        own = self.slice.own
        is_good = [chance >= SURE or place == own for place, chance in enumerate(self.slice.chances)]
        places = [place for place, good in enumerate(is_good) if good]
        if self.slice.is_list:
            return places
        return [place for place in places if all(is_good[min(place, own) : max(place, own)])]

    @cached_property
    def worst(self) -> tuple[Any, float] | None:
        """The value that loses most, and how much, among those that very likely lose the margin."""
        scores = self.slice.scores
        losing = [place for place, chance in enumerate(self.slice.chances) if chance <= 1 - SURE]
        place = min(losing, key=scores.__getitem__, default=None)
        return None if place is None else (self.slice.values[place], scores[self.slice.own] - scores[place])

    @property
    def ends(self) -> tuple[float, float] | None:
        """Of the range that is as good, rounded inwards. None if nothing is left of it."""
        low, high = (self.slice.values[self.as_good[end]] for end in (0, -1))
        if isinstance(low, float):
            own = float(value_text(self.slice.values[self.slice.own]))
            low, high = min(own, _two_digits(low, math.ceil)), max(own, _two_digits(high, math.floor))
        return (low, high) if low < high else None

    def __str__(self) -> str:
        good, unit = [self.slice.values[place] for place in self.as_good], self._unit
        words = f"No other {self.name} is known to be as good."
        if self.slice.is_list and len(good) > 1:
            words = f"For {self.name}, {' and '.join(map(value_text, good))} are as good."
        elif not self.slice.is_list and (ends := self.ends):
            words = f"Any {self.name} from {value_text(ends[0])} to {value_text(ends[1])}{unit} is as good."
        if self.worst:
            value, loss = self.worst
            words += f" With {value_text(value)}, expect to lose roughly {float(f'{loss:.1g}'):g}."
        return words

    def to_dict(self) -> dict[str, Any]:
        good = [self.slice.values[place] for place in self.as_good] if self.slice.is_list else self.ends
        return {"name": self.slice.name, "as_good": good and list(good), "text": str(self)}

    @property
    def _unit(self) -> str:
        return {"warmup": " of the run", "final rate": " of the peak"}.get(self.slice.name, "")


def effects_of(search: Ledger, answer: Trial, margin: Margin) -> list[Effect]:
    if len(search.ranking) < FEWEST_FINISHED or not answer.study.settings.trials:
        return []
    return _effects(tuple(sample_of(search)), answer, margin)


# A live page asks every few seconds, and results come more seldom.
@lru_cache(maxsize=8)
def _effects(results: tuple[Trial, ...], answer: Trial, margin: Margin) -> list[Effect]:
    definition, reader = answer.study, EvidenceReader(answer.study)
    model = ScoreModel(Inputs(definition.spanned_params()), reader.of_results(results))
    settings, [run] = definition.settings, reader.of_results([answer])
    peak, warmup = Param("peak", definition.peak), Param("warmup", settings.schedules.warmup)
    params = [param for param in settings.run_params() if param.is_shared]
    size = margin.given(model.seed_spread)
    return [Effect(each, size) for each in slices(model, run, size, peak, warmup, params)]


def _two_digits(value: float, to_whole: Callable[[float], int]) -> float:
    if not value:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(abs(value))) - 1)
    return float(f"{to_whole(round(value / step, 6)) * step:.2g}")
