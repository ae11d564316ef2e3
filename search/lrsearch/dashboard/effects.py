"""Figures of how much each choice matters: the model's slices, with the trials drawn on them."""

from collections.abc import Callable
from math import log10
from typing import Any

import numpy as np

from lrsearch.config.spaces import is_number
from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.curves import MOST_POINTS
from lrsearch.dashboard.drawing import (
    INK,
    Figure,
    axis,
    band,
    figure,
    literal,
    log_axis,
    rounded,
    translucent,
)
from lrsearch.dashboard.marks import ScoreScale, marks
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.results.effects import Effect
from lrsearch.results.summary import Summary
from lrsearch.results.tables import value_text


def effect_figures(summary: Summary, answer: Trial) -> list[tuple[Effect, Figure]]:
    """All on one scale of scores, so that a steeper line is a choice that matters more."""
    sign, trials = (
        summary.definition.task.sign,
        {trial.number: trial for trial in summary.agenda.search.results.values()},
    )
    own = sign * summary.effects[0].slice.scores[summary.effects[0].slice.own]
    scale = ScoreScale(summary, keep=[own + side * summary.effects[0].margin for side in (-2, 2)])
    return [
        (effect, _figure(effect, sign, scale, trials, family_colour(answer.family)))
        for effect in summary.effects
    ]


def as_good_band(summary: Summary, answer: Trial) -> list[dict[str, Any]]:
    """A trace around the rates of every schedule that the effects call as good."""
    schedules = {effect.slice.runs[place].schedule for effect in summary.effects for place in effect.as_good}
    if len(schedules) < 2:
        return []
    rates = np.array([schedule.rates(MOST_POINTS) for schedule in schedules])
    x = rounded(np.linspace(0, summary.definition.settings.training.length, MOST_POINTS))
    shaded = band(x, rounded(rates.min(axis=0)), rounded(rates.max(axis=0)), family_colour(answer.family))
    return [
        shaded | {"uid": "as-good", "name": "as good, by the model", "showlegend": True, "legendrank": 2000}
    ]


def _figure(effect: Effect, sign: int, scale: ScoreScale, trials: dict[int, Trial], colour: str) -> Figure:
    along = effect.slice
    across: Callable[[Any], float] = along.values.index if along.is_list else log10 if along.is_log else float
    x = rounded(map(across, along.values))
    scores, lows, highs = (
        rounded((sign * each for each in line), 5) for line in (along.scores, along.lows, along.highs)
    )
    traces: list[dict[str, Any]]
    line = {"uid": "model", "x": x, "y": scores, "hovertemplate": "the model expects %{y}<extra></extra>"}
    if along.is_list:
        spans = [
            [abs(end - score) for end, score in zip(ends, scores, strict=True)] for ends in (highs, lows)
        ]
        errors = {"array": rounded(spans[sign < 0]), "arrayminus": rounded(spans[sign > 0]), "color": colour}
        traces = [
            line | {"mode": "markers", "marker": {"color": colour, "symbol": "square"}, "error_y": errors}
        ]
        labels = [literal(value_text(value)) for value in along.values]
        horizontal = axis("", (-0.5, len(x) - 0.5), tickvals=x, ticktext=labels)
        spans = [[place - 0.4, place + 0.4] for place in effect.as_good]
    else:
        traces = [
            band(x, lows, highs, colour),
            line | {"mode": "lines", "line": {"color": colour, "width": 2.5}},
        ]
        padding = 0.03 * (x[-1] - x[0])
        horizontal = (
            log_axis(along.values[0] / 1.1, along.values[-1] * 1.1)
            if along.is_log
            else axis("", (x[0] - padding, x[-1] + padding))
        )
        spans = [list(map(across, effect.ends))] if effect.ends else []

    def place(value: Any) -> float | None:
        if along.is_list:
            return across(value) + 0.15 if value in along.values else None
        return across(value) if is_number(value) and along.values[0] <= value <= along.values[-1] else None

    for outcome in (*RUINED, Outcome.FINISHED):
        seen = [
            (trials[run.number], at, likeness)
            for run, value, likeness in along.seen
            if run.number in trials and run.outcome is outcome and (at := place(value)) is not None
        ]
        if seen:
            trace: dict[str, Any] = marks([trial for trial, _, _ in seen], scale) | {
                "x": rounded(at for _, at, _ in seen)
            }
            trace["marker"]["opacity"] = [round(0.2 + 0.75 * likeness, 2) for _, _, likeness in seen]
            traces.append(trace)
    upright = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shapes = [
        *(
            upright
            | {
                "type": "rect",
                "x0": low,
                "x1": high,
                "fillcolor": translucent(INK, 0.16),
                "line": {"width": 0},
            }
            for low, high in spans
        ),
        upright
        | {
            "type": "line",
            "x0": x[along.own],
            "x1": x[along.own],
            "line": {"color": INK, "width": 1, "dash": "dot"},
        },
    ]
    fixed = {"automargin": False, "fixedrange": True}
    vertical = axis("", scale.span, nticks=5)
    margin = {"l": 46, "r": 8, "t": 4, "b": 24}
    return figure(traces, xaxis=horizontal | fixed, yaxis=vertical | fixed, shapes=shapes, margin=margin)
