"""Each gets its true cause, at once and with no traceback."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import optuna
import pytest

import lrsearch
from lrsearch.store.database import Database, DatabaseError
from lrsearch.store.tables import has_tables
from tests.support.commands import until, write_toy_study
from tests.support.postgres import free_port
from tests.support.studies import Player
from tests.workers.test_faults import under_way


def without_the_right_to_write(folder, *arguments):
    """Root may write anywhere, until it gives that up."""
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*drop, Path(sys.executable).with_name("lrsearch"), *arguments]
    folder.chmod(0o555)
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    finally:
        folder.chmod(0o755)


def test_a_read_only_folder_refuses_a_run_and_still_shows_its_study(tmp_path):
    refused = without_the_right_to_write(tmp_path, "run", "quick")
    assert refused.stderr == (
        f"Error: Cannot write to the database: {tmp_path} is read-only. Give another with --storage.\n"
    )
    Player(f"sqlite:///{tmp_path}/lrsearch.db", {"trials": 2}).play(lambda spec: 0.5).database.close()
    assert "Best schedule" in without_the_right_to_write(tmp_path, "best", "study").stdout


@pytest.mark.parametrize(
    ("version", "cure"), [("v3.0.0.d", "optuna storage upgrade"), ("v99", "Upgrade Optuna")]
)
def test_the_tables_of_another_optuna(version, cure, sqlite, tmp_path):
    optuna.create_study(storage=sqlite)
    with closing(sqlite3.connect(tmp_path / "studies.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = ?", [version])
    with pytest.raises(lrsearch.LrsearchError, match=f"^The database .* another version of Optuna.*{cure}"):
        Player(sqlite)


def test_a_file_that_is_deleted_mid_run_stops_the_run_and_is_not_made_again(tmp_path, lrsearch_command):
    run = lrsearch_command("run", write_toy_study(tmp_path, epochs=1000, pause=0.05), "--workers", 1)
    until(lambda: under_way(f"sqlite:///{tmp_path}/lrsearch.db"))
    (tmp_path / "lrsearch.db").unlink()
    assert "lrsearch.db was deleted or replaced" in run.wait(1).stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "lrsearch.db").exists()


@pytest.mark.parametrize(("key", "value"), [("lrsearch_note", "a"), ("LRSEARCH", 1), ("lrsearch", {"a": 1})])
def test_another_programs_study_may_have_attributes_named_like_ours(key, value, storage):
    optuna.create_study(study_name="theirs", storage=Database(storage).secret_url).set_user_attr(key, value)
    Player(storage, {"trials": 1}).play(lambda spec: 0.5)
    assert lrsearch.studies(storage) == ["study"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sslmode=require", "does not support SSL"),
        ("sslmode=requir", "invalid sslmode"),
        ("options=-cx=1", '"x"'),
    ],
)
def test_a_connection_that_can_never_work_is_not_waited_for(query, cause, host, postgres):
    storage = postgres.new_database().replace("127.0.0.1", host)
    with pytest.raises(DatabaseError, match=cause) as caught:
        has_tables(Database(f"{storage}?{query}"))
    assert not caught.value.passing


def test_a_server_that_is_not_up_yet_is():
    with pytest.raises(DatabaseError) as caught:
        has_tables(Database(f"postgresql://me@localhost:{free_port()}/x"))
    assert caught.value.passing
