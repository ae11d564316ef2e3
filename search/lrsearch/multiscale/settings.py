"""The `[multiscale]` table."""

import re
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator

from lrsearch.config.params import Param
from lrsearch.config.section import Real
from lrsearch.config.spaces import WRITER, read_space, reader
from lrsearch.config.technique import Curves, Technique, Values
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.ladder import GRIDS, PREFIX, Ladder, boost_epochs, grids_text
from lrsearch.schedules import Choice, Parameter, Range

if TYPE_CHECKING:
    from lrsearch.training.task import Task

MOST_GRIDS = 6
COARSE = Parameter("The share of the run on coarse grids, at most", 0.5, 0, 1)
RECOGNISED = Parameter("The share of training examples that sets off a boost", 1.0, 0, 1)
FACTOR = Parameter("What a boost multiplies the rate by", 0.5, 0.01, 100)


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


class MultiscaleSettings(Technique):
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

    def check_length(self, epochs: int) -> None:
        if not self.grids and self != MultiscaleSettings():
            raise LrsearchError(
                '[multiscale] has settings but no grids: add some, such as grids = "8-16-32".'
            )
        if self.grids and epochs < len(self.grids[0]):
            raise LrsearchError(
                f"training.epochs must be at least {len(self.grids[0])}, one for each grid; got {epochs}."
            )

    def params(self) -> list[Param]:
        if not self.grids:
            return []
        ladders = tuple(map(grids_text, self.grids))
        rules = {"coarse": COARSE, "recognised": RECOGNISED, "factor": FACTOR, "stop": RECOGNISED}
        return [
            Param(GRIDS, Choice(ladders) if len(ladders) > 1 else ladders[0]),
            *(
                Param(PREFIX + name, getattr(self, name), (rule.low, rule.high))
                for name, rule in rules.items()
            ),
        ]

    def applying(self, values: Values) -> dict[str, Any]:
        return _with_ladder(values, _ladder(values))

    def plain(self) -> dict[str, Any]:
        return {GRIDS: grids_text(self.grids[-1])}

    def variant(self, values: Values) -> str:
        return "multiscale" if self.is_used(values) else "direct"

    def outline(self, values: Values) -> dict[str, Any]:
        return {"grids": values[GRIDS]}

    def check_task(self, task: Task) -> None:
        if task.multiscale is None:
            raise LrsearchError(
                'multiscale.grids needs a task with grids, such as "multiscale-mlp" or a Task with '
                "multiscale=lrsearch.Multiscale(...); this one has none."
            )
        own = task.multiscale.grids
        for grids in self.grids:
            if not set(grids) <= set(own) or grids[-1] != own[-1]:
                raise LrsearchError(
                    f"A ladder must use the task's grids, {grids_text(own)}, and end on the last; "
                    f"got {grids_text(grids)}."
                )

    def unjudged(self, values: Values, curves: Curves) -> int:
        """The coarse epochs, and one to settle."""
        finest = self.grids[-1][-1]
        return sum(grid != finest for grid in curves.get("grid", ())) + 1 if self.is_used(values) else 0

    def replaying(self, values: Values, curves: Curves, epochs: int, *, finished: bool) -> dict[str, Any]:
        ladder, trained = _ladder(values), curves.get("grid", ())
        boosts = boost_epochs(trained)
        if len(boosts) < len(ladder.grids) - 1:
            return dict(values)
        end = [len(trained)] if finished and len(trained) < epochs else []
        at = [epoch / epochs for epoch in boosts + end]
        return _with_ladder(
            values, replace(ladder, recognised=None, stop=None if finished else ladder.stop, at=at)
        )

    def conditions(self, values: Values, curves: Curves, steps_per_epoch: int) -> dict[str, Any]:
        """The schedule's rates already hold what each boost did to them."""
        trained = curves.get("grid", ())
        return {
            "grids": list(_ladder(values).grids),
            "boost_steps": [epoch * steps_per_epoch for epoch in boost_epochs(trained)],
            "trained_steps": len(trained) * steps_per_epoch,
        }

    def describe(self, values: Values, curves: Curves) -> str:
        trained = curves.get("grid", ())
        stages = zip(_ladder(values).grids, [*boost_epochs(trained), len(trained)], strict=False)
        return f"Trained on grid {', then '.join(f'{grid} until epoch {end}' for grid, end in stages)}."


def _ladder(values: Values) -> Ladder:
    ladder = Ladder.of(values)
    assert ladder is not None
    return ladder


def _with_ladder(values: Values, ladder: Ladder) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not name.startswith(PREFIX)} | ladder.params()
