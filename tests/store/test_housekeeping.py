"""A study and its confirmation runs are one thing."""

import optuna
import optuna_dashboard
import pytest
from sqlalchemy import inspect, text
from typer.testing import CliRunner
from werkzeug.test import Client

import lrsearch
from lrsearch.cli.commands import app
from lrsearch.dashboard.site import Site
from lrsearch.dashboard.study_cache import StudyCache
from lrsearch.store.database import Database
from tests.support.commands import until, write_toy_study
from tests.support.studies import Player
from tests.workers.test_faults import under_way

SMALL = {"trials": 6, "confirm.seeds": 2}


def finished(storage, name="study", overrides=SMALL):
    player = Player(storage, overrides, name=name)
    player.play(lambda spec: spec.schedule.peak)
    player.roster.leave()
    return lrsearch.best(name, storage).verdict.candidates


def names(storage):
    return sorted(optuna.get_all_study_names(Database(storage).secret_url))


def test_a_renamed_study_has_its_verdict_and_goes_on(storage):
    candidates = finished(storage)
    lrsearch.rename("STUDY", "it's new", storage)
    assert names(storage) == ["it's new", "it's new-confirm"]
    assert lrsearch.best("it's new", storage).verdict.candidates == candidates
    assert len(finished(storage, "it's new", SMALL | {"confirm.seeds": 3})[0].scores) == 3
    lrsearch.rename("it's new", "It's New", storage)
    assert lrsearch.studies(storage) == ["It's New"]


@pytest.mark.parametrize(
    ("new", "message"), [("OTHER", "already holds"), ("a-confirm", "are kept"), ("", "1 to")]
)
def test_a_bad_new_name_changes_nothing(new, message, sqlite):
    finished(sqlite), finished(sqlite, "other")
    with pytest.raises(lrsearch.LrsearchError, match=message):
        lrsearch.rename("study", new, sqlite)
    assert names(sqlite) == ["other", "other-confirm", "study", "study-confirm"]


def test_deleting_leaves_no_row_and_spares_the_others(storage):
    def rows():
        with Database(storage).connect() as connection:
            tables = inspect(connection).get_table_names()
            return {name: connection.scalar(text(f"SELECT count(*) FROM {name}")) for name in tables}

    candidates, before = finished(storage, "other"), rows()
    finished(storage)
    lrsearch.delete("study", storage)
    assert rows() == before
    assert lrsearch.best("other", storage).verdict.candidates == candidates


@pytest.mark.parametrize(
    ("typed", "options", "kept"),
    [("n\n", [], True), ("", [], True), ("y\n", [], False), ("", ["--yes"], False)],
)
def test_the_command_asks_first(typed, options, kept, sqlite):
    finished(sqlite)
    result = CliRunner().invoke(app, ["delete", "study", "--storage", sqlite, *options], input=typed)
    assert (bool(names(sqlite)), "--yes" in str(result.exception)) == (kept, kept)


def test_nothing_is_renamed_or_deleted_under_a_worker_but_it_is_once_that_is_killed(
    tmp_path, lrsearch_command
):
    storage, study = (
        f"sqlite:///{tmp_path / 'lrsearch.db'}",
        write_toy_study(tmp_path, epochs=1000, pause=0.05),
    )
    run = lrsearch_command("run", study, "--workers", 1)
    until(lambda: under_way(storage))
    for command in (["delete", "toy", "--yes"], ["rename", "toy", "new"], ["run", study, "--fresh"]):
        assert "while it has workers" in lrsearch_command(*command).wait(1).stderr
    run.kill()
    lrsearch_command("delete", "toy", "--yes").wait()
    assert names(storage) == []


def test_fresh_keeps_the_old_study_unless_the_new_one_cannot_start(tmp_path, sqlite):
    def run(**overrides):
        study = write_toy_study(tmp_path, trials=2, seeds=2)
        return lrsearch.run(study, overrides=overrides, workers=1, storage=sqlite, fresh=True, quiet=True)

    first = run()
    with pytest.raises(lrsearch.LrsearchError, match="would be ignored"):
        run(**{"params.none": 1})
    assert lrsearch.studies(sqlite) == ["toy"]
    assert run(seed=1).trials != first.trials
    assert names(sqlite) == ["toy", "toy-1", "toy-1-confirm", "toy-confirm"]
    assert lrsearch.best("toy-1", sqlite).verdict.candidates == first.verdict.candidates


def test_a_plain_optuna_dashboard_renames_without_losing_the_verdict_or_blocking_the_name(storage):
    candidates = finished(storage)
    stranded = Player(storage, SMALL | {"confirm.seeds": 3})
    stranded.claim()
    plain = Client(optuna_dashboard.wsgi(Database(storage).secret_url))
    assert plain.post("/api/studies/1/rename", json={"study_name": "new"}).status_code == 201
    assert lrsearch.best("new", storage).verdict.candidates == candidates

    finished(storage)
    assert names(storage) == ["new", "new-confirm", "study", "study-confirm"]
    assert len(finished(storage, "new", SMALL | {"confirm.seeds": 3})[0].scores) == 3


@pytest.mark.parametrize(("deleted", "kept"), [("study", "backup"), ("backup", "study")])
def test_a_copy_and_its_original_each_outlive_the_other(deleted, kept, sqlite):
    candidates = finished(sqlite)
    optuna.copy_study(from_study_name="study", from_storage=sqlite, to_storage=sqlite, to_study_name="backup")
    lrsearch.delete(deleted, sqlite)
    assert lrsearch.best(kept, sqlite).verdict.candidates == candidates


def test_a_copy_that_trains_on_parts_from_its_original(storage):
    url, candidates = Database(storage).secret_url, finished(storage)
    optuna.copy_study(from_study_name="study", from_storage=url, to_storage=url, to_study_name="copy")
    longer = finished(storage, "copy", SMALL | {"confirm.seeds": 3})
    assert names(storage) == ["copy", "copy-confirm", "study", "study-confirm"]
    counts = [
        lrsearch.status(name, storage)["confirmation"]["counts"]["finished"] for name in ("study", "copy")
    ]
    assert counts == [2 * len(candidates), 3 * len(longer)]


def test_runs_whose_search_optuna_deleted_do_not_block_its_name(sqlite):
    candidates = finished(sqlite)
    optuna.delete_study(study_name="study", storage=sqlite)
    assert finished(sqlite) == candidates
    assert len(names(sqlite)) == 3


def test_our_dashboard_renames_and_deletes_a_study_whole(storage):
    candidates = finished(storage)
    client = Client(Site(StudyCache(Database(storage)), writable=True, host_names=[]))
    renamed = client.post("/api/studies/1/rename", json={"study_name": "new"})
    assert (renamed.status_code, renamed.json["study_name"]) == (201, "new")
    assert names(storage) == ["new", "new-confirm"]
    assert lrsearch.best("new", storage).verdict.candidates == candidates
    assert client.get("/api/studies/1").json["name"] == "new"

    assert "part of 'new'" in client.delete("/api/studies/2").json["reason"]
    assert client.delete("/api/studies/1").status_code == 204
    assert names(storage) == []
