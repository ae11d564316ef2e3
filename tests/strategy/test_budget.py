"""`budget` is all of a study's training, and the confirmation spends what is left until it is decided."""

from types import SimpleNamespace

import numpy as np
import optuna
import pytest

import lrsearch
from lrsearch import LrsearchError, Schedule
from lrsearch.config.overrides import override
from lrsearch.dashboard.page import offline_report
from lrsearch.jobs.queue import JobQueue
from lrsearch.records.epochs import EpochResult
from lrsearch.records.state import RISK, Confirmation
from lrsearch.results.verdict import Candidate, decide
from lrsearch.strategy.confirming import _with_seeds, next_look
from tests.results.test_verdict import wavering
from tests.strategy.landscapes import EVERYTHING, landscape, mean_rate, play
from tests.support.studies import Player

TODAY = {"schedules.named.today": "constant:peak=0.003", "confirm.seeds": 4}


def trained(study):
    return sum(trial.epochs for trial in study.trials + study.confirmation_trials) / 8


def findings(best):
    return {each.baseline.name: each.finding for each in best.verdict.decision.comparisons}


@pytest.mark.parametrize("budget", [2, 5, 7.5, 9, 12, 20, 40])
@pytest.mark.parametrize("named", [TODAY, {"confirm.seeds": 4}], ids=["today", "alone"])
def test_no_budget_is_exceeded_and_the_answer_is_a_full_run(sqlite, budget, named):
    study = play(sqlite, landscape(noise=0.01, diverges_above=0.2), named | {"budget": budget})
    best = lrsearch.best("study", sqlite)
    assert trained(study) <= best.spent <= budget
    assert f"of its budget of {budget:g} runs" in best.notes[-1]
    assert not {best.number, best.top.number} & {trial.number for trial in study.trials if trial.spec.length}
    assert optuna.load_study(study_name="study", storage=sqlite).best_trial.number == best.top.number
    assert best.chosen_by == ("verdict" if budget >= (7 if named is TODAY else 12) else "forecast")
    assert lrsearch.status("study", sqlite)["phase"] == "done"
    assert ("no room for a confirmation" in offline_report("study", sqlite)) == (best.chosen_by == "forecast")


def test_a_small_budget_goes_to_the_comparison_with_the_users_own_schedule(sqlite):
    study = play(sqlite, landscape(), TODAY | {"budget": 12})
    assert findings(lrsearch.best("study", sqlite)) == {"today": "better"}
    assert len(study.confirmation_trials) == 6
    assert any(trial.outcome == "short" for trial in study.trials)


def test_it_holds_across_workers_and_restarts_and_a_retry_is_free(storage):
    settings, score = EVERYTHING | TODAY | {"budget": 30}, landscape(noise=0.004)
    for stop_after in (3, 6, 1000):
        players = [Player(storage, settings) for _ in range(8)]
        for _ in range(stop_after):
            if not (claims := [(player, claim) for player in players if (claim := player.claim())]):
                break
            for player, claim in claims:
                player.finish(claim, score(claim.trial.spec))
        players[0].claim()
        for player in players:
            player.roster.leave()
    study = players[0].study
    study.refresh()
    assert lrsearch.status("study", storage)["counts"]["returned"] > 0
    assert trained(study) == lrsearch.best("study", storage).spent <= 30
    assert 0.018 < mean_rate(lrsearch.best("study", storage).schedule) < 0.05


def test_where_the_users_schedule_leads_the_verdict_still_gives_the_gap(sqlite):
    score = landscape(noise=0.004)
    play(
        sqlite,
        lambda spec: score(spec) + 0.009 * (spec.schedule.peak == 0.06),
        {"budget": 12, "confirm.seeds": 4, "schedules.named.today": "linear:peak=0.06"},
    )
    verdict = lrsearch.best("study", sqlite).verdict
    assert verdict.headline == "No clear gain was found: keep today"
    assert "Against your schedule today" in str(verdict)
    assert verdict.decision.runner_up.gain.mean < 0 < verdict.decision.runner_up.gain.high


def test_a_crash_in_the_opening_is_retried_by_the_only_worker(sqlite):
    player, score = Player(sqlite, EVERYTHING | {"budget": 8}), landscape()
    with JobQueue(player.study, "cpu", "mine") as queue:
        [first] = queue.wait_for(1)
        first.crash(OSError("once"))
        [second] = queue.wait_for(1)
        second.report(EpochResult(1.0, score(second.spec), 0.0, 0.1))
        second.finish()
        assert [job.key for job in queue.take(1, wait=True)] == [first.key]


@pytest.mark.parametrize("limit", [{"timeout": 1e-6}, {"trials": 3}])
def test_a_search_that_is_cut_short_still_has_a_full_run(sqlite, limit):
    assert play(sqlite, landscape(), {"budget": 10} | limit).trials[-1].outcome == "finished"


@pytest.mark.parametrize(("runs", "seeds"), [(1, 2), (10, 3)])
def test_a_budget_that_is_lowered_during_a_look_holds(sqlite, runs, seeds):
    score = landscape(noise=0.01)
    player = Player(sqlite, EVERYTHING | {"budget": 40, "confirm.seeds": 4, "confirm.finalists": 1})
    while len(player.study.confirmation_trials) < runs:
        claim = player.claim()
        player.finish(claim, score(claim.trial.spec))
    player.study.refresh()
    budget = trained(player.study) + (5 if runs == 1 else 0)
    player.study.adjust(override(player.study.settings.to_dict(), {"budget": budget}), ["budget"])
    assert trained(player.play(score)) <= budget
    assert (player.dispatcher.done, lrsearch.best("study", sqlite).verdict.seeds) == (True, seeds)


def test_more_budget_starts_no_search_where_none_was_wanted():
    assert override({"trials": 0, "budget": 10}, {"budget": 40}).trials == 0


def test_the_search_stops_early_where_nothing_is_left_to_gain_and_says_so(sqlite):
    study = play(sqlite, landscape(noise=0.0002), {"budget": 200, "confirm.seeds": 4})
    assert trained(study) < 70
    assert "The search stopped early" in str(lrsearch.best("study", sqlite).verdict)


def test_seeds_go_where_they_settle_something(sqlite):
    play(
        sqlite,
        landscape(noise=0.001),
        {
            "budget": 60,
            "confirm.seeds": 4,
            "confirm.finalists": 1,
            "confirm.margin": 0.002,
            "schedules.families": ["constant", "cosine", "linear"],
            "schedules.named.today": "cosine:peak=0.08,warmup=0.1",
        },
    )
    verdict = lrsearch.best("study", sqlite).verdict
    seeds = {candidate.name: candidate.seeds for candidate in verdict.candidates}
    assert seeds["constant"] == 3 < seeds["today"]
    assert "up to" in verdict.seeds_text


def test_more_budget_goes_to_an_undecided_verdict_first_and_much_more_to_the_search(sqlite):
    score, close = (
        wavering(landscape(), "step", 0.03),
        {"schedules.named.today": "step:peak=0.02", "confirm.seeds": 4},
    )
    searched = len(play(sqlite, score, close | {"budget": 12}).trials)
    assert "lrsearch extend study --budget" in str(lrsearch.best("study", sqlite).verdict)
    study = play(sqlite, score, close | {"budget": 20})
    assert (len(study.trials), len(study.confirmation_trials) > 6) == (searched, True)
    assert len(play(sqlite, score, close | {"budget": 60}).trials) > searched
    assert play(sqlite, score, close | {"budget": 12}).settings.budget == 60


def test_a_command_changes_between_trials_and_a_budget_and_a_restarted_worker_does_not(sqlite):
    study = play(sqlite, landscape(), {"budget": 5})
    as_file, before = study.settings, len(study.trials)
    study.adjust(override(as_file.to_dict(), {"trials": before + 2}), ["trials"])
    study.adjust(as_file)
    assert (study.settings.budget, study.settings.trials) == (None, before + 2)
    study.adjust(override(study.settings.to_dict(), {"budget": 9}), ["budget"])
    assert (study.settings.budget, study.settings.size) == (9, 9)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"budget": 0}, "budget: Input should be greater than or equal to 1"),
        ({"budget": 1} | TODAY, "too small to try a schedule; give 2"),
        ({"budget": 9, "sampler": "tpe"}, "needs a range for schedules.peak"),
    ],
)
def test_budgets_that_cannot_work(given, message):
    with pytest.raises(LrsearchError, match=message):
        override({}, given).check_runnable()


def looks(scores, baselines, margin, budget):
    """The decision at each look of a confirmation. Without a `budget`, the user keeps doubling the seeds."""
    count, most = scores.shape
    agenda = SimpleNamespace(
        definition=SimpleNamespace(settings=SimpleNamespace(budget=budget, confirm=SimpleNamespace(seeds=2))),
        affordable=budget or 0,
        reruns=SimpleNamespace(attempts={}),
    )
    plan = _with_seeds(agenda, Confirmation(list(range(count)), 0, 0), range(count), 3 if budget else 2)
    while plan:
        candidates = [
            Candidate(
                n,
                name,
                PLAIN[name],
                n < baselines,
                dict(enumerate(scores[n, :seeds].tolist())),
                is_dropped=seeds < plan.seeds,
                risk=plan.risk_at(seeds),
            )
            for n, name in enumerate(list(PLAIN)[:count])
            for seeds in [plan.seeds_of(n)]
        ]
        yield (decision := decide(candidates, 1, margin, plan.next_risk()))
        assert sum(plan.risks.values()) < RISK
        agenda.reruns.attempts = plan.jobs()
        agenda.affordable = (budget or 0) - len(plan.jobs())
        agenda.definition.settings.confirm.seeds = 2 if budget else min(2 * plan.seeds, most)
        plan = next_look(agenda, plan, [each.number for each in decision.unsettled], decision.seeds_needed)


PLAIN = {name: Schedule(name, peak=0.1) for name in ("constant", "cosine", "wsd", "linear")}


def false_claims(noise, count, baselines, budget, repeats):
    """The shares of studies that ever claim a false "better", and a false "equivalent". Scores are of 128."""
    generator = np.random.default_rng(0)

    def share(finding, gains, margin):
        shape = (repeats, count, budget or 32)
        drawn = generator.normal(
            generator.uniform(100, 101, (repeats, 1, 1)) + gains[:, None], noise, shape
        ).round()
        return np.mean(
            [
                any(
                    c.finding == finding
                    for each in looks(scores / 128, baselines, margin / 128, budget)
                    for c in each.comparisons
                )
                for scores in drawn
            ]
        )

    return share("better", np.zeros(count), margin=0), share(
        "equivalent", 2.0 * np.arange(count), margin=1.99
    )


@pytest.mark.parametrize("budget", [None, 60])
@pytest.mark.parametrize(("noise", "count", "baselines"), [(0.5, 2, 1), (3, 2, 1), (1, 4, 2)])
def test_repeated_looks_at_coarse_scores_give_at_most_one_false_claim_in_twenty(
    noise, count, baselines, budget
):
    assert max(false_claims(noise, count, baselines, budget, repeats=400)) <= 0.05
