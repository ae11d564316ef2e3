"""What the model says of each choice, against made-up scores whose truth is known."""

import math
from dataclasses import replace

import pytest

import lrsearch
from lrsearch.dashboard.page import overview
from lrsearch.results.summary import Summary
from lrsearch.schedules import FAMILIES
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from tests.dashboard.studies import Page
from tests.strategy.landscapes import landscape, play

PARAMS = {
    "params.idle": {"low": 0.0, "high": 1.0},
    "params.dropout": {"low": 0.0, "high": 0.5},
    "params.kind": ["a", "b", "c"],
}


def scoring(noise):
    def score(spec):
        own = 0.2 * (spec.params["dropout"] - 0.2) ** 2 + 0.03 * (spec.params["kind"] == "b")
        return landscape(noise=noise)(spec) - own

    return score


@pytest.mark.parametrize("sign", [1, -1])
def test_what_is_called_as_good_is_and_what_is_called_worse_is(sqlite, sign):
    settings = PARAMS | {
        "trials": 50,
        "sampler": "random",
        "schedules.families": ["linear"],
        "confirm.margin": 0.005,
    }
    settings["schedules.peak"] = {"low": 0.02, "high": 0.2, "log": True}
    direction = "maximize" if sign > 0 else "minimize"
    study = play(
        sqlite, lambda spec: sign * scoring(0.001)(spec), settings, direction=direction, metric="score"
    )
    best, true = lrsearch.best("study", sqlite), scoring(0)
    effects, spec = {effect.name: effect for effect in best.effects}, study.trials[best.number].spec
    assert list(effects) == ["peak", "warmup", "idle", "dropout", "kind"]

    def loss(name, value):
        if name == "peak":
            return true(spec) - true(replace(spec, schedule=spec.schedule.replace(peak=value)))
        return true(spec) - true(replace(spec, params={**spec.params, name: value}))

    for name in ("peak", "dropout"):
        assert max(loss(name, end) for end in effects[name].ends) < 0.006
        value, said = effects[name].worst
        assert said == pytest.approx(loss(name, value), rel=0.6)
    low, high = effects["peak"].ends
    assert math.log(high / low) > 0.4
    assert str(effects["peak"]).startswith(f"Any peak from {low} to {high} is as good. With ")
    assert (effects["idle"].worst, effects["idle"].ends[1] - effects["idle"].ends[0] > 0.5) == (None, True)
    assert str(effects["kind"]).startswith(
        "For kind, a and c are as good. With b, expect to lose roughly 0.0"
    )
    assert best.to_dict()["effects"][0] == {
        "name": "peak",
        "as_good": [low, high],
        "text": str(effects["peak"]),
    }


def test_two_trials_are_too_few_to_say_anything(sqlite):
    play(sqlite, landscape(), {"trials": 2})
    assert lrsearch.best("study", sqlite).effects == []


@pytest.mark.parametrize("family", FAMILIES)
def test_any_family_can_be_the_answer_even_with_no_margin_and_a_value_outside_its_range(sqlite, family):
    settings = {"trials": 3, "confirm.margin": 0, "schedules.named.today": f"{family}:peak=0.07"}
    settings |= {
        "schedules.families": ["linear"],
        "schedules.warmup": {"low": 0.01, "high": 0.2, "log": True},
    }
    settings["schedules.named.today"] += ",multipliers=1:0.5" * bool(FAMILIES[family].feedback)
    settings["schedules.named.other"] = "constant:peak=0.01"
    play(sqlite, lambda spec: landscape()(spec) + 0.09 * (spec.schedule.peak == 0.07), settings)
    best = lrsearch.best("study", sqlite)
    assert (best.number, best.to_dict()["effects"][0]["name"]) == (0, "peak")
    assert (
        "effect-1"
        in Page(overview(Summary(StoredStudy.open(Database(sqlite), "study")), has_siblings=False)).figures
    )
