"""What a loop is asked to train, and the two ways in which lrsearch interrupts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from torch import Tensor

from lrsearch.config.runs import RunSpec
from lrsearch.errors import LrsearchError
from lrsearch.records.epochs import EpochResult


@dataclass(frozen=True)
class Order:
    """One call of the user's function. Every rank gets the same."""

    spec: RunSpec
    unit: Literal["step", "epoch"]
    length: int
    sign: int
    """Multiply a score by this, and larger is better."""
    folder: Path
    is_check: bool = False
    """Whether it runs only to show what the function does."""
    may_resume: bool = False
    """Whether the folder holds an earlier attempt's files."""
    earlier: Sequence[EpochResult] = ()
    """What that attempt reported."""
    usual_reports: int | None = None
    """How many reports such a run makes, if that is known. It places those of a loop with no scheduler."""


@dataclass(frozen=True)
class Traces:
    """What the run before has left, by which a run that is not a fresh one is known."""

    weights: Sequence[Tensor] = ()
    """A sample of each tensor that it changed, as it ended."""
    seed: int | None = None
    torch_seed: int | None = None


class RunEnded(BaseException):
    """Leaves a run that is pruned or has diverged. It is no `Exception`, which the loop might catch."""


class Mistake(LrsearchError):
    """The function does not train as its trial says. No retry would help."""


class MissingReport(Mistake):
    """The function's last update was not followed by a score."""
