"""Figures with a mark for each trial: score against peak rate, and against the training spent."""

from collections.abc import Sequence
from itertools import accumulate
from math import log10

from lrsearch.dashboard.drawing import (
    INK,
    Figure,
    axis,
    figure,
    log_axis,
    rounded,
    small_layout,
    thinned,
    upright,
)
from lrsearch.dashboard.lines import score_title
from lrsearch.dashboard.marks import SYMBOLS, ScoreScale, marks
from lrsearch.records.trials import Outcome, Trial
from lrsearch.results.summary import Summary

MOST_MARKS = 60
"""Of one outcome in one family. Beyond it an even sample is drawn, with the best trial in it."""


def peak_figures(summary: Summary) -> dict[str, Figure]:
    """One figure for each searched family, best first, all on the same axes."""
    families: dict[str, list[Trial]] = {}
    for trial in summary.agenda.results:
        if trial.name is None and not trial.spec.length:
            families.setdefault(trial.family, []).append(trial)
    if not families:
        return {}
    peaks = [trial.spec.schedule.peak for trials in families.values() for trial in trials]
    scale = ScoreScale(summary)
    layout = small_layout(
        log_axis(min(peaks) / 1.4, max(peaks) * 1.4), axis("", scale.span, visible=scale.has_scores)
    )
    return {
        family: figure(
            [
                marks(drawn, scale) | {"x": rounded(log10(trial.spec.schedule.peak) for trial in drawn)}
                for drawn in _samples(trials, MOST_MARKS)
            ],
            **layout,
        )
        for family, trials in families.items()
    }


def progress_figure(summary: Summary) -> Figure | None:
    """Each trial where the training so far had come to, under the best score so far."""
    agenda, scale = summary.agenda, ScoreScale(summary)
    if len(agenda.ranking) < 2:
        return None
    results = sorted(agenda.search.results.values(), key=lambda trial: trial.number)
    totals = accumulate((trial.cost for trial in results), initial=agenda.decisions.checks)
    spent = dict(zip(results, list(totals)[1:], strict=True))
    records, searched = [agenda.ranking[0]], spent[results[-1]]
    for trial in agenda.ranking:
        if trial.number < records[-1].number:
            records.append(trial)
    best_so_far = {
        "x": rounded([searched, *map(spent.__getitem__, records)]),
        "y": rounded(scale.place(trial) for trial in [records[0], *records]),
        "mode": "lines",
        "line": {"color": INK, "width": 1.5, "shape": "vh"},
        "hoverinfo": "skip",
    }
    samples = _samples(agenda.results, 5 * MOST_MARKS)
    traces = [marks(drawn, scale) | {"x": rounded(map(spent.__getitem__, drawn))} for drawn in samples]
    budget, confirmed = summary.definition.settings.budget, searched + agenda.reruns.spent
    label = {"text": "confirmation", "textangle": -90, "font": {"color": INK}}
    shapes = [upright(searched, confirmed) | {"label": label}] * (confirmed > searched)
    title = "Training spent, in full runs" + (f", of a budget of {budget:g}" if budget else "")
    horizontal = axis(title, (0, 1.02 * max(confirmed, budget or 0)))
    return figure(
        [best_so_far, *traces], xaxis=horizontal, yaxis=axis(score_title(summary), scale.span), shapes=shapes
    )


def _samples(trials: Sequence[Trial], most: int) -> list[list[Trial]]:
    """One for each outcome that there is."""
    by_outcome: dict[Outcome, list[Trial]] = {outcome: [] for outcome in SYMBOLS}
    for trial in trials:
        by_outcome[trial.outcome].append(trial)
    return [thinned(alike, most) for alike in by_outcome.values() if alike]
