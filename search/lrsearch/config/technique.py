"""The hooks through which a way of training joins the search."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lrsearch.config.params import Param
from lrsearch.config.section import Section

if TYPE_CHECKING:
    from lrsearch.training.task import Task

type Values = Mapping[str, Any]
"""A run's parameters."""
type Curves = Mapping[str, Sequence[float]]
"""Each figure of a run, by epoch."""


class Technique(Section):
    """A table of the study file that is searched beside the schedule, and measured against plain training.

    As it stands, it is plain training.
    """

    def params(self) -> list[Param]:
        """What it lets a run vary. Each name has a dot."""
        return []

    def applying(self, values: Values) -> dict[str, Any]:
        """`values` without those of its parameters that mean nothing, given the others."""
        return dict(values)

    def plain(self) -> dict[str, Any]:
        """The values that turn it off for a run."""
        return {}

    def variant(self, values: Values) -> str:
        """A word for whether a run uses it, which goes before the family's name."""
        return ""

    def outline(self, values: Values) -> dict[str, Any]:
        """What a table should show of how a run uses it."""
        return {}

    def check_task(self, task: Task) -> None:
        """Refuse a task that cannot be trained so."""

    def unjudged(self, values: Values, curves: Curves) -> int:
        """How many of a run's first epochs pruning must ignore."""
        return 0

    def replaying(self, values: Values, curves: Curves, epochs: int, *, finished: bool) -> dict[str, Any]:
        """Values with which any run does what this one did, whatever its own figures."""
        return dict(values)

    def conditions(self, values: Values, curves: Curves, steps_per_epoch: int) -> dict[str, Any]:
        """What an export must add for its rates to be used as they were tuned."""
        return {}

    def describe(self, values: Values, curves: Curves) -> str | None:
        """The same as a sentence."""
        return None

    @property
    def is_searched(self) -> bool:
        return any(param.is_searched for param in self.params() if param.name in self.plain())

    def is_used(self, values: Values) -> bool:
        return any(values.get(name) != plain for name, plain in self.plain().items())
