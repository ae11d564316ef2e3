"""What the verdict finds, whatever the metric's units, and whatever the user already has."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lrsearch
from lrsearch import Schedule
from lrsearch.config.settings import Settings
from lrsearch.dashboard.drawing import rounded
from lrsearch.dashboard.note import study_note
from lrsearch.dashboard.page import overview
from lrsearch.records.definition import StudyDefinition, TaskSummary
from lrsearch.results.learning import beats_untrained, search_beats_untrained
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.summary import Summary
from lrsearch.results.verdict import Candidate, decide, in_order
from lrsearch.schedules import FAMILIES
from lrsearch.schedules.identity import plainest
from lrsearch.strategy.margin import margin_near
from tests.cli.test_printing import printed
from tests.dashboard.studies import Page
from tests.results.test_verdict import NAMES, findings, play, scoring, wavering
from tests.schedules.strategies import quick

TODAY = {"schedules.named.today": "step:peak=0.05"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def candidates(scores):
    return [
        Candidate(number, name, Schedule(name, peak=0.1), number < 2, dict(enumerate(row.tolist())))
        for number, (name, row) in enumerate(zip(NAMES, scores, strict=False))
    ]


@quick
@given(
    seed=st.integers(0, 10**6),
    seeds=st.sampled_from([2, 4, 30]),
    power=st.integers(-9, 9),
    shift=st.sampled_from([0, -1, 1000]),
    sign=st.sampled_from([1, -1]),
)
def test_scaling_shifting_or_negating_a_metric_changes_no_finding(seed, seeds, power, shift, sign):
    generator = np.random.default_rng(seed)
    scores = generator.normal(generator.choice([0.9, 0.9, 0.901, 0.95], (4, 1)), 0.002, (4, seeds))

    def found(scale, shift, sign):
        untrained, own = (sign * scale * (values + shift) for values in (np.array([0.1, 0.2]), scores))
        task = TaskSummary("r2", "maximize" if sign > 0 else "minimize", 1, {}, False, untrained.tolist())
        order = in_order(candidates(own), sign)
        margin = margin_near(StudyDefinition("", Settings(), task, 0.1), order[0].score)
        decision = decide(order, sign, margin.given(order[0].spread))
        return decision.recommended.name, [(c.baseline.name, c.finding) for c in decision.comparisons]

    assert found(10.0**power, shift, sign) == found(1, 0, 1)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1e-9, 0), (1e9, 0), (1, 1e5)])
def test_a_regression_study_gives_one_answer_and_legible_scores_in_any_units(scale, shift):
    errors = scoring({"wsd": 0.70, "cosine": 0.72, "polynomial": 0.75})
    task = {"metric": "rmse", "direction": "minimize", "untrained": [2 * scale + shift]}
    study = play(lambda spec: scale * errors(spec) + shift, **task)
    best = lrsearch.best("study")
    assert (best.verdict.headline, findings(best)) == ("Use wsd", {"constant": "better", "cosine": "better"})

    means = [best.score_text(candidate.score) for candidate in best.verdict.candidates]
    assert [(float(mean) - shift) / scale for mean in means] == pytest.approx([0.7, 0.72, 0.8], abs=0.006)
    page = Page(overview(Summary(study), has_siblings=False))
    for text in (printed("sqlite:///lrsearch.db", "best", "study"), page.text):
        assert all(mean in text for mean in means)
    top = printed("sqlite:///lrsearch.db", "status", "study").rpartition("Best so far: ")[2]
    assert (float(top) - shift) / scale == pytest.approx(0.7, abs=0.006)
    ends = {trace["y"][-1] for trace in page.figures["confirmation"]["data"] if "name" in trace}
    assert len(ends) == 2 * 3


def test_accuracy_keeps_its_margin_and_four_decimals():
    play(scoring({"wsd": 0.92, "cosine": 0.91}))
    assert lrsearch.best("study").verdict.margin == 0.003
    text = ScoreFormat([0.91234, 0.85])
    assert [text(0.91234), text(-0.00042, signed=True), text(0.0), text(1e20)] == [
        "0.9123",
        "-0.0004",
        "0.0000",
        "1e+20",
    ]
    assert rounded([1000.0071, 1000.0012]) == [1000.0071, 1000.0012]


@pytest.mark.parametrize(("count", "seeds"), [(2, 2), (4, 2), (3, 3), (4, 4)])
@pytest.mark.parametrize("noise", [0.3, 0.5, 1, 2, 5])
def test_coarse_scores_give_at_most_one_false_claim_in_twenty(noise, count, seeds):
    """`noise` is in examples, of 128."""
    generator = np.random.default_rng(0)

    def share(finding, gains, margin):
        shape = (600, count, seeds)
        drawn = generator.normal(generator.uniform(100, 101, (600, 1, 1)) + gains[:, None], noise, shape)
        decisions = [decide(candidates(scores), 1, margin / 128) for scores in drawn.round() / 128]
        return np.mean([any(c.finding == finding for c in decision.comparisons) for decision in decisions])

    assert share("better", np.zeros(count), margin=0) <= 0.05
    assert share("equivalent", 2.0 * np.arange(count), margin=1.9) <= 0.05


def test_equal_differences_on_two_seeds_are_no_proof():
    [comparison] = decide(candidates(np.array([[110, 112], [111, 113]]) / 128), 1, 0.003).comparisons
    assert (comparison.finding, comparison.gain.low < 0) == ("undecided", True)


def test_a_named_schedule_is_compared_first():
    play(scoring({"wsd": 0.92, "cosine": 0.91, "step": 0.90}), TODAY)
    best = lrsearch.best("study")
    assert list(findings(best).items()) == [("today", "better"), ("constant", "better"), ("cosine", "better")]
    assert best.verdict.decision.comparisons[0].gain.mean == pytest.approx(0.02, abs=0.001)
    assert "Against your schedule today, wsd is better, with a gain of +0.0" in str(best.verdict.sentences[1])


@pytest.mark.parametrize(
    ("score", "noise", "headline"),
    [
        (0.95, 1e-4, "Keep today"),
        (0.919, 1e-4, "Keep today"),
        (0.913, 5e-3, "No clear gain was found: keep today"),
    ],
)
def test_a_named_schedule_is_kept_when_nothing_beats_it(score, noise, headline):
    play(wavering(scoring({"wsd": 0.92, "constant": 0.5, "step": score}, 1e-4), "step", noise), TODAY)
    best = lrsearch.best("study")
    assert (best.schedule, best.verdict.headline) == (Schedule.parse("step:peak=0.05"), headline)


def test_a_named_schedule_that_diverges_is_spoken_of():
    score = scoring({"wsd": 0.92})
    play(lambda spec: None if spec.schedule.family == "step" else score(spec), TODAY)
    assert "Your schedule today diverged" in str(lrsearch.best("study").verdict)


def test_a_named_cosine_that_beats_the_searched_one_is_the_cosine_baseline():
    score = scoring({"wsd": 0.92, "cosine": 0.88})
    play(
        lambda spec: score(spec) + 0.02 * (spec.schedule.peak == 0.07),
        {"schedules.named.own": "cosine:peak=0.07"},
    )
    best = lrsearch.best("study")
    assert list(findings(best)) == ["own", "constant"]
    assert "the best cosine" not in str(best.verdict)


@pytest.mark.parametrize(
    ("written", "family"),
    [
        ("plateau:peak=0.1,warmup=0.1,multipliers=1x4", "constant"),
        ("plateau:peak=0.1,multipliers=1x3:0.5", "plateau"),
        ("multi_step:peak=0.1,first=1,second=1", "constant"),
        ("wsd:peak=0.1,stairs=1", "constant"),
        ("cosine:peak=0.1,floor=1", "constant"),
        ("cosine_restarts:peak=0.1,cycles=1,floor=0.1", "cosine"),
        ("wsd:peak=0.1,warmup=0.2,cooldown=1,curve=cosine", "cosine"),
        ("wsd:peak=0.1,cooldown=0.001", "wsd"),
    ],
)
def test_a_schedule_with_a_baselines_rates_is_that_baseline(written, family):
    schedule = Schedule.parse(written)
    plain = plainest(schedule, ["constant", "cosine"], 5000)
    assert plain.family == family
    assert plain.rates(5000) == pytest.approx(schedule.rates(5000), rel=1e-9)


def test_schedules_with_the_same_rates_are_confirmed_once():
    named = {"a": "linear:peak=0.1", "b": "polynomial:peak=0.1,power=1"}
    settings = {"schedules.named": named, "schedules.peak": 0.1, "schedules.warmup": 0}
    play(scoring({}), settings | {"schedules.families": ["constant", "linear"]})
    verdict = lrsearch.best("study").verdict
    assert sorted(candidate.name for candidate in verdict.candidates) == ["a", "constant"]
    assert "Your schedule b has the same rates as a." in str(verdict)


def test_an_undecided_winner_is_not_the_headline():
    study = play(wavering(scoring({"wsd": 0.916, "cosine": 0.910, "constant": 0.5}), "cosine"))
    best, headline = lrsearch.best("study"), "No clear gain over cosine was found"
    assert (findings(best)["cosine"], best.schedule.family) == ("undecided", "wsd")
    assert str(best.verdict).startswith(headline)
    assert f"<h1>{headline}</h1>" in overview(Summary(study), has_siblings=False)
    assert study_note(Summary(study)).startswith(f"## {headline}")
    assert (
        json.loads(printed("sqlite:///lrsearch.db", "best", "study", "--json"))["verdict"]["headline"]
        == headline
    )
    assert "Use wsd" not in printed("sqlite:///lrsearch.db", "best", "study")


@pytest.mark.parametrize("seeds", [0, 4])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_nothing_is_advised_when_nothing_beats_the_untrained_model(seeds, noise):
    untrained = [0.25 + noise * deviation for deviation in (-1.4, -0.3, 0.4, 1.4)]
    study = play(
        lambda spec: random.Random(spec.seed).choice(untrained),
        {"confirm.seeds": seeds},
        untrained=untrained,
    )
    with pytest.raises(
        lrsearch.LrsearchError, match=r"Nothing learnt more than the untrained .* Likely causes"
    ):
        lrsearch.best("study")
    page = Page(overview(Summary(study), has_siblings=False))
    assert "Nothing learnt" in page.text
    assert "export" not in page.sections
    assert study_note(Summary(study)).startswith("## Nothing learnt")


@pytest.mark.parametrize("seeds", [0, 4])
def test_sitting_exactly_at_chance_is_no_learning_though_the_untrained_mean_is_lower(seeds):
    play(lambda spec: 0.25, {"confirm.seeds": seeds}, untrained=[0.26, 0.24, 0.21, 0.22])
    with pytest.raises(lrsearch.LrsearchError, match="Nothing learnt"):
        lrsearch.best("study")


def test_scores_that_are_pure_noise_seldom_pass_for_learning():
    generator = np.random.default_rng(0)

    def task():
        return TaskSummary("r2", "maximize", 1, {}, False, generator.normal(size=8).tolist())

    winners = (max(generator.normal(size=(3, 4)).tolist(), key=sum) for _ in range(1000))
    assert np.mean([beats_untrained(task(), fresh, in_the_search=1.5) for fresh in winners]) < 0.11
    searches = (sorted(generator.normal(size=15).tolist(), reverse=True) for _ in range(1000))
    assert np.mean([search_beats_untrained(task(), ranked) for ranked in searches]) < 0.11


@pytest.mark.parametrize("seeds", [0, 4])
def test_an_untrained_model_that_always_names_the_rare_class_sets_no_bar_for_recall(seeds):
    task = {"metric": "recall", "untrained": [0.0, 1.0, 0.1, 0.9, 1.0, 0.0, 0.4, 0.7]}
    play(scoring({"wsd": 0.88}, noise=0.005), {"confirm.seeds": seeds}, **task)
    assert lrsearch.best("study").schedule.family == "wsd"


def test_where_seeds_diverge_more_are_asked_for_than_have_run():
    first, second = candidates(np.array([[0.90, 0.91], [0.80, 0.85]]))
    decision = decide([replace(first, diverged=2), replace(second, diverged=3)], 1, 0.003)
    assert decision.comparisons[0].gain.seeds_needed > 4
    assert [baseline.name for baseline in decision.unclear] == ["cosine"]


@pytest.mark.parametrize(("lowest_that_diverges", "trials"), [(0, 8), (0.011, 40)])
def test_a_search_ends_early_only_if_even_its_lowest_peak_diverges(lowest_that_diverges, trials):
    settings = {"trials": 40, "schedules.families": list(FAMILIES), "confirm.seeds": 0}
    study = play(lambda spec: None if spec.schedule.peak > lowest_that_diverges else 0.9, settings)
    assert len(study.trials) == trials
