"""The manual's examples run as they are written."""

import re
import shutil
from pathlib import Path

import pytest

import lrsearch
from lrsearch.config.files import load_study_file
from lrsearch.config.section import Section
from lrsearch.config.settings import Settings
from tests.support.studies import Player

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/search.md"])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Player(None, {"trials": 10, "confirm.seeds": 2}, name="quick").play(lambda spec: spec.schedule.peak)
    # The query of a compose stack runs in the tests of that stack, and a sketch of a loop in the examples.
    examples = [
        code for code in blocks(page, "python") if "postgresql://" not in code and " ...  #" not in code
    ]
    assert examples
    exec("\n".join(examples), {})


def test_the_study_file_page_has_a_valid_example_and_every_key(tmp_path):
    (tmp_path / "example.toml").write_text(blocks("docs/study-file.md", "toml")[0])
    load_study_file(tmp_path / "example.toml").settings.check_runnable()
    page = (ROOT / "docs/study-file.md").read_text("utf-8")
    for name, field in Settings.model_fields.items():
        inner = field.default.known_keys() if isinstance(field.default, Section) else ()
        for key in [f"{name}.{key}" for key in inner if key != "shapes"] or [name]:
            assert f"| `{key}` |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_example_study_finds_a_range_and_a_schedule(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    best = lrsearch.run("mine/my_study.toml", trials=6, overrides={"confirm.seeds": 2}, workers=1, quiet=True)
    assert best.score > 0.78
    assert best.chosen_by == "verdict"
    # A range that suited SGD would start at 0.01.
    assert min(row["peak"] for row in best.trials) < 0.01
