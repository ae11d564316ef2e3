"""Real processes and real databases, made to fail."""

import os
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, nullcontext, suppress

import optuna
import psutil
import pytest
from optuna.trial import TrialState

import lrsearch
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from tests.support.commands import TOY_TASK, until, write_toy_study
from tests.support.postgres import PASSWORD, Postgres

RESULT_STATES = (TrialState.COMPLETE, TrialState.PRUNED)


@pytest.fixture(params=["sqlite", "postgresql", "pgbouncer"])
def storage(request, sqlite):
    if request.param == "sqlite":
        yield sqlite
        return
    server = request.getfixturevalue("postgres")
    with behind(server, pooler=request.param == "pgbouncer") as url:
        yield url


def behind(server, pooler):
    return server.pooled(server.new_database()) if pooler else nullcontext(server.new_database())


def stored_trials(storage, name="toy"):
    """The trials so far: none while the study, or the database, is not there."""
    with closing(Database(storage)) as database, suppress(lrsearch.LrsearchError):
        study = StoredStudy.open(database, name)
        study.refresh()
        return study.trials + study.confirmation_trials
    return []


def under_way(storage, epochs=1):
    return [t for t in stored_trials(storage) if t.outcome == "running" and t.epochs >= epochs]


def assert_exactly(storage, results, name="toy"):
    """Counted through plain Optuna, which shares no code with our reader."""
    trials = optuna.load_study(study_name=name, storage=Database(storage).secret_url).trials
    jobs = Counter(trial.user_attrs["job"] for trial in trials if trial.state in RESULT_STATES)
    assert list(jobs.values()) == [1] * results
    assert {trial.user_attrs["job"] for trial in trials} == set(jobs)
    assert all(trial.state.is_finished() for trial in trials)
    return trials


def worker_of(command):
    [child] = until(psutil.Process(command.process.pid).children)
    return child


def test_workers_in_any_time_zone_make_one_study_of_distinct_trials_in_an_empty_database(
    storage, tmp_path, lrsearch_command
):
    # More workers than the pooler has connections, for longer than their grace.
    zones = ("Pacific/Kiritimati", "Pacific/Pago_Pago", "UTC", "Asia/Kathmandu")
    study = write_toy_study(tmp_path, trials=24, seeds=2, pause=0.4)
    arguments = ("run", study, "--workers", 1, "--storage", storage, "--set", "faults.grace=12", "--json")
    commands = [lrsearch_command(*arguments, env={"TZ": zone, "PGTZ": zone}) for zone in zones]
    answers = [command.json() for command in commands]

    assert optuna.get_all_study_names(Database(storage).secret_url) == ["toy", "toy-confirm"]
    trials = assert_exactly(storage, 24)
    assert len(trials) == len({str(trial.params) for trial in trials}) == 24
    assert len({trial.user_attrs["worker"] for trial in trials}) > 1
    assert_exactly(storage, 2 * len(answers[0]["verdict"]["candidates"]), "toy-confirm")
    assert all(answer == answers[0] for answer in answers)


def test_a_killed_workers_trial_resumes_and_equals_an_unbroken_run(storage, tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, trials=1, epochs=12, pause=0.1, more="faults.checkpoint_every = 0")
    run = lrsearch_command("run", study, "--workers", 1, "--storage", storage)
    until(lambda: under_way(storage, epochs=3))
    worker_of(run).kill()
    run.wait()

    assert_exactly(storage, 1)
    lost, retry = stored_trials(storage)
    assert (lost.outcome, retry.outcome) == ("lost", "finished")
    assert retry.spec == lost.spec
    # The same timings can only have come from the checkpoint.
    assert retry.curve("seconds")[:2] == lost.curve("seconds")[:2]
    unbroken = lrsearch.train(study, trial=retry.number, storage=storage, overrides={"options.pause": 0.0})
    assert [epoch.loss for epoch in unbroken.epochs] == retry.curve("loss")
    assert unbroken.score == retry.score
    assert not list((tmp_path / "checkpoints").iterdir())
    assert lrsearch.status("toy", storage)["last_failure"]["kind"] == "lost"


def test_a_worker_paused_past_its_grace_drops_its_result_and_goes_on(storage, tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, trials=4, epochs=8, pause=0.15, more='pruner = "none"')
    sleeper = lrsearch_command("run", study, "--workers", 1, "--storage", storage)
    [taken] = until(lambda: under_way(storage))
    paused = worker_of(sleeper)
    pause_outside_a_write(paused, storage)

    other = lrsearch_command("worker", "toy", "--task", TOY_TASK, "--workers", 1, "--storage", storage)
    until(lambda: stored_trials(storage)[taken.number].outcome == "lost")
    paused.resume()
    sleeper.wait(), other.wait()

    assert_exactly(storage, 4)
    trials = stored_trials(storage)
    assert trials[taken.number].outcome == "lost"
    assert any(trial.worker == taken.worker and trial.outcome == "finished" for trial in trials)


def pause_outside_a_write(process, storage):
    """Nothing can take SQLite's write lock from a paused process: the others would simply wait."""
    file = Database(storage).file
    while True:
        process.suspend()
        until(lambda: process.status() == psutil.STATUS_STOPPED)
        with suppress(sqlite3.OperationalError):
            if file:
                with closing(sqlite3.connect(file, timeout=0)) as connection:
                    connection.execute("BEGIN IMMEDIATE")
            return
        process.resume()


@pytest.mark.parametrize("pooler", [False, True], ids=["postgresql", "pgbouncer"])
def test_workers_wait_for_a_late_database_and_sit_out_its_restarts(pooler, tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, trials=20, seeds=2, pause=0.06)
    with Postgres() as server, behind(server, pooler) as storage:
        server.stop()
        run = lrsearch_command("run", study, "--workers", 2, "--storage", storage, "--json")
        until(lambda: "Waiting for the database" in run.stderr)
        server.start()
        for reached, outage in ((4, 0), (14, 4)):
            until(lambda reached=reached: len(stored_trials(storage)) >= reached)
            server.stop()
            time.sleep(outage)  # The second is longer than the grace period.
            server.start()
        answer = run.json()

        assert_exactly(storage, 20)
        assert_exactly(storage, 2 * len(answer["verdict"]["candidates"]), "toy-confirm")
        assert lrsearch.status("toy", storage)["counts"]["lost"] == 0
    assert PASSWORD not in run.stderr


@pytest.mark.parametrize(
    ("send", "number", "status", "workers"),
    [
        (os.killpg, signal.SIGINT, 130, 1),
        (os.kill, signal.SIGTERM, 143, 2),
        (os.killpg, signal.SIGHUP, 129, 1),
        (os.kill, signal.SIGKILL, -9, 1),
    ],
    ids=["ctrl-c", "sigterm", "terminal-closed", "supervisor-killed"],
)
def test_stopping_hands_trials_back_and_leaves_no_child(
    send, number, status, workers, tmp_path, lrsearch_command
):
    storage = f"sqlite:///{tmp_path / 'lrsearch.db'}"
    run = lrsearch_command("run", write_toy_study(tmp_path, epochs=1000, pause=0.2), "--workers", workers)
    until(lambda: len(under_way(storage)) == workers)
    children = psutil.Process(run.process.pid).children(recursive=True)
    send(run.process.pid, number)
    run.wait(status)

    if number == signal.SIGKILL:
        until(lambda: not any(map(is_alive, children)))
    assert not any(map(is_alive, children))
    assert [trial.outcome for trial in stored_trials(storage)] == ["returned"] * workers
    assert lrsearch.status("toy", storage)["workers"] == []
    assert "Traceback" not in run.stderr


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_repeated_crashes_stop_a_worker_with_the_cause_and_lose_no_trial(tmp_path, lrsearch_command):
    storage, flag = f"sqlite:///{tmp_path / 'lrsearch.db'}", tmp_path / "broken"
    study = write_toy_study(tmp_path, trials=8, pause=0.1)
    run = lrsearch_command("run", study, "--workers", 1, env={"TOY_TASK_BREAKS_IF_EXISTS": str(flag)})
    until(lambda: stored_trials(storage))
    flag.touch()
    assert "3 crashes in a row" in run.wait(1).stderr
    assert "RuntimeError: the toy broke" in run.stderr

    status = lrsearch.status("toy", storage)
    assert status["counts"]["crashed"] == 3
    assert "the toy broke" in status["last_failure"]["message"]
    lrsearch_command("run", study, "--workers", 1).wait()
    assert_exactly(storage, 8)


def test_no_password_shows_in_titles_output_or_the_database(postgres, tmp_path, lrsearch_command):
    storage = postgres.new_database()
    study = write_toy_study(tmp_path, trials=3, seeds=2, pause=0.1)
    run = lrsearch_command("run", study, "--workers", 1, "--storage", storage)
    until(lambda: stored_trials(storage))
    titles = [" ".join(process.cmdline()) for process in (psutil.Process(run.process.pid), worker_of(run))]
    assert "tester:***@" in titles[0]
    run.wait()

    wrong = lrsearch_command("worker", "toy", "--storage", storage.replace("w?rd", "w?rd2")).wait(1)
    assert "password authentication failed" in wrong.stderr
    misplaced = lrsearch_command("best", storage, "--storage", storage).wait(1)
    loaded = optuna.load_study(study_name="toy", storage=Database(storage).secret_url)
    stored = str([loaded.user_attrs, loaded.trials])
    for text in (*titles, run.stdout, run.stderr, wrong.stderr, misplaced.stderr, stored):
        assert "s3cr" not in text
