"""Databases that both releases of format 1 wrote, and the answers that they gave. Never regenerate them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import optuna
import pytest

import lrsearch
from lrsearch.dashboard.page import offline_report
from lrsearch.schedules import FAMILIES
from lrsearch.store.formats import upgraded_trial
from tests.support import grid_task
from tests.support.studies import Player

HERE = Path(__file__).parent
DUMPS = {"old": "format-1", "grids": "format-1-grids"}
GRIDS_FILE = """
task = "grid_task.py:task"
training = { epochs = 4, batch_size = 16, momentum = { low = 0.5, high = 0.9 } }
multiscale = { grids = "2-4-8", recognised = { low = 0.7, high = 0.9 } }
confirm = { finalists = 1, seeds = 2 }
"""


@pytest.fixture
def restore(tmp_path):
    def restore(name):
        with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
            connection.executescript((HERE / f"{DUMPS[name]}.sql").read_text("utf-8"))
        return f"sqlite:///{tmp_path / 'old.db'}"

    return restore


@pytest.mark.parametrize("name", DUMPS)
def test_it_opens_whole(name, restore):
    storage, stored = restore(name), json.loads((HERE / f"{DUMPS[name]}.json").read_text())
    best = lrsearch.best(name, storage)
    answer = json.loads(json.dumps(best.to_dict()))
    assert stored["top"].items() <= answer["top"].items()
    for old in stored["leaderboard"]:
        # A family has a row for direct training and another for multiscale.
        rows = [row for row in answer["leaderboard"] if row["name"].split()[-1] == old["name"]]
        counts = {key: sum(row[key] for row in rows) for key in ("finished", "pruned", "diverged")}
        assert old.items() <= (rows[0] | counts | {"name": old["name"]}).items()
    for key in ("winner", "seeds", "stale", "margin"):
        assert answer["verdict"][key] == stored["verdict"][key]
    for candidate, old in zip(answer["verdict"]["candidates"], stored["verdict"]["candidates"], strict=True):
        assert all(candidate[key] == old[key] for key in old if key != "is_baseline")
    assert lrsearch.status(name, storage)["phase"] == "done"
    assert best.schedule.family in offline_report(name, storage)

    if name == "old":
        # Two seeds do not show the winner to beat the named schedule, which is now a baseline.
        assert best.verdict.headline == "No clear gain was found: keep patient"
        assert [row["epochs"] for row in best.trials if row["outcome"] == "finished"] == [2] * 4
        assert [row["name"] for row in best.trials if row["outcome"] == "diverged"] == ["wild"]
    else:
        assert all(answer[key] == stored[key] for key in ("number", "accuracy", "schedule", "tuning"))
        assert {row["multiscale.grids"] for row in best.trials} == {"2-4-8", "8"}


def test_pictures_become_attachments():
    trial = upgraded_trial({"momentum": 0.9, "weight_decay": 0.0, "pictures": [1], "test_accuracy": 0.5})
    assert (trial["attachments"], trial["test_score"]) == ({"pictures": [1]}, 0.5)


def test_a_worker_takes_its_task_for_the_same_and_goes_on(restore):
    storage = restore("old")
    with pytest.raises(lrsearch.LrsearchError, match="differs in its training"):
        lrsearch.extend("old", trials=6, task="lenet-classic", workers=1, storage=storage, quiet=True)
    best = lrsearch.extend("old", trials=6, seeds=0, workers=1, storage=storage, quiet=True)
    assert len(best.trials) == 6 + 2
    definition = optuna.load_study(study_name="old", storage=storage).user_attrs["lrsearch"]
    assert (definition["format"], len(definition["task"]["untrained"]) >= 2) == (2, True)


def test_a_study_file_that_leant_on_the_old_defaults_resumes(restore, tmp_path):
    storage, task = restore("grids"), Path(shutil.copy(grid_task.__file__, tmp_path))
    (tmp_path / "grids.toml").write_text(GRIDS_FILE)
    old = lrsearch.best("grids", storage).trials
    best = lrsearch.run(tmp_path / "grids.toml", trials=11, workers=1, storage=storage, quiet=True)
    assert (best.trials[:8], len(best.trials), best.chosen_by) == (old, 11, "verdict")
    assert lrsearch.train(tmp_path / "grids.toml", trial=2, storage=storage).score == pytest.approx(
        old[2]["score"], abs=0.02
    )
    task.write_text(task.read_text().replace("nn.ReLU()", "nn.Tanh()"))
    with pytest.raises(lrsearch.LrsearchError, match="differs in its model"):
        lrsearch.run(tmp_path / "grids.toml", workers=1, storage=storage, quiet=True)


def test_a_family_that_is_added_later_does_not_stop_a_study_of_them_all(sqlite, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(FAMILIES, "spline")
        Player(sqlite, {"trials": 2, "schedules.families": list(FAMILIES)}).play(lambda spec: 0.5)
    study = Player(sqlite, {"trials": 50, "schedules.families": list(FAMILIES)}).play(lambda spec: 0.5)
    assert len(study.trials) == 50
    assert "spline" not in study.settings.schedules.families
    assert study.definition.revision == 0


def test_an_old_study_keeps_its_verdict_when_optuna_renames_it(restore):
    storage = restore("grids")
    before = lrsearch.best("grids", storage).verdict.candidates
    optuna.copy_study(from_study_name="grids", from_storage=storage, to_storage=storage, to_study_name="new")
    optuna.delete_study(study_name="grids", storage=storage)
    assert lrsearch.best("new", storage).verdict.candidates == before
