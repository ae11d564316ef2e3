from collections import Counter

import pytest

import lrsearch
from lrsearch.records.job_keys import kind_of, may_prune
from lrsearch.strategy import search_order
from tests.strategy.landscapes import landscape, mean_rate, play


@pytest.mark.parametrize("sampler", ["curve", "tpe"])
def test_trials_stay_exact_as_they_grow_and_baselines_take_a_small_share(sqlite, sampler):
    for total in (1, 2, 3, 5, 19, 20, 21, 30):
        trials = play(sqlite, landscape(), {"trials": total, "sampler": sampler}).trials
        assert len(trials) == total
        baselines = [trial for trial in trials if kind_of(trial.job) == "baseline"]
        assert 2 * (total > 3) <= len(baselines) <= max(2, 0.3 * total)
        assert not any(trial.spec.length for trial in trials)


@pytest.mark.parametrize("sampler", ["curve", "random"])
def test_baselines_come_last_unpruned_and_as_well_tuned_as_the_leader(sqlite, sampler):
    score = landscape()

    def with_decay(spec):
        return score(spec) + 5 * spec.params["weight_decay"]

    settings = {"trials": 30, "sampler": sampler, "training.weight_decay": {"low": 0.0, "high": 0.01}}
    baselines = play(sqlite, with_decay, settings).trials[-6:]
    assert Counter(trial.family for trial in baselines) == {"constant": 3, "cosine": 3}
    assert not any(may_prune(trial.job) for trial in baselines)
    for family in ("constant", "cosine"):
        best = max((trial for trial in baselines if trial.family == family), key=lambda trial: trial.score)
        assert best.spec.params["weight_decay"] > 0.008
        assert 0.018 < mean_rate(best.schedule) < 0.05


def test_a_timeout_still_ends_with_the_baselines(sqlite, monkeypatch):
    monkeypatch.setattr(search_order, "busy_seconds", lambda trials: len(list(trials)))
    settings = {"trials": 1000, "timeout": 12, "confirm.seeds": 2}
    kinds = [kind_of(trial.job) for trial in play(sqlite, landscape(), settings).trials]
    assert kinds == ["sampled"] * 12 + ["baseline"] * 4
    assert not lrsearch.best("study", sqlite).verdict.stale


def test_fixed_values_ranges_and_named_schedules_reach_the_trials(sqlite):
    settings = {
        "trials": 12,
        "training.epochs": 2,
        "schedules.families": ["cosine"],
        "schedules.peak": 0.05,
        "schedules.warmup": 0.1,
        "schedules.per_epoch": True,
        "schedules.cosine.floor": {"low": 0.2, "high": 0.3},
        "schedules.named.Mine": "linear:peak=5",
    }
    named, *searched = play(sqlite, landscape(), settings).trials
    assert (named.name, named.schedule.family, named.schedule.peak, len(searched)) == (
        "Mine",
        "linear",
        5,
        12,
    )
    assert {(each.schedule.peak, each.schedule.warmup, each.schedule.stairs) for each in searched} == {
        (0.05, 0.1, 2)
    }
    floors = {trial.schedule.shape["floor"] for trial in searched}
    assert len(floors) > 6
    assert all(0.2 <= floor <= 0.3 for floor in floors)
