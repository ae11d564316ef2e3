import json
import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.plot import plot
from lrsearch.errors import LrsearchError
from lrsearch.schedules import FAMILIES, Schedule

EVERY_FAMILY = [Schedule(name, peak=0.1 + index / 50) for index, name in enumerate(FAMILIES)]
COSINES = [Schedule("cosine", peak=peak) for peak in range(1, 8)]


def luminance(colour):
    encoded = np.array(to_rgb(colour))
    light = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return light @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_colour_is_legible_on_light_and_dark_pages(family):
    white, colour, dark = (luminance(each) + 0.05 for each in ("#ffffff", family_colour(family), "#1a1a1a"))
    assert white / colour >= 3
    assert colour / dark >= 3


def test_colours_are_distinct():
    colours = [np.array(to_rgb(family_colour(name))) for name in FAMILIES]
    assert min(np.linalg.norm(one - other) for one, other in combinations(colours, 2)) > 0.15


def test_a_png_shows_every_family_in_its_colour(tmp_path):
    plot(EVERY_FAMILY, tmp_path / "all.PNG")
    pixels = (imread(tmp_path / "all.PNG", format="png")[..., :3] * 255).round()
    for name in FAMILIES:
        assert (pixels == list(bytes.fromhex(family_colour(name)[1:]))).all(axis=2).sum() > 300


def test_an_svg_labels_lines_of_one_family_and_dashes_them_differently(tmp_path):
    plot(COSINES, tmp_path / "cosines.svg")
    svg = (tmp_path / "cosines.svg").read_text("utf-8")
    assert all(schedule.label() in svg for schedule in COSINES)
    assert len(set(re.findall(r"stroke-dasharray: ([^;]+)", svg))) == len(COSINES) - 1


def test_html_holds_the_rates_and_loads_no_script(tmp_path):
    schedules = [*COSINES, Schedule("plateau", peak=1)]
    plot(schedules, tmp_path / "page.html", steps=50)
    page = (tmp_path / "page.html").read_text("utf-8")
    traces, _ = json.JSONDecoder().raw_decode(page, page.index("[", page.rindex("Plotly.newPlot(")))
    assert [trace["y"] for trace in traces] == [schedule.rates(50).tolist() for schedule in schedules]
    assert len({(trace["line"]["color"], trace["line"]["dash"]) for trace in traces}) == len(schedules)
    assert traces[-1]["name"] == "plateau:peak=1 (before any drop)"
    assert not re.search(r"<script[^>]* src=", page)


@pytest.mark.parametrize(
    ("schedules", "name", "steps", "message"),
    [
        (COSINES, "plot.jpg", 10, r"must end in \.png, \.svg or \.html"),
        (COSINES, "missing/plot.svg", 10, "Cannot write .*missing"),
        (COSINES, "plot.svg", 0, "steps must be a whole number"),
        (COSINES[:1], "plot.svg", 20_000_001, "from 1 to 20,000,000"),
        ([], "plot.svg", 10, "at least one schedule"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, schedules, name, steps, message):
    with pytest.raises(LrsearchError, match=message):
        plot(schedules, tmp_path / name, steps)
    assert not list(tmp_path.iterdir())
