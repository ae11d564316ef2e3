"""The pictures of a multiscale study: progress against CPU time, and hidden units as Hinton diagrams."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from lrsearch.dashboard.colours import dash_style, dashes, family_colour
from lrsearch.dashboard.curves import MOST_POINTS, PANEL_GAP
from lrsearch.dashboard.drawing import Figure, axis, figure, literal, rounded, thinned
from lrsearch.dashboard.lines import score_name, trial_label
from lrsearch.multiscale.ladder import boost_epochs
from lrsearch.records.trials import Outcome, Trial
from lrsearch.results.summary import Summary


@dataclass(frozen=True)
class Side:
    """The best trial with boosts, or the best without."""

    trial: Trial
    run: Trial
    """Its first confirmation run, whose seed both sides share. Until then, the trial itself."""

    @property
    def pictures(self) -> list[Any]:
        return list(self.run.attachments.get("pictures", ()))

    @property
    def label(self) -> str:
        return trial_label(self.trial)

    @property
    def colour(self) -> str:
        return family_colour(self.trial.family)

    @property
    def dash(self) -> str:
        return dash_style(dashes(0 if self.trial.uses_technique else 1))


def multiscale(summary: Summary) -> dict[str, Any] | None:
    """The overview's section."""
    if not (shown := sides(summary)):
        return None
    pictured = any(side.pictures for side in shown)
    return {"sides": shown, "curves": time_figure(summary, shown), "pictured": pictured, "hinton": hinton}


def sides(summary: Summary) -> list[Side]:
    order = summary.agenda.ranking
    if summary.verdict and not summary.verdict.stale:
        order = [summary.trial(candidate.number) for candidate in summary.verdict.candidates]
    found = []
    for boosts in (True, False):
        if trial := next(
            (each for each in order if each.curve("grid") and each.uses_technique is boosts), None
        ):
            rerun = summary.reruns(trial.number).get(0)
            run = rerun if rerun and rerun.outcome is Outcome.FINISHED else trial
            found.append(Side(trial, run))
    return found


def time_figure(summary: Summary, shown: list[Side]) -> Figure:
    """Recognised training examples above the score, with a mark where each boost came."""
    traces = []
    for side in shown:
        seconds, grids = side.run.curve("cpu_seconds"), side.run.curve("grid")
        boosts = [epoch - 1 for epoch in boost_epochs(grids)]
        epochs = sorted({*thinned(range(len(grids)), MOST_POINTS), *boosts})
        for field, vertical in (("recognised", "y"), ("score", "y2")):
            values = side.run.curve(field)
            shared = {"name": literal(side.label), "legendgroup": str(side.trial.number), "yaxis": vertical}
            line = {
                "uid": f"{field}-{side.trial.number}",
                "showlegend": field == "recognised",
                "mode": "lines" if len(epochs) > 1 else "markers",
                "line": {"color": side.colour, "dash": side.dash, "width": 2.5},
                "text": [f"epoch {epoch + 1}, grid {grids[epoch]:g}" for epoch in epochs],
                "hovertemplate": "%{fullData.name}<br>%{text}: %{y} at %{x} s<extra></extra>",
            }
            marks = {
                "uid": f"{field}-boosts-{side.trial.number}",
                "showlegend": False,
                "mode": "markers+text",
                "marker": {"color": side.colour, "symbol": "diamond", "size": 10},
                "text": [f"to {grids[epoch + 1]:g}" for epoch in boosts],
                "textposition": "top center",
                "cliponaxis": False,
                "hoverinfo": "skip",
            }
            traces += [
                shared | line | _points(seconds, values, epochs),
                shared | marks | _points(seconds, values, boosts),
            ]
    return figure(
        traces,
        showlegend=True,
        xaxis=axis("CPU seconds", anchor="y2", rangemode="tozero"),
        yaxis=axis("Recognised in training", domain=[0.5 + PANEL_GAP / 2, 1], tickformat="~%"),
        yaxis2=axis(score_name(summary), domain=[0, 0.5 - PANEL_GAP / 2]),
    )


def _points(x: list[float], y: list[float], at: list[int]) -> dict[str, list[float]]:
    return {"x": rounded(x[index] for index in at), "y": rounded(y[index] for index in at)}


def hinton(unit: list[int], grid: int) -> list[tuple[bool, float, str]]:
    """For each size of square: whether its weights are positive, its side, and an SVG path of its centres.

    A square's area is in proportion to its weight. The path's points become squares through their line caps.
    """
    places: defaultdict[int, list[str]] = defaultdict(list)
    for place, level in enumerate(unit):
        if level:
            places[level].append(f"M{place % grid} {place // grid}h0")
    largest = max(map(abs, places), default=1)
    return [
        (level > 0, round(math.sqrt(abs(level) / largest), 2), "".join(at)) for level, at in places.items()
    ]
