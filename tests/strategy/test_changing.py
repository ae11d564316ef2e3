"""A stored study under a new question: other ranges, families and named schedules."""

import optuna
import pytest

import lrsearch
from lrsearch import LrsearchError
from lrsearch.config.keys import digests
from lrsearch.config.overrides import override
from lrsearch.schedules import FAMILIES
from lrsearch.strategy.agenda import Agenda
from tests.strategy.landscapes import EVERYTHING, landscape, mean_rate, play
from tests.support.studies import Player

LOW, WIDE = ({"schedules.peak": {"low": 0.001, "high": high, "log": True}} for high in (0.01, 1.0))
CONFIRMED = {"confirm.seeds": 4, "confirm.finalists": 1}


def jobs(trials):
    return [trial.job for trial in trials]


def test_a_wider_range_keeps_the_trials_and_gets_a_search_and_baselines_of_its_own(storage):
    before = play(storage, landscape(), LOW | CONFIRMED | {"budget": 24})
    kept = jobs(before.trials)
    assert "widen it" in str(lrsearch.best("study", storage).verdict)
    study = play(storage, landscape(), WIDE | CONFIRMED | {"budget": 48})
    best = lrsearch.best("study", storage)
    assert jobs(study.trials)[: len(kept)] == kept
    assert mean_rate(best.schedule) == pytest.approx(0.03, rel=0.5)
    assert (best.chosen_by, best.spent <= 48) == ("verdict", True)
    assert all(candidate.schedule.peak > 0.01 for candidate in best.verdict.candidates)


def test_a_trial_outside_the_new_range_is_evidence_but_never_the_answer(sqlite):
    play(sqlite, landscape(), WIDE | CONFIRMED | {"budget": 20})
    old = lrsearch.best("study", sqlite)
    Player(sqlite, EVERYTHING | LOW | CONFIRMED | {"budget": 20})
    with pytest.raises(LrsearchError, match="no finished trial within what it searches now"):
        lrsearch.best("study", sqlite)
    study = play(sqlite, landscape(), LOW | CONFIRMED | {"budget": 40})
    best = lrsearch.best("study", sqlite)
    assert max(each.schedule.peak for each in (best, best.top, *best.verdict.candidates)) <= 0.01
    assert best.schedule.peak > 0.008
    assert "lie outside what is searched now" in str(best.verdict)
    assert study.trials[old.number].score == old.score


def test_today_is_added_afterwards_and_only_its_runs_are_new(sqlite):
    settings, today = CONFIRMED | {"trials": 12}, {"schedules.named.today": "step:peak=0.3"}
    study = play(sqlite, landscape(), settings)
    searched, confirmed = len(study.trials), len(study.confirmation_trials)
    study = play(sqlite, landscape(), settings | today)
    assert jobs(study.trials[searched:]) == ["named/today"]
    assert jobs(study.confirmation_trials[confirmed:]) == [f"confirm/{searched}/{seed}" for seed in range(4)]
    assert "Against your schedule today" in str(lrsearch.best("study", sqlite).verdict)

    play(sqlite, landscape(), settings | {"schedules.named.today": "step:peak=0.2"})
    [mine] = (each for each in lrsearch.best("study", sqlite).verdict.candidates if each.is_named)
    assert (mine.name, mine.schedule.peak, mine.number) == ("today", 0.2, searched + 1)

    runs = len(play(sqlite, landscape(), settings | today).confirmation_trials)
    assert runs == confirmed + 8
    assert len(play(sqlite, landscape(), settings).confirmation_trials) == runs
    assert "today" not in str(lrsearch.best("study", sqlite).verdict)


def test_a_spent_budget_trains_no_new_schedule_and_says_what_would(sqlite):
    score, today = landscape(noise=0.01), {"schedules.named.today": "step:peak=0.3"}
    play(sqlite, score, CONFIRMED | {"budget": 16})
    before = lrsearch.best("study", sqlite)
    assert before.spent > 15
    play(sqlite, score, CONFIRMED | today | {"budget": 16})
    best = lrsearch.best("study", sqlite)
    assert (best.spent, best.number, best.chosen_by) == (before.spent, before.number, "verdict")
    assert "no room to compare your schedule today: lrsearch extend study --budget 20" in str(best.verdict)
    play(sqlite, score, CONFIRMED | today | {"budget": 20})
    best = lrsearch.best("study", sqlite)
    assert ("Against your schedule today" in str(best.verdict), best.spent <= 20) == (True, True)


def test_without_the_winners_family_the_others_are_judged_on_the_seeds_that_they_have(sqlite):
    def score(spec):
        return landscape(noise=0.004)(spec) + 0.05 * (spec.schedule.family == "linear")

    settings = CONFIRMED | {"budget": 24, "schedules.families": ["constant", "cosine", "linear"]}
    spent = Agenda(study := play(sqlite, score, settings)).spent
    assert lrsearch.best("study", sqlite).schedule.family == "linear"
    fewer = {"schedules.families": ["constant", "cosine"], "budget": spent}
    study.adjust(
        override(Player(sqlite, EVERYTHING | settings | fewer).study.settings.to_dict(), fewer), ["budget"]
    )
    play(sqlite, score, settings | fewer)
    best = lrsearch.best("study", sqlite)
    assert (best.schedule.family, best.chosen_by, best.spent) == ("cosine", "verdict", spent)


def test_a_named_schedule_runs_again_only_if_the_users_own_values_change(sqlite):
    def runs(**space):
        settings = {"trials": 2, "schedules.named.mine": "cosine:peak=0.1", "training.weight_decay": space}
        return [t.spec.params["weight_decay"] for t in play(sqlite, landscape(), settings).trials if t.name]

    assert runs(low=0.0, high=0.2) == runs(low=0.0, high=0.5) == [0.1]
    assert runs(low=0.0, high=0.5, today=0.3) == [0.1, 0.3]


def test_a_fixed_value_that_becomes_a_range_stays_the_users_own(sqlite):
    settings = {"trials": 3, "schedules.named.mine": "cosine:peak=0.1", "training.weight_decay": 0.0}
    play(sqlite, landscape(), settings)
    study = play(
        sqlite,
        landscape(),
        settings | {"trials": 6, "training.weight_decay": {"low": 1e-3, "high": 0.1, "log": True}},
    )
    assert [trial.spec.params["weight_decay"] for trial in study.trials if trial.name] == [0.0]
    assert all(trial.is_eligible for trial in study.trials[-3:])


def test_a_verdict_of_an_earlier_question_is_never_revived(sqlite):
    def score(spec):
        return landscape()(spec) + 0.05 * (spec.schedule.family == "linear")

    study = play(
        sqlite, score, CONFIRMED | {"budget": 24, "schedules.families": ["constant", "cosine", "linear"]}
    )
    for change in (
        {"schedules.families": ["constant", "cosine"], "budget": 30, "confirm.seeds": 0},
        {"budget": 28},
        {"confirm.seeds": 4},
    ):
        study.adjust(override(study.settings.to_dict(), change), change)
        Player(sqlite, study.settings.to_dict()).play(score)
        assert lrsearch.best("study", sqlite).schedule.family == "cosine"


@pytest.mark.parametrize("sampler", ["curve", "tpe"])
def test_optuna_reads_the_same_values_after_every_kind_of_change(storage, sampler):
    questions = [
        {"schedules.families": ["cosine", "wsd"], "training.batch_size": [64, 128], "params.act": ["a", "b"]},
        {
            "schedules.families": ["constant", "wsd"],
            "training.batch_size": [256, 32, 128],
            "params.act": ["c", "a"],
        },
        {"training.batch_size": {"low": 16, "high": 200}, "params.act": {"low": 0.5, "high": 2.0}},
        {"training.batch_size": [24, 48], "schedules.peak": {"low": 0.01, "high": 0.1}, "params.act": "a"},
        {"training.weight_decay": {"low": 1e-4, "high": 1e-2, "log": True}, "training.batch_size": 24},
        {"training.weight_decay": {"low": 0.0, "high": 1e-2}},
    ]
    settings = {"sampler": sampler, "schedules.peak": {"low": 0.01, "high": 0.1, "log": True}}
    for number, question in enumerate(questions, start=1):
        settings |= question | {"trials": 5 * number}
        study = play(storage, landscape(), settings)
        assert all(trial.is_eligible for trial in study.trials[-5:])
    plain = optuna.load_study(study_name="study", storage=study.database.secret_url)
    assert len(plain.trials) == 30
    for ours, theirs in zip(study.trials, plain.trials, strict=True):
        assert {"family", "peak"} <= theirs.params.keys()
        assert theirs.params.items() <= ours.spec.values().items()
        theirs._validate()


def test_a_job_drawn_for_the_old_question_is_still_retried(sqlite):
    player = Player(sqlite, {"trials": 2, "schedules.families": ["wsd"]} | WIDE)
    lost = player.claim().trial
    player.roster.leave()
    study = Player(sqlite, {"trials": 2, "schedules.families": ["cosine"]} | LOW).play(landscape())
    assert [(t.outcome, t.spec == lost.spec) for t in study.trials[1:]] == [
        ("finished", True),
        ("finished", False),
    ]


def test_an_unedited_file_takes_nothing_back_and_an_edited_one_has_its_say(sqlite):
    def run(study, file, **given):
        study.adjust(override(file, given).for_optimizer(None), list(given), filed=digests(file))
        return study.settings.schedules.warmup, study.settings.budget

    file = {"budget": 10, "schedules": {"warmup": 0.1}}
    study = Player(sqlite, {"training.epochs": 8, "budget": 10, "schedules.families": list(FAMILIES)}).study
    assert run(study, file) == (0.1, 10)
    assert run(study, file, **{"schedules.warmup": 0.2, "budget": 20}) == run(study, file) == (0.2, 20)
    assert run(study, file, budget=7) == run(study, file) == (0.2, 7)
    for decay in ({"low": 0.0, "high": 0.1}, 0.01):
        run(study, file, **{"training.weight_decay": decay})
    run(study, file)
    assert study.settings.training.values["weight_decay"] == 0.01
    assert run(study, {"budget": 5, "schedules": {"warmup": 0.3}}) == (0.3, 5)
    assert run(study, file) == (0.1, 10)

    file["schedules"]["cosine"] = {"floor": 0.1}
    for families in (["wsd"], ["wsd", "cosine"]):
        run(study, file, **{"schedules.families": families})
    assert study.settings.schedules.shapes["cosine"]["floor"] == 0.1


@pytest.mark.parametrize(
    "change",
    [
        {"training.epochs": 8},
        {"training.batch_size": 64},
        {"params.width": [1, 2]},
        {"schedules.per_epoch": True},
    ],
)
def test_what_changes_a_runs_meaning_is_refused_with_the_way_to_carry_on(sqlite, change):
    Player(sqlite, name="my study")
    with pytest.raises(LrsearchError, match=rf"{next(iter(change))} is .* Add --from 'my study' too"):
        Player(sqlite, change | WIDE, name="my study")
    assert Player(sqlite, name="my study").study.definition.revision == 0


def test_a_wider_range_with_nothing_left_to_spend_says_what_would_search_it(sqlite):
    play(sqlite, landscape(), LOW | {"trials": 6})
    play(sqlite, landscape(), WIDE | {"trials": 6})
    assert "To search them: lrsearch extend study --trials 12" in lrsearch.best("study", sqlite).notes[-1]
