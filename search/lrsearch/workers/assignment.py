"""What a worker process and its supervisor tell each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

PATIENCE = 10
"""A run has hung once it is silent for this many times its longest pause, and more seconds than this too."""


def patience(longest_pause: float, grace: float, hangs: int) -> float:
    """More after each of a job's `hangs`, in case it was only slow."""
    return max(PATIENCE * max(1.0, longest_pause), grace) * (1 + 2 * hangs)


class Activity(NamedTuple):
    """The epoch that a worker is about to train."""

    worker: int
    jobs: list[str]
    """Empty while it waits for work."""
    patience: float
    """The seconds after which it counts as hung."""


@dataclass(frozen=True)
class Assignment:
    """Sent as JSON on standard input, where, unlike in a command line, a password stays private."""

    storage: str = field(repr=False)
    name: str
    settings: dict[str, Any] | None = None
    """Create the study with these, or check it against them. None joins it as it is stored."""
    insisted: Sequence[str] = ()
    """The keys of `settings` that the command itself gave. Only these may lower a stored total."""
    task: str | None = None
    """The task that the operator named. Without one, only an installed task is loaded."""
    device: str = "auto"
    workers: int | None = None
    """How many workers this machine runs. None is one for each device."""
    leads: bool = True
    """The first worker checks the task and deals out the devices. The others start once it is ready."""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    """The task's options with their secrets, which the stored settings lack."""
    deaths: Sequence[tuple[int, list[str], bool, str]] = ()
    """Of the workers that this one replaces: the fields of a `Death`, whose module is slow to import."""
    fresh: bool = False
    """Set aside a stored study of this name."""
    filed: dict[str, str] | None = None
    """A digest of each key of the study file, if `settings` come from one."""
    start_from: str | None = None
    """The study whose trials are to guide a new one."""
