"""Figures along the epochs: rates, loss and the task's metric."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lrsearch.dashboard.drawing import (
    Figure,
    axis,
    band,
    figure,
    literal,
    rounded,
    thinned,
    translucent,
    usual_range,
)
from lrsearch.dashboard.lines import Line, score_title
from lrsearch.records.trials import Outcome
from lrsearch.results.summary import Summary

MOST_POINTS = 160
PANEL_GAP = 0.05

Panel = tuple[list[dict[str, Any]], dict[str, Any]]
"""Traces, and the vertical axis that they share."""


def rates_figure(summary: Summary, lines: Sequence[Line], bands: Sequence[dict[str, Any]] = ()) -> Figure:
    traces, vertical = _rates_panel(summary, lines, filled=not bands)
    return _stacked(summary, [([*traces, *bands], vertical)])


def scores_figure(summary: Summary, lines: Sequence[Line]) -> Figure:
    return _stacked(summary, [_history_panel(lines, "score", score_title(summary))])


def training_figure(summary: Summary, lines: Sequence[Line], *, rates: bool = True) -> Figure:
    """Rates, loss and score, one above the other."""
    panels = [_rates_panel(summary, lines)] if rates else []
    if not summary.definition.settings.loop:
        panels.append(_history_panel(lines, "loss", "Training loss"))
    panels.append(_history_panel(lines, "score", score_title(summary)))
    return _stacked(summary, panels, heights=(*[3] * (len(panels) - 1), 4))


def _stacked(summary: Summary, panels: list[Panel], heights: Sequence[int] = (1,)) -> Figure:
    traces, axes, top = [], {}, 1.0
    unit = (1 - PANEL_GAP * (len(panels) - 1)) / sum(heights)
    suffixes = ["", *map(str, range(2, len(panels) + 1))]
    for suffix, height, (drawn, vertical) in zip(suffixes, heights, panels, strict=True):
        axes[f"yaxis{suffix}"] = vertical | {"domain": [max(0.0, top - height * unit), top]}
        top -= height * unit + PANEL_GAP
        # One legend entry for each line, which hides it in all panels.
        in_legend = {"showlegend": False} if suffix else {}
        traces += [trace | in_legend | {"yaxis": f"y{suffix}"} for trace in drawn]
    training = summary.definition.settings.training
    ticks = {"dtick": 1} if training.length <= 8 else {}
    along = axis(training.unit.capitalize(), (0, training.length * 1.005), anchor=f"y{suffixes[-1]}", **ticks)
    return figure(traces, xaxis=along, showlegend=True, **axes)


def _rates_panel(summary: Summary, lines: Sequence[Line], *, filled: bool = True) -> Panel:
    length, traces = summary.definition.settings.training.length, []
    for line in lines:
        updates = line.trial.updates
        rates = line.trial.schedule.rates(updates)
        changes = np.flatnonzero(np.diff(rates, prepend=np.nan))
        if stairs := len(changes) <= MOST_POINTS // 2:
            steps = np.append(changes, updates)
        else:
            steps = np.union1d(np.linspace(0, updates - 1, MOST_POINTS).astype(int), rates.argmax())
        trace = _trace(line, "rates", "rate %{y:.3~g}")
        trace |= {"x": rounded(steps * length / updates), "y": rounded(rates[np.minimum(steps, updates - 1)])}
        trace["line"]["shape"] = "hv" if stairs else "linear"
        if line.leads and filled:
            trace |= {"fill": "tozeroy", "fillcolor": translucent(line.colour, 0.1)}
        traces.append(trace)
    return traces, axis("Learning rate", rangemode="tozero")


def _history_panel(lines: Sequence[Line], field: str, title: str) -> Panel:
    """The mean of each line's runs and, if there are several, a band of one standard deviation."""
    bands, means = [], []
    sound: list[float] = []
    ends: list[float] = []
    for line in lines:
        if not line.runs or not line.runs[0].epochs:
            continue
        x = thinned(max(line.runs, key=lambda run: run.epochs).positions, MOST_POINTS)
        # A run that a stopping rule has ended keeps its last value.
        values = np.array([np.interp(x, run.positions, run.curve(field)) for run in line.runs])
        mean = values.mean(axis=0)
        trace = _trace(line, field, "%{y}") | {"x": x, "y": rounded(mean, 5)}
        means.append(trace | ({"mode": "lines+markers"} if len(x) == 1 else {}))
        spread = values.std(axis=0, ddof=1) if len(values) > 1 else np.zeros_like(mean)
        if len(values) > 1:
            number = line.trial.number
            shaded = band(x, rounded(mean - spread), rounded(mean + spread), line.colour)
            bands.append(shaded | {"uid": f"{field}-band-{number}", "legendgroup": str(number)})
        if line.trial.outcome is not Outcome.DIVERGED:
            sound += mean.tolist()
        if line.leads or len(values) > 1:
            ends += [float(mean[-1] - spread[-1]), float(mean[-1] + spread[-1])]
    span = usual_range(sound, keep=ends) if sound else None
    # As many digits as it takes to see a thousandth of the axis.
    close = math.log10(max(map(abs, span)) / (span[1] - span[0])) if span else 0
    return bands + means, axis(title, span, hoverformat=f".{min(15, max(4, 3 + math.ceil(close)))}~g")


def _trace(line: Line, panel: str, hover: str) -> dict[str, Any]:
    where = "step %{x:d}" if line.trial.study.settings.training.steps else "epoch %{x:.3~r}"
    return {
        # The id lets Plotly keep a line hidden when an update changes the order.
        "uid": f"{panel}-{line.trial.number}",
        "name": literal(line.label),
        "legendgroup": str(line.trial.number),
        "mode": "lines",
        "line": {"color": line.colour, "dash": line.dash, "width": 3 if line.leads else 1.7},
        "hovertemplate": f"%{{fullData.name}}<br>{where}: {hover}<extra></extra>",
    }
