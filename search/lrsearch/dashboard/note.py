"""The study's note in optuna-dashboard, as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lrsearch.dashboard.lines import answer, on_test_data, score_name
from lrsearch.results.best import Best
from lrsearch.results.scores import score_text
from lrsearch.results.summary import Summary
from lrsearch.results.verdict import Verdict

# Markdown makes a link of these however they are escaped, except in a code span.
_ADDRESS = re.compile(r"((?:[\w.+:/-]*(?:://|www\.|@))+[\w.+:/-]*)", re.IGNORECASE)
_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")


def pruning_signal(summary: Summary) -> str:
    return (
        f"A pruning signal: the {summary.header.task.metric} of each epoch's averaged weights. "
        "It flatters a schedule whose rate is still high. "
        "A finished trial's value is that of its final weights."
    )


def study_note(summary: Summary) -> str:
    return "\n\n".join(_blocks(summary)) + "\n"


def _blocks(summary: Summary) -> Iterator[str]:
    chosen = answer(summary)
    if chosen:
        why = "as the verdict recommends" if summary.recommended else "the top single trial, unconfirmed"
        yield f"## Best schedule: {_text(chosen.name or chosen.entrant)}"
        yield f"`{chosen.schedule.label()}` is trial {chosen.number}, {why}."
    elif not on_test_data(summary):
        yield "## No trial has finished"
    if summary.verdict:
        yield from _verdict(summary.verdict, score_name(summary))
    if summary.leaderboard:
        yield "### Leaderboard, one seed a trial"
        yield _table(
            ("Family", score_name(summary), "Trial", "Finished", "Pruned", "Diverged"),
            [
                (
                    place.name,
                    score_text(place.accuracy),
                    place.number,
                    place.finished,
                    place.pruned,
                    place.diverged,
                )
                for place in summary.leaderboard
            ],
        )
    if chosen:
        yield "### Code to paste"
        yield f"```python\n{Best(summary).export()}```"
    yield "### Reading this dashboard"
    yield f"**Intermediate values.** {_text(pruning_signal(summary))}"
    yield (
        "The best schedules are drawn on the History page, and `lrsearch dashboard` shows more. "
        "Workers rewrite this note as trials end, so edits to it are lost."
    )


def _verdict(verdict: Verdict, score: str) -> Iterator[str]:
    yield f"### Confirmation on {verdict.seeds} fresh seeds"
    yield from map(_text, verdict.sentences + verdict.caveats)
    yield _table(
        ("Candidate", score, "SD", "Test", "Trial"),
        [
            (c.name, score_text(c.accuracy), score_text(c.spread), score_text(c.test_accuracy), c.number)
            for c in verdict.candidates
        ],
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        # optuna-dashboard gives cells no padding.
        return "| " + " | &emsp;".join("–" if cell is None else _text(str(cell)) for cell in cells) + " |"

    return "\n".join([line(headings), "|:--" + "|--:" * (len(headings) - 1) + "|", *map(line, rows)])


def _text(text: str) -> str:
    """`text` on one line, with nothing in it that Markdown would act on."""
    parts = _ADDRESS.split(" ".join(text.split()))
    return "".join(
        f"`{part}`" if odd % 2 else _PUNCTUATION.sub(r"\\\1", part) for odd, part in enumerate(parts)
    )
