"""No output option destroys what a study is made of, or writes one format under another's name."""

import pytest
from typer.testing import CliRunner

import lrsearch
from lrsearch.cli.commands import app
from tests.dashboard.studies import confirmed_study

WRITERS = [
    ["report", "study", "-o"],
    ["export", "study", "-o"],
    ["plot", "cosine:peak=0.1", "-o"],
    ["train", "quick", "--schedule", "cosine:peak=0.1", "--set", "training.epochs=1", "--save"],
]


@pytest.fixture(autouse=True)
def _beside_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    confirmed_study("sqlite:///lrsearch.db", task="mine.py:task")
    (tmp_path / "mine.py").write_text("task = 1")
    (tmp_path / "link.html").symlink_to("lrsearch.db")


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer[0])
@pytest.mark.parametrize(
    "file", ["lrsearch.db", "lrsearch.db-wal", "link.html", "mine.py", "mine.toml", "a.pdf"]
)
def test_what_is_refused_changes_nothing(writer, file, tmp_path):
    with pytest.raises(lrsearch.LrsearchError, match=r"Cannot write|must end in"):
        invoke(*writer, file)
    assert lrsearch.best("study").schedule.family == "wsd"
    assert (tmp_path / "mine.py").read_text() == "task = 1"
    assert not list(tmp_path.glob("*.pdf"))


def test_a_format_is_not_written_under_the_ending_of_another():
    with pytest.raises(lrsearch.LrsearchError, match=r"the json export as a\.csv: give it the ending \.json"):
        invoke("export", "study", "--format", "json", "-o", "a.csv")


@pytest.mark.parametrize(
    ("command", "file"), [("report", "a.HTM"), ("export", "a.txt"), ("export", "a-v1.2")]
)
def test_other_files_are_written_and_replaced(command, file, tmp_path):
    (tmp_path / file).write_text("old")
    invoke(command, "study", "-o", file)
    assert "wsd" in (tmp_path / file).read_text()
