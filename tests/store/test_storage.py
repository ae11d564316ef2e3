from dataclasses import replace

import optuna
import pytest

import lrsearch
from lrsearch import LrsearchError
from lrsearch.records.changes import check_task
from lrsearch.store import tables
from lrsearch.store.address import parse_storage
from lrsearch.store.database import Database
from lrsearch.store.names import check_name
from tests.support.studies import Player


@pytest.mark.parametrize(
    ("typed", "password"),
    [
        ("p@ss", "p@ss"),
        ("a/b?c", "a/b?c"),
        ("100%", "100%"),
        ("p%40ss", "p@ss"),
        ("a@%40:{x}#", "a@%40:{x}#"),
    ],
)
@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_passwords_are_read_as_typed_or_escaped_and_never_shown(scheme, typed, password):
    storage = f"{scheme}://me:{typed}@db.example:5433/runs?sslmode=require"
    url = parse_storage(storage)
    assert (url.password, url.host, url.port, url.database) == (password, "db.example", 5433, "runs")
    assert parse_storage(Database(storage).secret_url) == url
    assert str(Database(storage)) == "postgresql://me:***@db.example:5433/runs?sslmode=require"


@pytest.mark.parametrize(
    "storage",
    [
        "mysql://me:hunter2@host/db",
        "postgres://me:hunter2@host:port/db",
        "a.db",
        "sqlite:///a.db?timeout=3",
        "me:hunter2@db/x",
        "sqlite:///:memory:",
    ],
)
def test_other_storages_are_refused_without_showing_a_password(storage):
    with pytest.raises(LrsearchError, match="The storage must be") as caught:
        parse_storage(storage)
    assert "hunter2" not in str(caught.value)


def test_an_at_sign_in_the_query_is_not_the_end_of_a_password():
    database = Database("postgresql://me@db:5432/runs?password=hun@ter2")
    assert (database.url.host, database.url.query["password"]) == ("db", "hun@ter2")
    assert "ter2" not in str(database)


def test_the_environment_gives_the_default_storage(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert Database().file == tmp_path / "lrsearch.db"
    monkeypatch.setenv("LRSEARCH_STORAGE", "sqlite:///other.db")
    assert Database().file == tmp_path / "other.db"


def test_a_file_name_with_odd_characters_is_the_file_that_is_written(tmp_path):
    file = tmp_path / "a {b} 100%41.db"
    Player(f"sqlite:///{file}", {"trials": 1}).play(lambda spec: 0.5)
    assert lrsearch.best("study", f"sqlite:///{file}").score == 0.5
    assert all(path.name.startswith(file.name) for path in tmp_path.iterdir())


def test_reading_creates_nothing(storage, tmp_path):
    assert lrsearch.studies(storage) == []
    with pytest.raises(LrsearchError, match="There is no study"):
        lrsearch.best("quick", storage)
    assert not tables.has_tables(Database(storage))
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes.db").write_text("Dear diary. " * 100)
    with pytest.raises(LrsearchError, match=r"notes\.db: file is not a database"):
        Player(f"sqlite:///{tmp_path / 'notes.db'}")
    assert (tmp_path / "notes.db").read_text() == "Dear diary. " * 100


def test_our_reader_agrees_with_optunas(storage):
    player = Player(storage, {"trials": 12})
    for score in (0.5, None, 0.7, 0.7, 0.6):
        player.finish(player.claim(), score)
    player.claim()
    player.study.refresh()
    theirs = optuna.load_study(study_name="study", storage=player.study.database.secret_url)
    assert [(t.number, t.state, t.attributes, t.score) for t in player.study.trials] == [
        (t.number, t.state.name, t.user_attrs, t.value) for t in theirs.trials
    ]
    for ours, trial in zip(player.study.trials, theirs.trials, strict=True):
        assert trial.params.items() <= ours.spec.values().items()
        assert list(trial.intermediate_values.values()) == ours.curve("averaged_score")
    assert lrsearch.best("study", storage).top.number == theirs.best_trial.number


def test_a_mistyped_name_lists_the_real_ones_and_case_does_not_matter(storage):
    Player(storage, {"trials": 1}, name="quick").play(lambda spec: 0.5)
    Player(storage, name="it's 100%; DROP TABLE studies")
    with pytest.raises(LrsearchError, match=r"Did you mean 'quick'\? Choose from: quick, it's 100%; DROP"):
        lrsearch.best("quik", storage)
    assert lrsearch.best("QUICK", storage).study == "quick"


def test_no_finished_trial_gives_the_counts(storage):
    player = Player(storage)
    player.finish(player.claim(), None)
    player.claim()
    with pytest.raises(LrsearchError, match="no finished trial yet: 1 running, 1 diverged"):
        lrsearch.best("study", storage)


def test_other_settings_are_refused_by_name_and_change_nothing(storage):
    stored = Player(storage).study
    with pytest.raises(LrsearchError, match=r"training\.epochs is 5 here and 2 there"):
        Player(storage, {"training.epochs": 5, "trials": 99})
    stored.refresh()
    assert stored.settings.trials == 40
    reordered = {"schedules.families": ["WSD", "polynomial", "cosine", "constant"], "trials": 99}
    assert Player(storage, reordered).study.settings.trials == 99


def test_another_task_is_refused_by_its_first_part_that_differs(storage):
    def parts(value):
        return {"layers": {"a": "same"}, "data": {"a": value}, "model": {"a": value}}

    definition = Player(storage, fingerprint=parts("old")).study.definition
    with pytest.raises(LrsearchError, match="differs in its data from"):
        check_task(definition, "study", replace(definition.task, fingerprint=parts("new")))


def test_a_file_may_lie_in_a_folder_with_a_question_mark(tmp_path, monkeypatch):
    (tmp_path / "why?").mkdir()
    monkeypatch.chdir(tmp_path / "why?")
    Player(Database().secret_url).claim()
    assert lrsearch.studies() == ["study"]
    assert [path.name for path in tmp_path.iterdir()] == ["why?"]


def test_somebody_elses_study_is_left_alone(storage):
    foreign = optuna.create_study(study_name="study", storage=Database(storage).secret_url)
    foreign.tell(foreign.ask(), 1.0)
    with pytest.raises(LrsearchError, match="is not lrsearch's"):
        Player(storage)
    assert (len(foreign.trials), foreign.user_attrs, lrsearch.studies(storage)) == (1, {}, [])


def test_a_newer_format_is_refused(storage):
    study = optuna.load_study(study_name="study", storage=Player(storage).study.database.secret_url)
    study.set_user_attr("lrsearch", study.user_attrs["lrsearch"] | {"format": 999})
    with pytest.raises(LrsearchError, match="Upgrade lrsearch"):
        lrsearch.status("study", storage)


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201, "quick-confirm"])
def test_unusable_names_are_refused(name):
    with pytest.raises(LrsearchError, match="got"):
        check_name(name)


def test_the_users_server_options_stay_and_a_stalled_transaction_is_still_cut_off(postgres, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=77s")
    with Database(postgres.new_database()).connect() as connection:
        names = ("statement_timeout", "idle_in_transaction_session_timeout")
        assert [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in names] == ["77s", "15s"]
