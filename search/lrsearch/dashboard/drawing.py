"""What all figures share. A figure is a plain dict for plotly.js, which spares workers Plotly's import."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

Figure = dict[str, Any]

# Greys that suit light and dark pages alike: optuna-dashboard does not restyle a stored figure.
INK, GRID, CLEAR = "#80868b", "rgba(128,134,139,0.18)", "rgba(0,0,0,0)"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def literal(text: str) -> str:
    """`text` as a label. Plotly would read tags and %{...} in it."""
    return html.escape(text, quote=False).replace("%", "&#37;")


def rounded(values: Iterable[float], digits: int = 4) -> list[float]:
    """Short numbers that keep `digits` digits, and two fewer of their spread if they lie close together."""
    values = list(values)
    size = min(map(abs, values), default=0)
    if size and (spread := max(values) - min(values)) < size / 100:
        digits = min(15, digits - 2 + math.ceil(math.log10(size / spread))) if spread else 15
    return [float(f"{value:.{digits}g}") for value in values]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def thinned[T](items: Sequence[T], most: int) -> list[T]:
    """Evenly spaced items, the first and the last among them."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


def usual_range(values: Sequence[float], keep: Sequence[float] = ()) -> tuple[float, float]:
    """A padded range that holds `keep`, and all of `values` but those far from the rest."""
    first, third = np.quantile(values, [0.25, 0.75], method="nearest")
    reach = 3 * (third - first) or np.inf
    near = [*(value for value in values if first - reach <= value <= third + reach), *keep]
    low, high = min(near), max(near)
    padding = 0.07 * (high - low) or 0.05 * abs(high) or 0.05
    return low - padding, high + padding


def axis(title: str = "", span: tuple[float, float] | None = None, **more: Any) -> dict[str, Any]:
    # Not `range`: Plotly drops the reader's zoom whenever an update changes that.
    limits = {"autorangeoptions": {"minallowed": span[0], "maxallowed": span[1]}} if span else {}
    style = {
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 4,
        "exponentformat": "e",
    }
    return {"title": {"text": literal(title), "standoff": 8}} | style | limits | more


def log_axis(low: float, high: float) -> dict[str, Any]:
    """For the values' logarithms. The page's script labels it: Plotly's own crowds a small figure."""
    return axis("", (math.log10(low), math.log10(high)), logarithms=True)


def band(x: Sequence[float], low: Sequence[float], high: Sequence[float], colour: str) -> dict[str, Any]:
    return {
        "showlegend": False,
        "x": [*x, *reversed(x)],
        "y": [*low, *reversed(high)],
        "mode": "none",
        "fill": "toself",
        "fillcolor": translucent(colour, 0.14),
        "hoverinfo": "skip",
    }


def upright(start: float, end: float) -> dict[str, Any]:
    """A grey span of the horizontal axis."""
    place = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return place | {"fillcolor": translucent(INK, 0.15), "line": {"width": 0}}


def small_layout(horizontal: dict[str, Any], vertical: dict[str, Any]) -> dict[str, Any]:
    # Measuring the labels would have Plotly draw each of these many figures twice.
    fixed, margin = {"automargin": False}, {"l": 46, "r": 8, "t": 4, "b": 24}
    return {"xaxis": horizontal | fixed, "yaxis": vertical | fixed | {"nticks": 5}, "margin": margin}


def figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    shared = {
        "uirevision": "kept",
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": FONT, "size": 11, "color": INK},
        "margin": {"l": 56, "r": 12, "t": 12, "b": 40},
        "hovermode": "closest",
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 12}},
        "modebar": {"bgcolor": CLEAR, "color": INK, "activecolor": INK, "orientation": "v"},
    }
    return {"data": traces, "layout": shared | layout}
