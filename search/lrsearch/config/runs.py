"""What goes into one training run."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class RunSpec:
    """Everything that sets one run apart from the others in its study."""

    schedule: Schedule
    seed: int
    params: Mapping[str, Any]
    length: int | None = None
    """The steps or epochs into which the schedule is squeezed, if this is a short run."""

    def values(self) -> dict[str, Any]:
        """The schedule's settings and the parameters, under their names in Optuna."""
        schedule = self.schedule
        shape = {f"{schedule.family}.{name}": value for name, value in schedule.shape.items()}
        return {
            "family": schedule.family,
            "peak": schedule.peak,
            "warmup": schedule.warmup,
            **self.params,
            **shape,
        }


def confirmation_seed(study_seed: int, index: int) -> int:
    """Every candidate meets the same seeds, so that their scores can be paired."""
    return derive_seed(study_seed, "confirm", index)


def derive_seed(*labels: object) -> int:
    """A 32-bit seed that depends on all of `labels`, and on nothing about the process or the machine."""
    return int.from_bytes(hashlib.sha256(" ".join(map(str, labels)).encode()).digest()[:4])
