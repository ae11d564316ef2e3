"""A loop that knows nothing of packs or torch goes through the door."""

import math
import subprocess
import sys

import optuna
import pytest
from sqlalchemy import event

import lrsearch
from lrsearch.jobs.queue import JobQueue
from lrsearch.records.epochs import EpochResult
from tests.support.commands import until
from tests.support.studies import Player


def new_queue(storage, overrides):
    player = Player(storage, overrides, metric="error", direction="minimize")
    player.roster.leave()
    return JobQueue(player.study, "cpu", "mine")


def epoch(score):
    return EpochResult(1.0, score, score, 0.1, {"tokens": 7})


def test_a_plain_loop_gets_a_budget_pruning_retries_and_a_verdict(storage):
    crashed = False
    with new_queue(storage, {"trials": 20, "training.epochs": 5, "confirm.seeds": 2}) as queue:
        for job in queue:
            if not crashed:
                crashed = job.crash(OSError("once")) is None
                continue
            for number in range(1, 6):
                job.report(epoch(math.log(job.spec.schedule.peak / 0.05) ** 2 + 1 / number))
                if job.should_stop():
                    break
            job.finish(test_score=0.5 if job.wants_test_score else None)

    best, counts = lrsearch.best("study", storage), lrsearch.status("study", storage)["counts"]
    assert (counts["finished"] + counts["pruned"], counts["crashed"], counts["pruned"] > 0) == (20, 1, True)
    assert (best.chosen_by, best.verdict.candidates[0].test_score) == ("verdict", 0.5)
    assert best.schedule.peak == pytest.approx(0.05, rel=0.4)
    assert best.top.curve("tokens") == [7] * 5


def test_what_the_pruner_notes_after_the_last_report_is_stored_too(sqlite):
    with new_queue(sqlite, {"trials": 20, "training.epochs": 9, "pruner": "hyperband"}) as queue:
        for job in queue:
            while len(job.history) < 9 and not job.pruned:
                job.report(epoch(job.spec.schedule.peak))
                until(lambda job=job: job.stored == len(job.history))
                job.should_stop()
            job.finish()
    pruned = optuna.load_study(study_name="study", storage=sqlite).get_trials(
        states=[optuna.trial.TrialState.PRUNED]
    )
    assert pruned
    assert all(trial.user_attrs["pruner_notes"] for trial in pruned)


def test_leaving_hands_the_open_job_back(sqlite):
    with new_queue(sqlite, {"trials": 1}) as queue:
        next(iter(queue)).report(epoch(0.5))
    assert lrsearch.status("study", sqlite)["counts"]["returned"] == 1


def test_a_report_writes_only_its_own_epoch_and_a_reader_sees_them_all(storage):
    written, settings = [], {"trials": 1, "training.epochs": 120, "faults.grace": 600}
    reader = Player(storage, settings).study
    with new_queue(storage, settings) as queue:
        [job] = queue.wait_for(1)

        @event.listens_for(queue._database.storage.engine, "before_cursor_execute")
        def count(connection, cursor, statement, parameters, *more):
            written.extend([len(str(parameters))] * statement.startswith(("INSERT", "UPDATE")))

        for number in range(1, 121):
            job.report(epoch(number))
            if number % 4 == 0:
                until(lambda number=number: job.stored == number)
            if number % 48 == 0:
                reader.refresh()
                assert reader.trials[0].curve("score") == list(range(1, number + 1))
        assert max(written) < 1000
        job.finish()

    [trial] = optuna.load_study(study_name="study", storage=reader.database.secret_url).trials
    assert (
        trial.user_attrs["history"]["score"]
        == list(trial.intermediate_values.values())
        == list(range(1, 121))
    )
    assert trial.system_attrs == {}


def test_it_imports_no_torch():
    code = "import sys, lrsearch.jobs.queue; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
