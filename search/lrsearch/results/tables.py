"""The leaderboard and the confirmation as rows of text, headings first, for the terminal and the note."""

from collections.abc import Iterable

from lrsearch.results.leaderboard import Place
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.verdict import Verdict


def leaderboard_rows(places: Iterable[Place], score_text: ScoreFormat) -> list[list[str]]:
    rows = [["Family", "Best", "Trial", "Finished", "Pruned", "Diverged", "Dead"]]
    for place in places:
        number = "–" if place.number is None else str(place.number)
        counts = map(str, (place.finished, place.pruned, place.diverged, place.dead))
        rows.append([place.name, score_text(place.accuracy), number, *counts])
    return rows


def candidate_rows(verdict: Verdict, scored_on: str, score_text: ScoreFormat) -> list[list[str]]:
    rows = [["Candidate", "Trial", scored_on.capitalize(), "SD", "Test"]]
    for candidate in verdict.candidates:
        scores = map(score_text, (candidate.accuracy, candidate.spread, candidate.test_accuracy))
        rows.append([candidate.name, str(candidate.number), *scores])
    # On the test data, the last column would repeat the score.
    return [row[:-1] for row in rows] if scored_on == "test" else rows
