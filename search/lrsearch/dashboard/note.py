"""The study's note in optuna-dashboard, as Markdown."""

import re
from collections.abc import Iterator

from lrsearch.dashboard.lines import answer, score_title
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.results.tables import candidate_rows, leaderboard_rows
from lrsearch.results.verdict import Sentence

# Markdown makes a link of these however they are escaped, except in a code span.
_ADDRESS = re.compile(r"((?:[\w.+:/-]*(?:://|www\.|@))+[\w.+:/-]*)", re.IGNORECASE)
_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")


def pruning_signal(summary: Summary) -> str:
    if summary.definition.settings.loop:
        return f"Each {summary.definition.task.metric} that the loop reported, at the update it had reached."
    return (
        f"A pruning signal: the {summary.definition.task.metric} of each epoch's averaged weights. "
        "It flatters a schedule whose rate is still high. "
        "A finished trial's value is that of its final weights. A pruned trial's is its last signal, so the "
        "two do not compare. Short runs and confirmation runs have their plain scores."
    )


def study_note(summary: Summary) -> str:
    return "\n\n".join(_blocks(summary)) + "\n"


def confirmation_note(summary: Summary) -> str:
    about = (
        f"These are the confirmation runs of the study {summary.study.name}. Each retrains one of its "
        "trials, the candidate, on a fresh seed. Nothing is searched here, so the best trial is only the "
        "luckiest."
    )
    return "\n\n".join([_text(about), *_confirmation(summary)]) + "\n"


def _confirmation(summary: Summary) -> Iterator[str]:
    if not (verdict := summary.verdict):
        return
    yield f"### Confirmation on {verdict.seeds_text}"
    for sentence in (*verdict.sentences, *map(Sentence, verdict.caveats)):
        yield _text(sentence.words)
        if sentence.command:
            yield f"    {sentence.command}"
    yield _table(candidate_rows(verdict, summary.definition.settings.training.scored_on, summary.score_text))


def _blocks(summary: Summary) -> Iterator[str]:
    chosen = answer(summary)
    if chosen:
        if summary.verdict and summary.decision and summary.decision.unclear:
            yield f"## {_text(summary.verdict.headline)}"
        else:
            yield f"## Best schedule: {_text(chosen.name or chosen.group)}"
        yield f"`{chosen.schedule.label()}` is trial {chosen.number}, {summary.reason}."
        yield _text(summary.tuned_for(chosen))
    elif summary.nothing_learnt:
        yield "## Nothing learnt"
        if not summary.verdict:
            yield _text(summary.nothing_learnt)
    elif not summary.on_test_data:
        yield "## No trial has finished"
    yield from _confirmation(summary)
    if summary.leaderboard:
        yield f"### Leaderboard: {_text(score_title(summary))}, one seed a trial"
        yield _table(leaderboard_rows(summary.leaderboard, summary.score_text, params=True))
    if chosen:
        yield "### Code to paste"
        yield f"```python\n{Best(summary).export()}```"
    yield "### Reading this dashboard"
    yield f"**Intermediate values.** {_text(pruning_signal(summary))}"
    yield (
        "The best schedules are drawn on the History page, and `lrsearch dashboard` shows more. "
        "Workers rewrite this note as trials end, so edits to it are lost."
    )


def _table(rows: list[list[str]]) -> str:
    # optuna-dashboard gives cells no padding.
    headings, *body = ("| " + " | &emsp;".join(map(_text, row)) + " |" for row in rows)
    return "\n".join([headings, "|:--" + "|--:" * (len(rows[0]) - 1) + "|", *body])


def _text(text: str) -> str:
    """`text` on one line, with nothing in it that Markdown would act on."""
    parts = _ADDRESS.split(" ".join(text.split()))
    return "".join(
        f"`{part}`" if odd % 2 else _PUNCTUATION.sub(r"\\\1", part) for odd, part in enumerate(parts)
    )
