from collections import Counter

import pytest

from lrsearch.records.job_keys import kind_of, may_prune
from lrsearch.schedules import FAMILIES
from lrsearch.strategy import search_order
from tests.support.studies import Player


def wsd_wins(spec):
    return 0.8 + 0.05 * (spec.schedule.family == "wsd") + spec.params["weight_decay"]


@pytest.mark.parametrize("families", [["constant", "cosine", "wsd"], list(FAMILIES)], ids=["three", "all"])
def test_forced_trials_take_at_most_two_fifths_of_any_budget_even_as_it_grows(sqlite, families):
    for budget in (1, 2, 3, 5, 19, 20, 21, 30, 70):
        settings = {"trials": budget, "schedules.families": families, "sampler": "random"}
        trials = Player(sqlite, settings).play(wsd_wins).trials
        assert len(trials) == budget
        assert sum(kind_of(trial.job) != "sampled" for trial in trials) <= 0.4 * budget
    assert {trial.spec.schedule.family for trial in trials} == set(families)


def test_every_family_is_heard_before_the_sampler_and_baselines_get_an_unpruned_sweep(sqlite):
    trials = Player(sqlite, {"trials": 40}).play(wsd_wins).trials
    opening = trials[: next(trial.number for trial in trials if kind_of(trial.job) == "sampled")]
    assert Counter(trial.family for trial in opening) == {
        "constant": 4,
        "cosine": 4,
        "polynomial": 3,
        "wsd": 3,
    }
    for baseline in ("constant", "cosine"):
        sweep = [trial for trial in opening if trial.family == baseline]
        peaks = sorted(trial.schedule.peak for trial in sweep)
        assert peaks == pytest.approx([0.01 * 30**position for position in (1 / 8, 3 / 8, 5 / 8, 7 / 8)])
        assert not any(may_prune(trial.job) for trial in sweep)


def test_baselines_get_the_leaders_weight_decay_so_that_its_gain_is_not_credited_to_a_shape(sqlite):
    settings = {"trials": 40, "training.weight_decay": {"low": 1e-5, "high": 1e-2, "log": True}}
    *earlier, constant, cosine = Player(sqlite, settings).play(wsd_wins).trials
    leader = max(earlier, key=lambda trial: trial.score)
    assert (constant.family, cosine.family, leader.family) == ("constant", "cosine", "wsd")
    for rematch in (constant, cosine):
        assert rematch.spec.params["weight_decay"] == leader.spec.params["weight_decay"]
        assert rematch.schedule.warmup == leader.schedule.warmup


def test_many_families_do_not_crowd_out_the_baselines_sweeps(sqlite):
    trials = Player(sqlite, {"trials": 40, "schedules.families": list(FAMILIES)}).play(wsd_wins).trials
    assert Counter(t.family for t in trials if kind_of(t.job) == "sweep") == {"constant": 3, "cosine": 3}


def test_a_timeout_cuts_the_openings_short_and_still_ends_with_the_rematches(sqlite, monkeypatch):
    monkeypatch.setattr(search_order, "busy_seconds", lambda trials: len(list(trials)))
    trials = Player(sqlite, {"trials": 1000, "timeout": 20}).play(wsd_wins).trials
    kinds = [kind_of(trial.job) for trial in trials]
    assert kinds == ["sweep"] * 6 + ["opening"] * 2 + ["sampled"] * 12 + ["rematch"] * 2


def test_fixed_values_ranges_and_named_schedules_reach_the_trials(sqlite):
    settings = {
        "trials": 12,
        "schedules.families": ["cosine"],
        "schedules.warmup": 0.1,
        "schedules.per_epoch": True,
        "schedules.cosine.floor": {"low": 0.2, "high": 0.3},
        "schedules.named.Mine": "linear:peak=5",
    }
    named, *searched = Player(sqlite, settings).play(wsd_wins).trials
    assert (named.name, named.schedule.family, named.schedule.peak, len(searched)) == (
        "Mine",
        "linear",
        5,
        12,
    )
    assert {(trial.schedule.warmup, trial.schedule.stairs) for trial in searched} == {(0.1, 2)}
    floors = {trial.schedule.shape["floor"] for trial in searched}
    assert len(floors) > 6
    assert all(0.2 <= floor <= 0.3 for floor in floors)
