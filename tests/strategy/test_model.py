"""The search by curves, on made-up scores. benchmarks/search judges it on real ones."""

import math
import pickle
from dataclasses import replace

import numpy as np
import optuna
import pytest

import lrsearch
from lrsearch import LrsearchError, Schedule
from lrsearch.config.runs import RunSpec
from lrsearch.records.trials import Outcome
from lrsearch.strategy.model import scores
from lrsearch.strategy.model.curves import curve_of
from lrsearch.strategy.model.evidence import Evidence
from lrsearch.strategy.model.forecast import Forecaster
from lrsearch.strategy.model.inputs import Inputs
from lrsearch.strategy.model.scores import ScoreModels
from tests.strategy.landscapes import EVERYTHING, landscape, mean_rate, play
from tests.support.studies import Player


def test_it_sees_rates_and_no_family():
    first, second, cold = (
        curve_of(Schedule.parse(text))
        for text in ("linear:peak=0.1", "polynomial:peak=0.3,power=1", "constant:peak=0.1")
    )
    assert second.shape == pytest.approx(first.shape)
    assert second.rate - first.rate == pytest.approx(math.log(3))
    assert cold.promise < first.promise - 0.3


@pytest.mark.parametrize("total", [{"budget": 8}, {"trials": 14}], ids=["budget", "trials"])
@pytest.mark.parametrize("best_rate", [3e-5, 0.03, 5.0])
def test_a_range_that_the_user_did_not_fix_moves(sqlite, best_rate, total):
    play(sqlite, landscape(best_rate, diverges_above=8 * best_rate), total)
    assert 0.5 < mean_rate(lrsearch.best("study", sqlite).schedule) / best_rate < 2
    for trial in optuna.load_study(study_name="study", storage=sqlite).trials:
        assert trial.distributions["peak"].low <= trial.params["peak"] <= trial.distributions["peak"].high


def test_a_range_that_the_user_fixed_does_not(sqlite):
    settings = {"trials": 12, "schedules.peak": {"low": 0.001, "high": 0.01, "log": True}}
    peaks = [trial.schedule.peak for trial in play(sqlite, landscape(), settings).trials]
    assert (min(peaks) >= 0.001, max(peaks)) == (True, 0.01)


def test_it_looks_below_rates_that_kill_a_net_unnoticed(sqlite):
    alive = landscape(1e-4)

    def score(spec):
        return alive(spec) if spec.schedule.peak < 1e-3 else 0.1 + 0.01 * math.sin(1e5 * spec.schedule.peak)

    play(sqlite, score, {"budget": 8}, untrained=[0.1])
    assert lrsearch.best("study", sqlite).score > 0.87


def test_it_looks_below_rates_that_all_learn_only_the_mean(sqlite):
    alive = landscape(1e-4)

    def score(spec):
        peak = spec.schedule.peak
        return alive(spec) if peak < 1e-3 else 0.4 - 0.002 * abs(math.log(peak / 0.05))

    play(sqlite, score, {"budget": 8}, untrained=[0.1])
    assert lrsearch.best("study", sqlite).score > 0.87


def test_the_metrics_units_and_direction_change_no_proposal(sqlite):
    score = landscape()
    plain = play(sqlite, score, {"trials": 8}, name="plain").trials
    other = play(
        sqlite, lambda spec: 7 - 1e-4 * score(spec), {"trials": 8}, metric="error", direction="minimize"
    )
    assert [t.schedule.peak for t in other.trials] == pytest.approx(
        [t.schedule.peak for t in plain], rel=1e-6
    )


def test_a_pack_of_128_gets_no_repeats_and_the_fit_stays_bounded(sqlite, monkeypatch):
    sizes, fit = [], scores.GaussianProcessRegressor.fit
    monkeypatch.setattr(
        scores.GaussianProcessRegressor, "fit", lambda self, x, y: (sizes.append(len(x)), fit(self, x, y))[1]
    )
    monkeypatch.setattr(scores, "MOST_RUNS", 20)
    player, score = Player(sqlite, EVERYTHING | {"trials": 1000}), landscape()
    claims = [player.claim() for _ in range(128)]
    assert len({claim.trial.schedule for claim in claims}) == 128
    assert np.std([math.log(claim.trial.schedule.peak) for claim in claims]) > 0.5
    for claim in claims:
        player.finish(claim, score(claim.trial.spec))
    following = [player.claim().trial.schedule for _ in range(16)]
    assert len(set(following)) == 16
    assert np.median([mean_rate(schedule) for schedule in following]) == pytest.approx(0.03, rel=0.5)
    assert max(sizes) <= 3 * 20


def test_finalists_are_chosen_by_prediction_and_not_by_one_lucky_seed(sqlite):
    score, player = (
        landscape(noise=0.004),
        Player(sqlite, {"trials": 60, "schedules.families": ["linear"], "confirm.seeds": 2}),
    )
    lucky = None
    while (claim := player.claim()).trial.job.startswith("sampled"):
        spec = claim.trial.spec
        is_lucky = lucky is None and 0.012 < mean_rate(spec.schedule) < 0.016
        lucky = claim.trial.number if is_lucky else lucky
        player.finish(claim, 0.908 if is_lucky else score(spec))
    assert lrsearch.best("study", sqlite).top.number == lucky
    assert mean_rate(claim.trial.schedule) == pytest.approx(0.03, rel=0.3)


def run_with(schedule, number, level, rounds=20):
    """Its signal rises with the rate that it has spent, towards `level`."""
    spent = schedule.rates(200).cumsum()[9::10]
    signal = (level - 0.3 * np.exp(-4 * spent / spent[-1])).tolist()
    return Evidence(number, schedule, {}, Outcome.FINISHED, signal[-1], signal=signal[:rounds])


@pytest.mark.parametrize("late", ["linear:peak=0.1,warmup=0.6", "one_cycle:peak=0.1,rise=0.6"])
def test_pruning_spares_a_late_riser_and_stops_a_bad_run(late):
    peaks = np.geomspace(0.03, 0.3, 9)
    ended = [
        run_with(Schedule("linear", peak=peak), n, 0.9 - 0.01 * math.log(peak / 0.1) ** 2)
        for n, peak in enumerate(peaks)
    ]
    forecaster = Forecaster(ScoreModels(Inputs([])), rounds=20)

    def stops_at(text, level):
        runs = (
            replace(run_with(Schedule.parse(text), 9, level, n), outcome=Outcome.RUNNING)
            for n in range(1, 20)
        )
        return next((len(run.signal) for run in runs if forecaster.hopeless(ended, [run])), None)

    assert run_with(Schedule.parse(late), 9, 0.9).signal[3] < min(run.signal[3] for run in ended) - 0.05
    assert stops_at(late, 0.9) is None
    assert stops_at("linear:peak=0.01", 0.82) <= 5


def objective_of(sampler, score):
    def objective(trial):
        schedule = sampler.suggest_schedule(trial)
        dropout, width = (
            trial.suggest_float("dropout", 0, 0.5, step=0.05),
            trial.suggest_categorical("kind", "ab"),
        )
        found = score(RunSpec(schedule, trial.number, {}))
        return math.nan if found is None else 1 - found + 0.05 * dropout + 0.02 * (width == "a")

    return objective


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("jobs", [1, 3])
def test_the_sampler_serves_a_plain_optuna_study_and_its_other_parameters(sqlite, jobs):
    sampler, score = lrsearch.ScheduleSampler(1e-3, seed=0), landscape(0.3, diverges_above=2)
    study = optuna.create_study(storage=sqlite, study_name="plain", sampler=sampler)
    study.optimize(objective_of(sampler, score), n_trials=12, n_jobs=jobs)
    again = pickle.loads(pickle.dumps(sampler))
    study = optuna.load_study(storage=sqlite, study_name="plain", sampler=again)
    study.optimize(objective_of(again, score), n_trials=16)
    if jobs == 1:  # With threads, what each trial has seen depends on timing.
        assert 0.15 < mean_rate(sampler.schedule_of(study.best_trial)) < 0.6
        assert (study.best_params["dropout"] <= 0.1, study.best_params["kind"]) == (True, "b")
    assert len({sampler.schedule_of(trial) for trial in study.trials}) == 28
    assert all(round(trial.params["dropout"] / 0.05, 6).is_integer() for trial in study.trials)


def test_the_sampler_keeps_to_what_it_is_given():
    sampler = lrsearch.ScheduleSampler(
        families=["wsd"], peak={"low": 0.001, "high": 0.01}, warmup=0.1, wsd={"curve": "sqrt"}
    )
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.enqueue_trial({"peak": 0.002})
    study.optimize(lambda trial: sampler.suggest_schedule(trial).peak, n_trials=6)
    assert (study.trials[0].value, study.best_value) == (0.002, 0.01)
    assert study.best_params.keys() == {"family", "peak", "wsd.cooldown"}
    with pytest.raises(LrsearchError, match="this very sampler"):
        sampler.suggest_schedule(optuna.create_study().ask())
    with pytest.raises(LrsearchError, match="Unknown key 'familys'"):
        lrsearch.ScheduleSampler(familys=["wsd"])
