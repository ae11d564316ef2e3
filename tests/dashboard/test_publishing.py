import json
import subprocess
import sys
from types import SimpleNamespace

import optuna
import pytest
from optuna_dashboard import get_note
from optuna_dashboard._custom_plot_data import get_plotly_graph_objects
from sqlalchemy import event

from lrsearch.config.settings import Settings
from lrsearch.dashboard import publishing
from lrsearch.dashboard.publishing import Publisher
from lrsearch.records.trials import Outcome
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.store.database import Database, DatabaseError
from lrsearch.store.study import StoredStudy
from tests.dashboard.studies import add_trial, confirmed_study, new_study


def another_publisher(storage):
    return Publisher(StoredStudy.open(Database(storage), "study"), print)


def stored(study):
    return study.database.storage.get_study_system_attrs(study.search.study_id)


def note(study):
    return get_note(optuna.load_study(study_name=study.name, storage=study.database.storage))


def leaders(study):
    """The first line of each figure, as optuna-dashboard reads it."""
    figures = get_plotly_graph_objects(stored(study))
    return [json.loads(figure)["data"][0]["name"] for figure in figures.values()]


def test_publishes_the_verdict_the_leaderboard_the_code_and_two_figures(storage):
    study = confirmed_study(storage)
    Publisher(study, print).update()
    summary, text = Summary(study), note(study)
    assert Best(summary).export() in text
    for expected in (
        *str(summary.verdict).splitlines(),
        "| wsd | 0.9200 | 2 | 1 | 0 | 0 |",
        "A pruning signal",
    ):
        assert expected in text.replace("\\", "").replace("&emsp;", "")
    assert leaders(study) == ["wsd #2", "wsd #2"]
    attributes = study.database.storage.get_study_user_attrs(study.search.study_id)
    assert "pruning signal" in attributes["Intermediate values"]


def test_writes_only_when_something_has_changed_since_anyone_published(sqlite):
    study = confirmed_study(sqlite)
    Publisher(study, print).update()
    before = stored(study)
    another_publisher(sqlite).update(final=True)
    assert stored(study) == before

    study.adjust(Settings.read(study.settings.to_dict() | {"trials": 9}))
    another_publisher(sqlite).update()
    assert "This verdict is stale" in note(study)
    before = stored(study)
    add_trial(study, "rex:peak=0.1", outcome=Outcome.RUNNING)
    another_publisher(sqlite).update(final=True)
    assert stored(study) == before


def test_waits_a_hundred_times_its_cost_unless_final(sqlite, monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def a_second_later():
        clock.now += 1
        return clock.now

    monkeypatch.setattr(publishing, "time", SimpleNamespace(monotonic=a_second_later))
    study = new_study(sqlite, trials=9)
    publisher = Publisher(study, print)
    publisher.update()
    add_trial(study, "rex:peak=0.1", 0.8)
    clock.now += 90
    publisher.update()
    assert leaders(study) == []
    clock.now += 10
    publisher.update()
    assert leaders(study) == ["rex #0"] * 2
    add_trial(study, "wsd:peak=0.1", 0.9)
    publisher.update(final=True)
    assert leaders(study) == ["wsd #1"] * 2


@pytest.mark.parametrize("final", [False, True])
def test_never_writes_older_over_newer(storage, monkeypatch, final):
    study = new_study(storage)
    add_trial(study, "rex:peak=0.1", 0.8)
    slow = StoredStudy.open(Database(storage), "study")
    lock = slow.database.lock

    def overtaken_before_the_lock():
        add_trial(study, "wsd:peak=0.1", 0.9)
        Publisher(study, print).update()
        return lock()

    monkeypatch.setattr(slow.database, "lock", overtaken_before_the_lock)
    Publisher(slow, print).update(final=final)
    assert leaders(study) == ["wsd #1"] * 2
    assert "Best schedule: wsd" in note(study)


def test_mends_a_write_that_broke_off(postgres):
    study = new_study(postgres.new_database())
    add_trial(study, "rex:peak=0.1", 0.8)
    publisher = Publisher(study, print)

    @event.listens_for(study.database.storage.engine, "before_cursor_execute")
    def cut_the_connection_once(connection, cursor, statement, parameters, *rest):
        if "INSERT" in statement and "schedule-rates:1" in str(parameters) and not cut:
            cut.append(statement)
            cursor.connection.close()

    cut = []
    with pytest.raises(DatabaseError):
        publisher.update()
    publisher.update()
    assert leaders(study) == ["rex #0"] * 2


def test_importing_it_loads_no_heavy_library():
    heavy = {"torch", "plotly", "matplotlib", "jinja2", "optuna_dashboard"}
    program = f"import sys, lrsearch.dashboard.publishing; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
