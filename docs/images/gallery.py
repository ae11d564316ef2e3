"""Draw every family for docs/schedules.md: python docs/images/gallery.py"""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lrsearch.dashboard.colours import family_colour
from lrsearch.schedules import FAMILIES, Choice, Family, Range, Schedule

COLUMNS, STEPS, DRAWS = 4, 400, 4
# Made-up validation scores that level off, for the family that listens to them.
SCORES = [0.80, 0.85, 0.87, 0.875, 0.877, 0.877, 0.877, 0.89, 0.891, 0.891, 0.891]


def draw(search: Range | Choice, random: np.random.Generator) -> float | str:
    if isinstance(search, Choice):
        return str(random.choice(search.options))
    if search.integer:
        return int(random.integers(search.low, search.high, endpoint=True))
    return random.choice((np.geomspace if search.log else np.linspace)(search.low, search.high))


def rates(family: Family, shape: dict[str, float | str]) -> np.ndarray:
    schedule = Schedule(family.name, peak=1, **shape)
    if controller := schedule.controller():
        schedule = schedule.replace(multipliers=[1, *map(controller.observe, SCORES)])
    return schedule.rates(STEPS)


def main() -> None:
    random = np.random.default_rng(0)
    rows = math.ceil(len(FAMILIES) / COLUMNS)
    figure = Figure(figsize=(10, 1.7 * rows), layout="constrained")
    progress = np.arange(STEPS) / STEPS
    for number, family in enumerate(FAMILIES.values(), start=1):
        axes = figure.add_subplot(rows, COLUMNS, number)
        colour = family_colour(family.name)
        searched = {
            name: parameter.search for name, parameter in family.parameters.items() if parameter.search
        }
        for _ in range(DRAWS if searched else 0):
            shape = {name: draw(search, random) for name, search in searched.items()}
            axes.plot(progress, rates(family, shape), color=colour, alpha=0.3, linewidth=1)
        axes.plot(progress, rates(family, {}), color=colour, linewidth=2.2)
        axes.set_title(family.name, loc="left", fontsize=11, fontfamily="monospace")
        axes.set(xlim=(0, 1), ylim=(0, 1.06), xticks=[0, 1], yticks=[0, 1], yticklabels=["0", "peak"])
        axes.tick_params(labelsize=8, colors="#666666")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#bbbbbb")
    figure.savefig(Path(__file__).with_name("schedules.png"), dpi=120)


if __name__ == "__main__":
    main()
