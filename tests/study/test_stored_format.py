"""A database written by version 0.1.0, in format 1, and the answer that it gave. Never regenerate them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lrsearch
from lrsearch.dashboard.page import offline_report

DUMP = Path(__file__).with_name("format-1.sql")
ANSWER = json.loads(DUMP.with_suffix(".json").read_text())


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(DUMP.read_text("utf-8"))
    return f"sqlite:///{tmp_path / 'old.db'}"


def test_it_opens_whole(old):
    best = lrsearch.best("old", old)
    answer = json.loads(json.dumps(best.to_dict()))
    for key in ("number", "accuracy", "schedule", "tuning", "top", "leaderboard"):
        assert answer[key] == ANSWER[key]
    for key in ("winner", "recommended", "seeds", "stale"):
        assert answer["verdict"][key] == ANSWER["verdict"][key]
    assert [c["scores"] for c in answer["verdict"]["candidates"]] == [
        c["scores"] for c in ANSWER["verdict"]["candidates"]
    ]
    assert [row["epochs"] for row in best.trials if row["outcome"] == "finished"] == [2] * 4
    assert [row["name"] for row in best.trials if row["outcome"] == "diverged"] == ["wild"]
    assert best.schedule.family in offline_report("old", old)


def test_a_worker_takes_its_task_for_the_same_and_goes_on(old):
    best = lrsearch.extend("old", trials=6, seeds=0, workers=1, storage=old, quiet=True)
    assert len(best.trials) == 6 + 2
