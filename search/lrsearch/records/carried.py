"""What a study has taken over from another. It is a copy, so the other may be changed or deleted."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class CarriedRun:
    schedule: str
    params: dict[str, Any]
    outcome: str
    score: float | None
    """Larger is better, whatever that study's metric."""


@dataclass(frozen=True)
class Carried:
    name: str
    """Of that study, at the time."""
    updates: int
    """In one of its full runs."""
    runs: list[CarriedRun]
    """Its best comes first."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["name"], stored["updates"], [CarriedRun(**run) for run in stored["runs"]])
