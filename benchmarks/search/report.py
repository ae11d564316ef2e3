"""The table and the picture."""

import math
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.search.searchers import PEERS
from benchmarks.search.summary import Cell, Summary
from benchmarks.search.tasks.task import Task

PEER_COLOURS = ("#999999", "#e69f00", "#56b4e9", "#0072b2", "#009e73")
OWN_COLOURS = ("#000000", "#d55e00", "#cc79a7", "#7b3294")


def table(summary: Summary, tasks: Mapping[str, Task]) -> str:
    budgets = sorted({budget for rows in summary.values() for cells in rows.values() for budget in cells})
    lines = [
        ["Task", "Searcher", "Repeats", *(f"{budget} runs" for budget in budgets), "Spent"],
        ["---", "---", *["---:"] * (len(budgets) + 2)],
    ]
    for name, rows in summary.items():
        for number, (searcher, cells) in enumerate(rows.items()):
            title = "" if number else _title(tasks[name])
            repeats = max(cell.repeats for cell in cells.values())
            scores = [_text(cells[budget]) if budget in cells else "" for budget in budgets]
            spent = ", ".join(f"{cell.spent:.1f}" for cell in cells.values())
            lines.append([title, searcher, str(repeats), *scores, spent])
    note = (
        "Test scores on fresh seeds: the mean ± its standard error over repeats. In brackets, the "
        "retrainings that diverged or had no pick, each counted as a model that ignores its input."
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{note}"


def draw(summary: Summary, tasks: Mapping[str, Task], path: Path) -> None:
    columns = 3 if len(summary) > 4 else min(2, len(summary))
    rows = math.ceil(len(summary) / columns)
    figure = Figure(figsize=(max(7, 4.4 * columns), 3.4 * rows + 0.6), layout="constrained")
    own = dict.fromkeys(name for searchers in summary.values() for name in searchers if name not in PEERS)
    colours = dict(zip(PEERS, PEER_COLOURS, strict=True))
    colours |= {name: OWN_COLOURS[number % len(OWN_COLOURS)] for number, name in enumerate(own)}
    legend = {}
    for number, (name, searchers) in enumerate(summary.items(), start=1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_task(axes, tasks[name], searchers, colours)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Budget, in full runs. Higher on the page is better; bars are standard errors.", size=10)
    figure.savefig(path, dpi=130)


def _draw_task(
    axes: Axes, task: Task, searchers: dict[str, dict[int, Cell]], colours: dict[str, str]
) -> None:
    for number, (name, cells) in enumerate(searchers.items()):
        apart = 1.025 ** (number - len(searchers) / 2)  # so that the bars do not hide each other
        axes.errorbar(
            [apart * budget for budget in cells],
            [cell.score for cell in cells.values()],
            [cell.error for cell in cells.values()],
            label=name,
            color=colours[name],
            linewidth=1.1 if name in PEERS else 2.2,
            elinewidth=0.8,
            marker="o",
            markersize=3,
        )
    budgets = sorted({budget for cells in searchers.values() for budget in cells})
    axes.set_xscale("log")
    axes.set_xticks(budgets, map(str, budgets))
    axes.minorticks_off()
    axes.set_title(_title(task), size=10)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    # One ruined pick would flatten all the rest, so the worst cells may run off the bottom.
    sign = task.problem.sign
    gains = [sign * cell.score for cells in searchers.values() for cell in cells.values()]
    span = min(max(gains) - min(gains), 5 * (max(gains) - median(gains))) or 1.0
    axes.set_ylim(sign * (max(gains) - 1.1 * span), sign * (max(gains) + 0.15 * span))


def _title(task: Task) -> str:
    return f"{task.name}{' (held out)' * task.held_out}: {task.problem.metric.replace('_', ' ')}"


def _text(cell: Cell) -> str:
    decimals = 4 if abs(cell.score) < 1 else 3 if abs(cell.score) < 10 else 2
    error = "" if math.isnan(cell.error) else f" ± {cell.error:.{decimals}f}"
    return f"{cell.score:.{decimals}f}{error}" + (f" ({cell.ruined})" if cell.ruined else "")
