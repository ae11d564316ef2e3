"""The `[multiscale]` table."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator

from lrsearch.config.ladder import BOOST_PARAMETERS, COARSE, FACTOR, GRIDS, RECOGNISED, Ladder, grids_text
from lrsearch.config.section import Real, Section
from lrsearch.config.spaces import WRITER, point_in, read_space, reader
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Choice, Range

MOST_GRIDS = 6


def _read_ladder(written: Any) -> tuple[int, ...]:
    text = grids_text(written) if isinstance(written, list | tuple) else str(written).replace(" ", "")
    if re.fullmatch(r"[1-9][0-9]{0,5}(-[1-9][0-9]{0,5})*", text):
        grids = tuple(map(int, text.split("-")))
        if len(grids) <= MOST_GRIDS and all(low < high for low, high in pairwise(grids)):
            return grids
    raise LrsearchError(f'A ladder is up to {MOST_GRIDS} rising grids, such as "8-16-32"; got {written!r}.')


def _read_ladders(written: Any) -> tuple[tuple[int, ...], ...]:
    """The longest first, and direct training last."""
    several = isinstance(written, list | tuple) and not any(isinstance(item, int) for item in written)
    ladders = set(map(_read_ladder, written if several else [written]))
    ends = {ladder[-1:] for ladder in ladders}
    if len(ends) > 1:
        raise LrsearchError(f"Every ladder must end on the same grid; got {written!r}.")
    return tuple(sorted(ladders | ends, key=lambda ladder: (-len(ladder), ladder)))


def _read_recognised(written: Any) -> Any:
    return None if written is None else read_space(written, partial(RECOGNISED.check, "recognised"))


class MultiscaleSettings(Section):
    grids: Annotated[
        tuple[tuple[int, ...], ...],
        PlainValidator(_read_ladders),
        PlainSerializer(lambda ladders: list(map(grids_text, ladders))),
    ] = ()
    """The ladders to search. None turns multiscale training off."""
    coarse: Annotated[float | Range, reader(partial(COARSE.check, "coarse")), WRITER] = Range(0.2, 0.8)
    recognised: Annotated[float | Range | None, PlainValidator(_read_recognised), WRITER] = None
    factor: Annotated[float | Range, reader(partial(FACTOR.check, "factor")), WRITER] = Range(0.25, 1.0, True)
    stop: Real | None = Field(default=None, gt=0, le=1)

    def spaces(self) -> dict[str, Any]:
        """The fixed value, `Range` or `Choice` of each setting of a ladder."""
        if not self.grids:
            return {}
        ladders = tuple(map(grids_text, self.grids))
        boosting = {name: getattr(self, name.partition(".")[2]) for name in BOOST_PARAMETERS}
        return {GRIDS: Choice(ladders) if len(ladders) > 1 else ladders[0]} | boosting

    def ladder(self, values: Mapping[str, Any]) -> Ladder | None:
        """The ladder with these values for `spaces`. Without them, the longest, in mid-range."""
        if not self.grids:
            return None
        grids = _read_ladder(values.get(GRIDS, self.grids[0]))
        if len(grids) == 1:
            return Ladder(grids, stop=self.stop)
        coarse, recognised, factor = (
            values.get(name, point_in(self.spaces()[name])) for name in BOOST_PARAMETERS
        )
        return Ladder(grids, coarse, recognised, factor, self.stop)
