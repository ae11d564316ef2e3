"""A study as those see it who only judge it."""

from dataclasses import dataclass
from typing import Protocol

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.trials import Trial


@dataclass(frozen=True)
class Confirmation:
    """Which trials are retrained, on how many seeds, and how many results they were chosen from."""

    candidates: list[int]
    seeds: int
    search_results: int

    def job(self, candidate: int, seed: int) -> str:
        return f"confirm/{candidate}/{seed}"

    def jobs(self) -> dict[str, tuple[int, int]]:
        """Each job's candidate and seed, with every candidate's first seed before anyone's second."""
        pairs = ((candidate, seed) for seed in range(self.seeds) for candidate in self.candidates)
        return {self.job(*pair): pair for pair in pairs}


class StudyState(Protocol):
    definition: StudyDefinition
    confirmed: Confirmation | None
    """The last confirmation that ran to its end."""

    @property
    def trials(self) -> list[Trial]: ...

    @property
    def confirmation_trials(self) -> list[Trial]: ...
