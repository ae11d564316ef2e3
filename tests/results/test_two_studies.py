import random

import pytest

import lrsearch
from lrsearch import LrsearchError, Schedule
from lrsearch.config.runs import confirmation_seed
from lrsearch.results.comparison import Finding
from lrsearch.results.verdict import Candidate, paired_gain
from tests.support.studies import Player


def play(storage, name, level, noise=0.001, seeds=6, overrides=None, **task):
    """Seeds matter far more than the studies do, so only pairs can tell those apart."""

    def score(spec):
        own = random.Random(f"{name} {spec}").gauss(0, noise)
        return level + random.Random(spec.seed).gauss(0, 0.02) * (spec.seed in fresh) + own

    settings = {"trials": 4, "confirm.seeds": seeds, "schedules.families": ["cosine"]} | (overrides or {})
    player = Player(storage, settings, name=name, **task)
    fresh = {confirmation_seed(0, index) for index in range(100)}
    player.play(score)


@pytest.mark.parametrize(("direction", "better"), [("maximize", "adamw"), ("minimize", "sgd")])
def test_the_better_answer_is_named_whichever_comes_first(storage, direction, better):
    for name, level in (("sgd", 0.8), ("adamw", 0.81)):
        play(storage, name, level, metric="score", direction=direction, overrides={"confirm.margin": 0.003})
    found = lrsearch.compare("sgd", "adamw", storage)
    assert (found.better, found.seeds) == (better, 6)
    assert 0.007 < found.gain.low < 0.01 < found.gain.high < 0.013
    assert str(found) == str(lrsearch.compare("adamw", "sgd", storage))
    assert f", {better} is better, with a gain of +0.0" in str(found)


def test_an_undecided_comparison_says_what_would_settle_it_and_that_does(sqlite, lrsearch_command):
    play(sqlite, "a", 0.8, seeds=2)
    play(sqlite, "-b", 0.8, seeds=3)
    found = lrsearch.compare("a", "-b", sqlite)
    commands = [sentence.command for sentence in found.sentences[1:]]
    assert (found.finding, found.better) == ("undecided", None)
    assert f"lrsearch extend --seeds {found.gain.seeds_needed} --storage {sqlite} -- -b" in commands
    for name in ("a", "-b"):
        play(sqlite, name, 0.8, seeds=max(8, found.gain.seeds_needed))
    assert (
        lrsearch_command("compare", "--json", "--storage", sqlite, "--", "a", "-b").json()["finding"]
        == "equivalent"
    )
    assert (
        "is equivalent within 0.003"
        in lrsearch_command("compare", "--storage", sqlite, "--", "a", "-b").wait().stdout
    )


def parts(targets="same", metric=0.5, train="same", label="{}"):
    return {
        "data": {"train inputs": train, "validation targets": targets},
        "metric": {f"256 logits  {label}": {"values": [metric], "within": 1e-4}},
    }


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"metric": "f1"}, "one is to maximize accuracy, the other to maximize f1"),
        ({"direction": "minimize"}, "metrics differ"),
        ({"fingerprint": parts(targets="other")}, "differ in their validation data"),
        ({"fingerprint": parts(metric=0.4, label='{"width": 2}')}, "differ in their metric"),
        ({"seeds": 0}, "'b' has not run on fresh seeds. Give it some: lrsearch extend b --seeds 4"),
    ],
)
def test_studies_that_measure_different_things_are_refused(sqlite, other, message):
    play(sqlite, "a", 0.8, fingerprint=parts())
    play(sqlite, "b", 0.8, **other)
    with pytest.raises(LrsearchError, match=message):
        lrsearch.compare("a", "b", sqlite)


def test_other_training_data_is_no_obstacle_and_what_cannot_be_checked_is_said(sqlite):
    for name, fingerprint in (("a", parts()), ("b", parts(train="more")), ("loop", {})):
        play(sqlite, name, 0.8, fingerprint=fingerprint)
    assert "do not record" not in str(lrsearch.compare("a", "b", sqlite))
    assert "do not record" in str(lrsearch.compare("a", "loop", sqlite))
    with pytest.raises(LrsearchError, match="two different studies"):
        lrsearch.compare("a", "A", sqlite)


def test_answers_that_were_picked_by_luck_are_seldom_called_better():
    """The worst case: one study chose among four equals, by these very seeds, and the other had no choice."""
    noise, schedule = random.Random(0), Schedule("cosine", peak=1)

    def candidate():
        return Candidate(0, "", schedule, False, {seed: noise.gauss(0, 1) for seed in range(8)})

    def false_claims(pairs):
        picks = (max((candidate() for _ in range(4)), key=lambda each: each.score) for _ in range(1000))
        gains = (paired_gain(pick, candidate(), 1, pairs, 0.9, 0.0, 0.01) for pick in picks)
        return sum(gain.finding is Finding.BETTER for gain in gains)

    assert false_claims(4) <= 25 < false_claims(1)  # One side of a 95% interval.
