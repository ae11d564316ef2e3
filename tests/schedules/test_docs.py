"""docs/schedules.md stays in step with the code."""

import re
from pathlib import Path

import pytest
import torch

from lrsearch.dashboard.colours import family_colour
from lrsearch.schedules import FAMILIES, Choice, Schedule
from lrsearch.schedules import families as definitions

PAGE = Path(__file__).parents[2] / "docs" / "schedules.md"


def searched(search):
    if search is None:
        return ""
    if isinstance(search, Choice):
        return ", ".join(search.options)
    return f"{search.low:g} to {search.high:g}" + ", log" * search.log + ", whole" * search.integer


def family_table():
    rows = [
        "| Family | Parameter | Meaning | Default | Valid | Default search |",
        "|---|---|---|---|---|---|",
    ]
    for family in FAMILIES.values():
        rows.append(f"| **`{family.name}`** | | **{family.curve.__doc__}** | | | |")
        for name, parameter in family.parameters.items():
            valid = ", ".join(parameter.options) or f"{parameter.low:g} to {parameter.high:g}"
            default = parameter.default if parameter.options else f"{parameter.default:g}"
            cells = [f"`{name}`", parameter.description, default, valid, searched(parameter.search)]
            rows.append(f"| | {' | '.join(cells)} |")
    return "\n".join(rows)


def test_the_family_table_is_current():
    assert f"\n{family_table()}\n\n" in PAGE.read_text("utf-8"), f"Paste this table:\n\n{family_table()}"


def test_every_pytorch_scheduler_is_mapped():
    names = set(torch.optim.lr_scheduler.__all__) - {"LRScheduler"}
    assert names <= set(re.findall(r"\w+", PAGE.read_text("utf-8")))


@pytest.fixture
def register_restored():
    known = set(FAMILIES)
    yield
    for name in set(FAMILIES) - known:
        del FAMILIES[name]


@pytest.mark.usefixtures("register_restored")
def test_the_example_adds_a_family():
    colours = {family_colour(name) for name in FAMILIES}
    example = re.search(r"```python\n(@family.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
    exec(example, dict(vars(definitions)))
    assert Schedule.parse("gaussian:peak=2,width=0.5").rates(2) == pytest.approx([2, 2 / 2.718281828])
    assert family_colour("gaussian") not in colours
