"""A study as those see it who only judge it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from lrsearch.records.definition import StudyDefinition
from lrsearch.records.ledger import Ledger

RISK = 0.05
"""Of any false claim in one confirmation, over all its comparisons and looks."""


@dataclass(frozen=True)
class Confirmation:
    """Which trials are retrained, on how many seeds, and how many results they were chosen from.

    It goes in *looks*: some seeds are run, and their scores say whether more are needed, and for whom.
    """

    candidates: list[int]
    seeds: int
    """Of those that are not dropped. With 0, the first candidate is the answer, unconfirmed."""
    search_results: int
    risks: dict[str, float] = field(default_factory=dict)
    """Each look's part of `RISK`, by its seeds. Format 1 has none, and spent it all at once."""
    dropped: dict[str, int] = field(default_factory=dict)
    """The seeds of each candidate that the last look did not need, by its number."""
    final_for: dict[str, Any] | None = None
    """The settings under which no further look is due."""
    revision: int = 0
    """Of the question for which the candidates were chosen."""

    def seeds_of(self, candidate: int) -> int:
        return self.dropped.get(str(candidate), self.seeds)

    def risk_at(self, seeds: int) -> float:
        return self.risks.get(str(seeds), RISK)

    def next_risk(self, *, is_last: bool = True) -> float:
        """Even the last look that is planned leaves some, since the user may ask for another."""
        left = RISK - sum(self.risks.values()) if self.risks or not self.seeds else RISK / 5
        return left * (0.8 if is_last else 0.3)

    def job(self, candidate: int, seed: int) -> str:
        return f"confirm/{candidate}/{seed}"

    def jobs(self) -> dict[str, tuple[int, int]]:
        """Each job's candidate and seed, with every candidate's first seed before anyone's second."""
        pairs = ((candidate, seed) for seed in range(self.seeds) for candidate in self.candidates)
        return {self.job(*pair): pair for pair in pairs if pair[1] < self.seeds_of(pair[0])}


@dataclass(frozen=True)
class Decisions:
    """What workers have decided or done that no trial shows. Each is an attribute of the study."""

    plan: Confirmation | None = None
    """The look that is being run, or was run last."""
    confirmed: Confirmation | None = None
    """The last look that ran to its end."""
    settled: float | None = None
    """The budget under which the search ended early."""
    checks: float = 0.0
    """The training, in full runs, that a loop's first runs have taken."""


class StudyState(Protocol):
    definition: StudyDefinition
    decisions: Decisions

    @property
    def ledgers(self) -> tuple[Ledger, Ledger]:
        """Of the search and of the confirmation."""
