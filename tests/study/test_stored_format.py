"""A database written by version 0.1.0, in format 1, and the answer that it gave. Never regenerate them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import optuna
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
    assert answer["top"] == ANSWER["top"]
    for place, stored in zip(answer["leaderboard"], ANSWER["leaderboard"], strict=True):
        assert stored.items() <= place.items()
    for key in ("winner", "seeds", "stale", "margin"):
        assert answer["verdict"][key] == ANSWER["verdict"][key]
    # Two seeds do not show the winner to beat the named schedule, which is now a baseline.
    assert best.verdict.headline == "No clear gain was found: keep patient"
    assert "confirmed with drops of each seed's own" in str(best.verdict)
    assert lrsearch.status("old", old)["phase"] == "done"
    assert [c["scores"] for c in answer["verdict"]["candidates"]] == [
        c["scores"] for c in ANSWER["verdict"]["candidates"]
    ]
    assert [row["epochs"] for row in best.trials if row["outcome"] == "finished"] == [2] * 4
    assert [row["name"] for row in best.trials if row["outcome"] == "diverged"] == ["wild"]
    assert best.schedule.family in offline_report("old", old)


def test_a_worker_takes_its_task_for_the_same_and_goes_on(old):
    best = lrsearch.extend("old", trials=6, seeds=0, workers=1, storage=old, quiet=True)
    assert len(best.trials) == 6 + 2
    header = optuna.load_study(study_name="old", storage=old).user_attrs["lrsearch"]
    assert (header["format"], len(header["task"]["untrained"]) >= 2) == (2, True)


def test_a_worker_with_another_task_is_refused_though_there_is_no_fingerprint(old):
    with pytest.raises(lrsearch.LrsearchError, match="differs in its training"):
        lrsearch.extend("old", trials=6, task="lenet-classic", workers=1, storage=old, quiet=True)
