import math
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lrsearch
from lrsearch import Schedule
from lrsearch.config.runs import confirmation_seed
from lrsearch.results.comparison import measure_gain
from lrsearch.results.verdict import Candidate, decide
from lrsearch.schedules import FAMILIES
from tests.support.studies import Player

NAMES = ("constant", "cosine", "wsd", "polynomial", "linear")
NOISE = 0.003


def simulate(generator, seeds, gains, margin):
    candidates = [
        Candidate(
            number,
            name,
            Schedule(name, peak=0.1),
            is_baseline=number < 2,
            scores=dict(enumerate(generator.normal(0.9 + gain, NOISE, seeds).tolist())),
        )
        for number, (name, gain) in enumerate(zip(NAMES, gains, strict=False))
    ]
    return decide(candidates, 1, margin)


@pytest.mark.parametrize(("candidates", "seeds"), [(3, 2), (4, 4), (5, 20)])
def test_identical_candidates_are_called_better_at_most_one_time_in_twenty(candidates, seeds):
    generator = np.random.default_rng(0)
    # With no margin, nothing but the interval holds a false claim back.
    decisions = [simulate(generator, seeds, [0] * candidates, margin=0) for _ in range(1000)]
    assert np.mean([any(c.finding == "better" for c in d.comparisons) for d in decisions]) <= 0.05


def test_twenty_seeds_find_a_gain_of_two_standard_deviations():
    generator = np.random.default_rng(0)
    decisions = [simulate(generator, 20, [0, 0, 2 * NOISE, 0, 0], margin=0.003) for _ in range(500)]
    found = [d.winner.name == "wsd" and all(c.finding == "better" for c in d.comparisons) for d in decisions]
    assert np.mean(found) >= 0.8


def test_the_interval_is_scipys_paired_one_at_the_corrected_level():
    ours, theirs = [0.91, 0.915, 0.908, 0.912], [0.90, 0.909, 0.901, 0.902]
    expected = stats.ttest_rel(ours, theirs).confidence_interval(1 - 0.05 / 5)
    gain = measure_gain(np.subtract(ours, theirs).tolist(), comparisons=5, margin=0.003)
    assert (gain.low, gain.high) == pytest.approx(expected)


def test_the_seeds_asked_for_usually_decide_it():
    pilot = measure_gain([0.009, 0.001, 0.008, 0.002], comparisons=5, margin=0.002)
    assert pilot.finding == "undecided"
    generator = np.random.default_rng(0)
    samples = generator.normal(0.005, math.sqrt(50e-6 / 3), (300, pilot.seeds_needed))
    assert (
        0.65 < np.mean([measure_gain(row.tolist(), 5, 0.002).finding == "better" for row in samples]) < 0.95
    )


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scoring(means, noise=0.0002):
    def score(spec):
        luck = random.Random(f"{spec.seed} {spec.schedule.label()}").gauss(0, noise)
        return means.get(spec.schedule.family, 0.8) + luck

    return score


def wavering(score, family, by=0.005):
    """One family gains and loses `by` in turn on the confirmation's seeds, so a small gap stays undecided."""
    swings = {confirmation_seed(0, index): by * (-1) ** index for index in range(100)}
    return lambda spec: score(spec) + swings.get(spec.seed, 0) * (spec.schedule.family == family)


def play(score, overrides=None, **more):
    return Player(None, {"trials": 15, "confirm.seeds": 4} | (overrides or {}), **more).play(score)


def findings(best):
    return {c.baseline.name: c.finding for c in best.verdict.decision.comparisons}


def test_finalists_and_baselines_run_once_each_on_the_same_fresh_seeds():
    study = play(scoring({"wsd": 0.92, "cosine": 0.91, "polynomial": 0.90}))
    seeds = {}
    for trial in study.confirmation_trials:
        seeds.setdefault(trial.family, []).append(trial.spec.seed)
    assert seeds.keys() == {"wsd", "cosine", "constant"}
    assert seeds["wsd"] == seeds["cosine"] == seeds["constant"]
    assert len(set(seeds["wsd"]) - {trial.spec.seed for trial in study.trials}) == 4

    best = lrsearch.best("study")
    assert (best.schedule.family, best.chosen_by) == ("wsd", "verdict")
    assert findings(best) == {"constant": "better", "cosine": "better"}
    assert "Against the best cosine schedule, wsd is better, with a gain of +0.0" in str(best.verdict)
    assert "seed noise only" in str(best.verdict)


def test_an_equivalent_baseline_is_recommended_and_the_top_trial_stays_beside_it():
    play(scoring({"wsd": 0.911, "cosine": 0.910}, noise=0.0001))
    best = lrsearch.best("study")
    assert findings(best) == {"constant": "better", "cosine": "equivalent"}
    assert (best.schedule.family, best.top.family) == ("cosine", "wsd")
    assert "so use the simpler cosine" in str(best.verdict)
    assert repr(best.verdict).startswith("Use cosine")


def test_an_undecided_verdict_gives_the_command_and_more_seeds_keep_the_old_runs():
    score = wavering(scoring({"wsd": 0.916, "cosine": 0.910}), "cosine")
    first = [trial.id for trial in play(score, name="my study").confirmation_trials]
    best = lrsearch.best("my study")
    gain = best.verdict.decision.comparisons[1].gain
    assert gain.finding == "undecided"
    assert f"lrsearch extend 'my study' --seeds {gain.seeds_needed} --storage sqlite:///" in str(best.verdict)

    study = play(score, {"confirm.seeds": 6}, name="my study")
    assert [trial.id for trial in study.confirmation_trials][: len(first)] == first
    assert len(study.confirmation_trials) == len(first) * 6 // 4
    play(score, {"confirm.seeds": 2}, name="my study")
    assert lrsearch.best("my study").verdict.seeds == 6


def test_extending_the_search_makes_the_verdict_stale_until_it_is_redone():
    score = scoring({"wsd": 0.911, "cosine": 0.910})
    play(score)
    player = Player(None, {"trials": 18, "confirm.seeds": 4})
    best = lrsearch.best("study")
    assert (best.verdict.stale, best.chosen_by, best.number) == (True, "top trial", best.top.number)
    assert "stale" in str(best.verdict)
    player.play(score)
    assert not lrsearch.best("study").verdict.stale


def test_test_accuracy_is_reported_and_decides_nothing():
    player = Player(None, {"trials": 15, "confirm.seeds": 3})
    player.play(scoring({"wsd": 0.92, "cosine": 0.91}), test_score=scoring({"constant": 0.99}, noise=0))
    best = lrsearch.best("study")
    assert best.schedule.family == "wsd"
    assert {c.name: c.test_score for c in best.verdict.candidates}["constant"] == pytest.approx(0.99)


def test_a_smaller_metric_wins_when_it_is_minimised():
    play(scoring({"wsd": 0.1, "cosine": 0.2}), direction="minimize")
    best = lrsearch.best("study")
    assert (best.schedule.family, best.leaderboard[0].name) == ("wsd", "wsd")
    assert best.verdict.decision.comparisons[1].gain.mean == pytest.approx(0.1, abs=0.002)


def test_a_finalist_that_diverges_on_a_fresh_seed_cannot_win():
    score, calls = scoring({"wsd": 0.95, "cosine": 0.91}), []

    def shaky(spec):
        calls.append(spec.schedule)
        return None if spec.schedule.family == "wsd" and calls.count(spec.schedule) == 3 else score(spec)

    play(shaky)
    best = lrsearch.best("study")
    assert best.schedule.family == "cosine"
    assert "diverged on 1 seed" in str(best.verdict)


def test_a_baseline_that_scores_better_but_diverges_is_described_as_such():
    score, calls = scoring({"constant": 0.88, "cosine": 0.92}), []

    def shaky(spec):
        calls.append(spec.schedule)
        return None if spec.schedule.family == "cosine" and calls.count(spec.schedule) == 3 else score(spec)

    play(shaky)
    text = str(lrsearch.best("study").verdict)
    assert "best mean accuracy of those that diverged or died least" in text
    assert "cosine scores better, but sometimes diverges" in text
    assert "--seeds" not in text


def test_a_thin_search_is_owned_up_to():
    play(scoring({"cosine": 0.9}), {"trials": 5, "schedules.families": list(FAMILIES)})
    text = str(lrsearch.best("study").verdict)
    assert "The constant baseline is the best of only" in text
    assert "The budget left no trial for: " in text


def test_a_winner_at_the_edge_of_a_range_is_flagged_unless_the_range_cannot_widen():
    settings = {"trials": 60, "confirm.seeds": 2, "schedules.families": ["cosine"]}
    play(lambda spec: 0.5 + spec.schedule.peak - 0.1 * spec.schedule.warmup, settings)
    best = lrsearch.best("study")
    assert "peak is at the upper edge of its range (0.3)" in str(best.verdict)
    assert "warmup" not in str(best.verdict)


def test_schedules_scored_on_test_data_get_means_but_no_verdict():
    named = {"flat": "constant:peak=0.3", "smooth": "cosine:peak=0.3"}
    play(scoring({"cosine": 0.9}), {"trials": 0, "schedules.named": named, "training.data": "all"})
    best = lrsearch.best("study")
    assert [(c.name, len(c.scores)) for c in best.verdict.candidates] == [("smooth", 4), ("flat", 4)]
    assert (best.verdict.decision, best.chosen_by) == (None, "top trial")
    with pytest.raises(lrsearch.LrsearchError, match="no best schedule to export"):
        best.export()


def test_the_leaderboard_and_the_table_of_trials_agree():
    score = scoring({"wsd": 0.92})
    play(lambda spec: None if spec.schedule.family == "constant" else score(spec))
    best = lrsearch.best("study")
    table = pd.DataFrame(best.trials)
    assert len(table) == 15
    for place in best.leaderboard:
        rows = table[table.family == place.name]
        assert (place.finished, place.diverged) == (
            sum(rows.outcome == "finished"),
            sum(rows.outcome == "diverged"),
        )
        assert place.score == (rows.score.max() if place.finished else None)
    assert (best.leaderboard[0].name, best.leaderboard[-1].name) == ("wsd", "constant")
