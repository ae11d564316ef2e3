"""Figures with a mark for each trial: score against peak rate, and against trial number."""

from collections.abc import Sequence
from math import inf, log10
from typing import Any

from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.drawing import INK, Figure, axis, figure, rounded, thinned, usual_range
from lrsearch.dashboard.lines import score_name
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.results.summary import Summary

MOST_MARKS = 60
"""Of one outcome in one family. Beyond it an even sample is drawn, with the best trial in it."""

_SYMBOLS = dict.fromkeys(RUINED, "x-thin-open") | {Outcome.PRUNED: "circle-open", Outcome.FINISHED: "circle"}


def peak_figures(summary: Summary) -> dict[str, Figure]:
    """One figure for each searched family, best first, all on the same axes."""
    families = _by_family(summary)
    if not families:
        return {}
    peaks = [trial.spec.schedule.peak for trials in families.values() for trial in trials]
    scale = _Scale(summary)
    # Measuring the labels would have Plotly draw each of these many figures twice.
    fixed = {"automargin": False}
    layout = {
        "xaxis": _log_axis(peaks) | fixed,
        "yaxis": axis("", scale.span, nticks=5, visible=scale.has_scores) | fixed,
        "margin": {"l": 46, "r": 8, "t": 4, "b": 24},
    }
    figures = {}
    for family, trials in families.items():
        traces = []
        for outcome in _SYMBOLS:
            if drawn := _sample(trials, outcome):
                x = rounded(log10(trial.spec.schedule.peak) for trial in drawn)
                traces.append(_marks(drawn, scale) | {"x": x})
        figures[family] = figure(traces, **layout)
    return figures


def progress_figure(summary: Summary) -> Figure | None:
    """Finished trials in the order they started, under the best score so far."""
    ranking, scale = summary.agenda.ranking, _Scale(summary)
    if len(ranking) < 2:
        return None
    records = [ranking[0]]
    for trial in ranking:
        if trial.number < records[-1].number:
            records.append(trial)
    best_so_far = {
        "x": [summary.study.trials[-1].number, *(trial.number for trial in records)],
        "y": rounded(scale.place(trial) for trial in [records[0], *records]),
        "mode": "lines",
        "line": {"color": INK, "width": 1.5, "shape": "vh"},
        "hoverinfo": "skip",
    }
    traces = [best_so_far]
    for trials in _by_family(summary).values():
        if drawn := _sample(trials, Outcome.FINISHED):
            traces.append(_marks(drawn, scale) | {"x": [trial.number for trial in drawn]})
    return figure(traces, xaxis=axis("Trial"), yaxis=axis(score_name(summary), scale.span))


class _Scale:
    """The scores that an axis shows. A trial beyond them, or without one, sits at the bad end."""

    def __init__(self, summary: Summary) -> None:
        scores = [trial.curve("score")[-1] for trial in summary.agenda.ranking]
        self.has_scores = bool(scores)
        self.text = summary.score_text
        # The median trial and the median family set the scale: the worst can be as bad as chance.
        bests = [place.score for place in summary.leaderboard if place.score is not None]
        middles = [each[len(each) // 2] for each in (scores, bests) if each]
        reach = 5 * max((abs(middle - scores[0]) for middle in middles), default=0) or inf
        near = [score for score in scores if abs(score - scores[0]) <= reach]
        self.span = low, high = usual_range(near, keep=near) if scores else (0.0, 1.0)
        inset = 0.04 * (high - low)
        self._ends = low + inset, high - inset
        self._worst = self._ends[0 if summary.definition.task.sign > 0 else 1]

    def place(self, trial: Trial) -> float:
        if trial.outcome in RUINED:
            return self._worst
        return min(max(trial.curve("score")[-1], self._ends[0]), self._ends[1])

    def symbol(self, trial: Trial) -> str:
        symbol = _SYMBOLS[trial.outcome]
        if trial.outcome in RUINED or (score := trial.curve("score")[-1]) == self.place(trial):
            return symbol
        return symbol.replace("circle", "triangle-down" if score < self.place(trial) else "triangle-up")


def _by_family(summary: Summary) -> dict[str, list[Trial]]:
    families: dict[str, list[Trial]] = {}
    for trial in summary.agenda.results:
        if trial.name is None and not trial.spec.length:
            families.setdefault(trial.family, []).append(trial)
    return families


def _sample(trials: Sequence[Trial], outcome: Outcome) -> list[Trial]:
    return thinned([trial for trial in trials if trial.outcome is outcome], MOST_MARKS)


def _marks(trials: Sequence[Trial], scale: _Scale) -> dict[str, Any]:
    """A trace for trials of one family and one outcome, short of its x values."""
    family, outcome = trials[0].family, trials[0].outcome
    symbols = [scale.symbol(trial) for trial in trials]
    return {
        "uid": f"{family}-{outcome}",
        "y": rounded(map(scale.place, trials)),
        "text": [_hover(trial, scale) for trial in trials],
        "mode": "markers",
        "marker": {
            "color": family_colour(family),
            "symbol": symbols if len(set(symbols)) > 1 else symbols[0],
            "size": 7,
            "opacity": 0.85 if outcome is Outcome.FINISHED else 0.75,
            "line": {"width": 0 if outcome is Outcome.FINISHED else 1.3},
        },
        "cliponaxis": False,
        "hovertemplate": f"{family} %{{text}}<br>{outcome}<extra></extra>",
    }


def _hover(trial: Trial, scale: _Scale) -> str:
    score = "" if trial.outcome in RUINED else f": {scale.text(trial.curve('score')[-1])}"
    return f"#{trial.number}, peak {trial.spec.schedule.peak:.3g}{score}"


def _log_axis(peaks: Sequence[float]) -> dict[str, Any]:
    """An axis for logarithms of `peaks`. Plotly's own crowds a small figure with bare digits."""
    low, high = min(peaks) / 1.4, max(peaks) * 1.4
    leading = (1,) if high / low > 120 else (1, 3) if high / low > 16 else (1, 2, 5)
    ticks = [digit * 10.0**power for power in range(-12, 4) for digit in leading]
    shown = [tick for tick in ticks if low <= tick <= high]
    labels = [f"{tick:g}" for tick in shown]
    return axis("", (log10(low), log10(high)), tickvals=rounded(map(log10, shown)), ticktext=labels)
