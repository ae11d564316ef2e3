"""Draw schedules without training anything."""

import io
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import plotly.graph_objects as go
from matplotlib.figure import Figure

from lrsearch.dashboard.colours import dash_style, dashes, family_colour
from lrsearch.errors import LrsearchError
from lrsearch.outputs import write_output
from lrsearch.schedules import Schedule
from lrsearch.schedules.parameters import MOST_UPDATES

X_TITLE, Y_TITLE = "Update", "Learning rate"


@dataclass(frozen=True)
class _Line:
    label: str
    rates: list[float]
    colour: str
    dashes: tuple[int, ...]  # lengths on and off in turn, in line widths; none for a solid line


def plot(schedules: Sequence[Schedule], output: Path, steps: int = 1000) -> None:
    """Draw the schedules over `steps` updates on one pair of axes. The suffix picks PNG, SVG or HTML."""
    suffix = output.suffix.lower()
    if suffix not in (".png", ".svg", ".html"):
        raise LrsearchError(f"The plot's file name must end in .png, .svg or .html, got {str(output)!r}.")
    if not schedules:
        raise LrsearchError("Give at least one schedule to plot, such as cosine:peak=0.1.")
    if not 1 <= steps <= MOST_UPDATES:
        raise LrsearchError(f"steps must be a whole number from 1 to {MOST_UPDATES:,}, got {steps}.")
    lines = _lines(schedules, steps)
    content = _page(lines) if suffix == ".html" else _picture(lines, suffix.removeprefix("."))
    write_output(output, content, "the plot", [suffix])


def _lines(schedules: Sequence[Schedule], steps: int) -> list[_Line]:
    drawn: Counter[str] = Counter()
    lines = []
    for schedule in schedules:
        label = schedule.label() + (" (before any drop)" if schedule.controller() else "")
        rates = schedule.rates(steps).tolist()
        lines.append(_Line(label, rates, family_colour(schedule.family), dashes(drawn[schedule.family])))
        drawn[schedule.family] += 1
    return lines


def _picture(lines: list[_Line], format: str) -> bytes:
    figure = Figure(figsize=(8, 4))
    axes = figure.subplots()
    for line in lines:
        axes.plot(
            line.rates,
            label=textwrap.fill(line.label, 100),
            color=line.colour,
            linestyle=(0, line.dashes),
            linewidth=1.8,
            drawstyle="steps-post",
        )
    axes.set(xlabel=X_TITLE, ylabel=Y_TITLE, ylim=(0, None))
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    # Below the axes, where it covers no curve. The tight box grows the picture to hold it.
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.15), frameon=False, handlelength=4.5, fontsize=9)
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=150, bbox_inches="tight")
    return content.getvalue()


def _page(lines: list[_Line]) -> bytes:
    figure = go.Figure()
    for line in lines:
        figure.add_scatter(
            y=line.rates,
            name=line.label,
            mode="lines",
            line={"color": line.colour, "dash": dash_style(line.dashes), "shape": "hv"},
            hovertemplate="%{fullData.name}<br>update %{x}: %{y:.3g}<extra></extra>",
        )
    figure.update_layout(
        template="plotly_white",
        xaxis_title=X_TITLE,
        yaxis={"title": Y_TITLE, "rangemode": "tozero"},
        margin={"t": 30},
        showlegend=True,
        legend={"x": 0, "y": -0.15, "yanchor": "top", "itemwidth": 50},
    )
    page: str = figure.to_html(include_plotlyjs=True, config={"displaylogo": False})
    return page.encode()
