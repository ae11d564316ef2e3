"""The answer as a notebook shows it: its words, and a picture that needs no script and no network."""

import base64
import html
import io

import numpy as np
from matplotlib.figure import Figure

from lrsearch.results.verdict import Candidate
from lrsearch.schedules import Schedule
lazy from lrsearch.results.best import Best

_MOST_LINES, _MOST_POINTS = 8, 1000


def as_html(best: Best) -> str:
    verdict = best.verdict
    headline = verdict.headline if verdict and best.chosen_by == "verdict" else "No verdict yet"
    words = [
        f"Trial {best.number}, {best.reason}. {best.tuned_for}",
        *(str(verdict).splitlines() if verdict else ()),
    ]
    picture = base64.b64encode(_picture(best)).decode()
    return (
        f"<h3>{html.escape(headline)}</h3><p><code>{html.escape(best.schedule.label())}</code></p>"
        f'<img src="data:image/png;base64,{picture}" width="820" alt="The schedule, and its scores over '
        'seeds">' + "".join(f"<p>{html.escape(line)}</p>" for line in words)
    )


def _picture(best: Best) -> bytes:
    candidates = list(best.verdict.candidates[:_MOST_LINES]) if best.verdict else []
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    rates, *scores = figure.subplots(1, 2 if candidates else 1, squeeze=False)[0]
    lines: list[tuple[int, Schedule]] = [(each.number, each.schedule) for each in candidates]
    total = best.tuning.total_steps
    steps = np.linspace(0, total - 1, min(total, _MOST_POINTS)).astype(int)
    for place, (number, schedule) in enumerate(dict([*lines, (best.number, best.schedule)]).items()):
        width = 3 if number == best.number else 1.3
        rates.plot(steps, schedule.rates(total)[steps], color=f"C{place}", linewidth=width)
    rates.set(xlabel="Update", ylabel="Learning rate", ylim=(0, None))
    for axes in scores:
        for place, candidate in enumerate(candidates):
            values = list(candidate.scores.values())
            axes.plot(values, [place] * len(values), "o", color=f"C{place}", alpha=0.6)
            axes.plot(
                [candidate.score] if values else [],
                [place] if values else [],
                "|",
                color=f"C{place}",
                ms=18,
                mew=2,
            )
        axes.set_yticks(range(len(candidates)), [_label(each, best) for each in candidates], parse_math=False)
        better = "higher" if best.direction == "maximize" else "lower"
        axes.set_xlabel(f"{best.metric} on fresh seeds, and its mean ({better} is better)", parse_math=False)
        axes.set_ylim(len(candidates) - 0.5, -0.5)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return content.getvalue()


def _label(candidate: Candidate, best: Best) -> str:
    return candidate.name[:30] + " (the answer)" * (candidate.number == best.number)
