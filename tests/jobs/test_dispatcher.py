import math
import time

import optuna
import pytest
from optuna.exceptions import UpdateFinishedTrialError
from sqlalchemy import text

import lrsearch
from lrsearch.jobs import dispatcher
from lrsearch.store.database import DatabaseError
from lrsearch.store.roster import BEATS_PER_GRACE
from tests.support.studies import Player


def near_a_tenth(spec):
    return 0.9 - 0.01 * math.log(spec.schedule.peak / 0.1) ** 2


def outlast(player, beats=BEATS_PER_GRACE + 1):
    for _ in range(beats):
        player.roster.beat()


def test_a_silent_workers_job_is_retried_with_the_same_run_and_its_late_result_is_refused(storage):
    silent, other = Player(storage, {"trials": 1}), Player(storage, {"trials": 1})
    first = silent.claim()
    outlast(other, BEATS_PER_GRACE - 1)
    assert other.claim() is None
    assert not other.dispatcher.done

    outlast(other, 1)
    retry = other.claim()
    assert (retry.trial.spec, [each.id for each in retry.earlier]) == (first.trial.spec, [first.trial.id])
    with pytest.raises(UpdateFinishedTrialError):
        silent.finish(first, 0.99)
    other.finish(retry, 0.5)
    assert lrsearch.best("study", storage).score == 0.5


def test_a_worker_that_keeps_beating_keeps_its_trial(storage):
    busy, other = Player(storage, {"trials": 1}), Player(storage, {"trials": 1})
    busy.claim()
    for _ in range(3):
        outlast(other, BEATS_PER_GRACE - 1)
        busy.roster.beat()
        assert other.claim() is None


def test_retries_are_bounded_and_can_be_raised(storage):
    settings = {"trials": 1, "faults.retries": 2}
    for _ in range(4):
        player = Player(storage, settings)
        outlast(player)
        claim = player.claim()
    assert claim is None
    assert player.dispatcher.done
    status = lrsearch.status("study", storage)
    assert (status["counts"]["lost"], status["given_up"]) == (3, 1)
    assert Player(storage, settings | {"faults.retries": 3}).claim()


def test_handing_back_costs_no_retry(storage):
    for _ in range(3):
        player = Player(storage, {"trials": 1, "faults.retries": 0})
        assert player.claim()
        player.roster.leave()


def test_a_trial_started_under_a_lock_that_was_lost_does_not_count(postgres, monkeypatch):
    storage = postgres.new_database()
    stalled, other = Player(storage, {"trials": 1}), Player(storage, {"trials": 1})
    start_trial, claims = dispatcher.start_trial, []

    def lose_the_lock_first(*arguments):
        monkeypatch.undo()
        with other.study.database.connect() as connection:
            connection.execute(
                text("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
            )
        claims.append(other.claim())
        return start_trial(*arguments)

    monkeypatch.setattr(dispatcher, "start_trial", lose_the_lock_first)
    with pytest.raises(DatabaseError) as caught:
        stalled.claim()
    assert caught.value.passing
    assert stalled.claim() is None
    other.finish(claims[0], 0.5)
    counts = lrsearch.status("study", storage)["counts"]
    assert (counts["finished"], counts["returned"], counts["running"]) == (1, 1, 0)


def test_one_worker_repeats_a_search_exactly_and_another_seed_does_not(sqlite):
    def specs(name, seed):
        study = Player(sqlite, {"trials": 14, "seed": seed}, name=name).play(near_a_tenth)
        return [trial.spec for trial in study.trials]

    assert specs("a", 0) == specs("b", 0) != specs("c", 1)


def test_a_restart_replays_no_proposal(sqlite):
    for trials in (6, 12, 18):
        study = Player(sqlite, {"trials": trials, "sampler": "random"}).play(near_a_tenth)
    assert len({trial.schedule for trial in study.trials}) == len(study.trials) == 18


def test_the_sampler_learns_to_avoid_divergence_and_a_diverged_trial_is_never_best(sqlite):
    def diverged(name, sampler):
        player = Player(sqlite, {"trials": 60, "sampler": sampler}, name=name)
        study = player.play(lambda spec: None if spec.schedule.peak > 0.04 else 0.5)
        return sum(trial.outcome == "diverged" for trial in study.trials if trial.job.startswith("sampled/"))

    assert diverged("study", "tpe") < 2 / 3 * diverged("control", "random")
    best = optuna.load_study(study_name="study", storage=sqlite).best_trial
    assert best.params["peak"] <= 0.04
    assert best.number == lrsearch.best("study", sqlite).top.number


def test_the_timeout_counts_search_time_over_restarts_and_more_time_extends(sqlite):
    def slowly(spec):
        time.sleep(0.05)
        return 0.5

    ran = len(Player(sqlite, {"trials": 8, "timeout": 0.2}).play(slowly).trials)
    assert 1 <= ran <= 4 + 2  # The baselines come even so.
    assert len(Player(sqlite, {"trials": 8, "timeout": 0.2}).play(slowly).trials) == ran
    assert len(Player(sqlite, {"trials": 8, "timeout": 1000}).play(slowly).trials) == 8


def test_a_worker_that_rejoins_with_the_old_file_leaves_an_extension_standing(sqlite):
    old = Player(sqlite, {"trials": 3, "timeout": 60}).study.settings
    study = Player(sqlite, {"trials": 9, "timeout": 600, "confirm.seeds": 5}).study
    study.adjust(old)
    assert (study.settings.trials, study.settings.timeout, study.settings.confirm.seeds) == (9, 600, 5)
    study.adjust(old, insisted=["trials"])
    assert (study.settings.trials, study.settings.timeout) == (3, 600)


def test_trials_added_through_optuna_take_no_part(sqlite):
    player = Player(sqlite, {"trials": 2})
    optuna.load_study(study_name="study", storage=sqlite).enqueue_trial({"peak": 0.1})
    assert [trial.number for trial in player.play(near_a_tenth).trials] == [1, 2]
