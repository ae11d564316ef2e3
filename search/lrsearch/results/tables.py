"""The leaderboard and the confirmation as rows of text, headings first, for the terminal and the note."""

from collections.abc import Mapping, Sequence
from typing import Any

from lrsearch.results.leaderboard import Place
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.verdict import Verdict


def params_text(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value_text(value)}" for name, value in params.items())


def value_text(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _with_params(rows: list[list[str]], params: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """A last column, if the study has any to show."""
    cells = ["Parameters", *(params_text(each) or "–" for each in params)]
    return [[*row, cell] for row, cell in zip(rows, cells, strict=True)] if any(params) else rows


def leaderboard_rows(
    places: Sequence[Place], score_text: ScoreFormat, *, params: bool = False
) -> list[list[str]]:
    rows = [["Family", "Best", "Trial", "Finished", "Pruned", "Diverged", "Dead"]]
    for place in places:
        number = "–" if place.number is None else str(place.number)
        counts = map(str, (place.finished, place.pruned, place.diverged, place.dead))
        rows.append([place.name, score_text(place.score), number, *counts])
    return _with_params(rows, [place.params for place in places]) if params else rows


def candidate_rows(verdict: Verdict, scored_on: str, score_text: ScoreFormat) -> list[list[str]]:
    rows = [["Candidate", "Trial", "Seeds", scored_on.capitalize(), "SD", "Test"]]
    for candidate in verdict.candidates:
        scores = map(score_text, (candidate.score, candidate.spread, candidate.test_score))
        rows.append([candidate.name, str(candidate.number), str(candidate.seeds), *scores])
    if not any(candidate.is_dropped for candidate in verdict.candidates):
        rows = [row[:2] + row[3:] for row in rows]
    # On the test data, the last column would repeat the score.
    rows = [row[:-1] for row in rows] if scored_on == "test" or not verdict.has_test_scores else rows
    return _with_params(rows, [candidate.params for candidate in verdict.candidates])
