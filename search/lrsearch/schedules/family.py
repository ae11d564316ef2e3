"""The register of schedule families."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.schedules.parameters import Parameter, canonical
from lrsearch.schedules.timeline import Array


class Controller(Protocol):
    """Feedback between epochs. It is deterministic: the same scores rebuild the same state."""

    stops: bool
    """Whether the run should end here, as finished."""

    def observe(self, score: float, figures: Mapping[str, float]) -> float:
        """Take an epoch's score, larger being better, and return the multiplier of the next epoch's rates."""


@dataclass(frozen=True)
class Family:
    """A curve over the progress of a run, and the parameters that shape it."""

    name: str
    curve: Callable[..., Array]
    parameters: dict[str, Parameter]
    feedback: Callable[..., Controller] | None = None


FAMILIES: dict[str, Family] = {}


def family[Curve: Callable[..., Array]](
    feedback: Callable[..., Controller] | None = None, /, **parameters: Parameter
) -> Callable[[Curve], Curve]:
    """Register a function as the family of its name. `feedback` makes a controller from the parameters."""

    def register(curve: Curve) -> Curve:
        FAMILIES[curve.__name__] = Family(curve.__name__, curve, parameters, feedback)
        return curve

    return register


def find_family(name: str) -> Family:
    """The family of that name, in any letter case and with - or _."""
    if not isinstance(name, str):
        raise LrsearchError(f"A schedule family must be a name such as 'cosine', got {name!r}.")
    if canonical(name) not in FAMILIES:
        raise LrsearchError(unknown_name("schedule family", canonical(name), FAMILIES))
    return FAMILIES[canonical(name)]
