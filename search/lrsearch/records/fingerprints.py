"""What is stored of a task's behaviour, and how two such records are compared."""

from typing import TypedDict


class Measurement(TypedDict):
    values: list[float]
    within: float
    """How far each may be off for rounding or noise."""


type Fingerprint = dict[str, dict[str, str | Measurement]]
"""For each part of a task, its named measures: digests, which must be equal, or measurements."""


def differing_parts(stored: Fingerprint, loaded: Fingerprint) -> list[str]:
    """What only one side could measure is no evidence."""
    return [
        part
        for part, measures in stored.items()
        if any(_differ(measures[key], loaded[part][key]) for key in measures.keys() & loaded.get(part, {}))
    ]


def _differ(stored: str | Measurement, loaded: str | Measurement) -> bool:
    if isinstance(stored, str) or isinstance(loaded, str):
        return stored != loaded
    pairs = zip(stored["values"], loaded["values"], strict=True)
    return any(abs(first - second) > stored["within"] + loaded["within"] for first, second in pairs)
