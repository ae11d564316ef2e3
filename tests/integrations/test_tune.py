"""`tune` gives a user's own loop a study like any other."""

import csv
import io
import json
import math
import random
import signal
import weakref
from functools import partial

import numpy as np
import optuna
import pytest
import torch

import lrsearch
from lrsearch import LrsearchError, Schedule
from lrsearch.dashboard.page import offline_report
from tests.support import toy_loop
from tests.support.toy_loop import batch_loss, begin, error, new_model, train, tune, update

AUTO = {"schedules.peak": "auto"}
LINEAR = {"schedules.families": ["linear"]}


def test_a_closure_gets_a_search_pruning_a_verdict_and_an_answer_that_repeats(storage):
    def run(dropout, make_scheduler, report):
        model = new_model(dropout)
        optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95))
        scheduler, steps = make_scheduler(optimizer)
        for step in range(1, steps + 1):
            update(model.train(), optimizer)
            scheduler.step()
            if step % 10 == 0:
                report(error(model.eval()))

    def closure(trial):
        run(
            trial.params["dropout"],
            lambda each: (trial.scheduler(each, trial.steps), trial.steps),
            trial.report,
        )

    params = {"dropout": {"low": 0.0, "high": 0.5, "today": 0.1}}
    best = tune(
        closure,
        storage,
        {"pruner": "schedule"},
        trials=14,
        seeds=4,
        today="cosine:peak=1e-5",
        params=params,
        metric="MAE",
    )

    counts = lrsearch.status("toy", storage)["counts"]
    assert counts["pruned"] > 0
    assert counts["finished"] + counts["pruned"] == sum(counts.values()) == 15
    against_today = best.verdict.decision.comparisons[0]
    assert (against_today.baseline.name, against_today.finding) == ("today", "better")
    assert against_today.baseline.params == {"dropout": 0.1}
    assert (best.metric, best.to_dict()) == ("MAE", lrsearch.best("toy", storage).to_dict())

    scores = []
    torch.manual_seed(best.seed)
    run(best.params["dropout"], lambda each: (best.schedule.to_torch(each, 60), 60), scores.append)
    assert float(scores[-1]) == best.score


def test_optuna_the_page_and_the_export_count_in_steps(sqlite):
    best = tune(train, sqlite, seeds=2)
    top = optuna.load_study(study_name="toy", storage=sqlite).best_trial
    assert (list(top.intermediate_values), top.value) == ([10, 20, 30, 40, 50, 60], best.top.score)

    page = offline_report("toy", sqlite)
    assert "of 60 steps" in page
    assert '"x":[10.0,20.0,30.0,40.0,50.0,60.0]' in page
    assert "Training loss" not in page
    assert best.tuned_for == "Tuned for SGD, steps 60."
    assert json.loads(best.export("json"))["tuned_for"] == {"optimizer": "SGD", "total_steps": 60}
    rows = list(csv.DictReader(io.StringIO(best.export("csv"))))
    assert [float(row["rate"]) for row in rows] == best.schedule.rates(60).tolist()
    assert "epoch" not in rows[0]


def test_by_epochs_each_batch_size_has_a_length_of_its_own(sqlite):
    def by_epochs(trial):
        batches = 320 // trial.params["batch_size"]
        model, optimizer, scheduler = begin(trial, total=trial.epochs * batches)
        for _ in range(trial.epochs):
            for _ in range(batches):
                update(model, optimizer)
                scheduler.step()
            trial.report(error(model))

    best = tune(by_epochs, sqlite, epochs=3, trials=12, params={"batch_size": [32, 16]})
    assert {row["batch_size"] for row in best.trials} == {16, 32}
    assert vars(best.tuning) == {
        "optimizer": "SGD",
        **best.params,
        "epochs": 3,
        "total_steps": 960 // best.params["batch_size"],
    }
    assert best.top.positions == [1, 2, 3]


@pytest.mark.parametrize("says_step", [False, True])
def test_a_loop_without_torch_takes_an_array_and_is_pruned_too(sqlite, says_step):
    inputs, targets = toy_loop.inputs.numpy(), toy_loop.targets.numpy()

    def with_numpy(trial):
        weights = np.random.randn(10, 1)
        for step, rate in enumerate(trial.rates(trial.steps), start=1):
            rows = np.random.randint(300, size=32)
            weights -= rate * inputs[rows].T @ (inputs[rows] @ weights - targets[rows]) / 32
            if step % 20 == 0:
                score = np.abs(inputs[300:] @ weights - targets[300:]).mean()
                trial.report(score, **{"step": step} if says_step else {})

    best = tune(with_numpy, sqlite, AUTO | toy_loop.EAGER, steps=200, trials=20)
    assert best.score < 0.62
    assert best.top.positions == list(range(20, 201, 20))
    assert "pruned" in {row["outcome"] for row in best.trials}
    assert "plateau" not in {row["family"] for row in best.trials}
    assert tune(with_numpy, sqlite, AUTO, steps=200, trials=21).score <= best.score
    with pytest.raises(LrsearchError, match="plateau, which changes the rate as scores come in"):
        tune(with_numpy, sqlite, name="other", today="plateau:peak=0.1")


@pytest.mark.parametrize(("own_rate", "today"), [(1e-6, None), (30.0, None), (1e-6, "cosine:peak=0.03")])
def test_the_range_is_found_from_any_start(sqlite, capsys, own_rate, today):
    best = tune(partial(train, lr=own_rate), sqlite, AUTO | LINEAR, today=today, trials=6, quiet=False)
    assert (
        f"Range test, a short run at peak {0.03 if today else own_rate:g}:"
        in capsys.readouterr().err.split("\n")[1]
    )
    assert 0.01 <= best.schedule.peak <= 0.4
    assert best.score < 0.62


def test_the_range_test_looks_below_rates_that_kill_the_net(sqlite):
    pixels, labels = torch.rand(600, 20) * 255, torch.arange(600) % 4
    pixels[torch.arange(600), labels] += 400

    def on_raw_pixels(trial):
        model = torch.nn.Sequential(torch.nn.Linear(20, 16), torch.nn.ReLU(), torch.nn.Linear(16, 4))
        optimizer = torch.optim.SGD(model.parameters(), lr=1.0, momentum=0.9)
        scheduler = trial.scheduler(optimizer, trial.steps)
        for _ in range(trial.steps):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(pixels[:400]), labels[:400]).backward()
            optimizer.step()
            scheduler.step()
        trial.report((model(pixels[400:]).argmax(1) == labels[400:]).float().mean())

    assert tune(on_raw_pixels, sqlite, AUTO | LINEAR, direction="maximize").score > 0.9


def test_the_wrong_direction_is_refused_before_any_trial(sqlite):
    with pytest.raises(LrsearchError, match='Is direction = "maximize" right'):
        tune(train, sqlite, AUTO, direction="maximize")
    assert lrsearch.studies(sqlite) == []


@pytest.mark.parametrize("raises", [False, True])
def test_nan_is_a_diverged_run_also_where_the_metric_refuses_it(sqlite, raises):
    def strict(trial):
        model, optimizer, scheduler = begin(trial)
        for _ in range(trial.steps):
            update(model, optimizer)
            scheduler.step()
            if raises and not math.isfinite(error(model)):
                raise ValueError("Input contains NaN.")
            trial.report(error(model))

    best = tune(strict, sqlite, today="constant:peak=100", trials=1)
    assert [row["outcome"] for row in best.trials] == ["diverged", "finished"]


def test_a_loop_that_catches_every_exception_is_still_pruned(sqlite):
    def careful(trial):
        try:
            train(trial)
        except Exception:
            pytest.fail("it caught the end of a pruned run")

    assert "pruned" in {row["outcome"] for row in tune(careful, sqlite, toy_loop.EAGER, trials=10).trials}


def test_a_loop_that_reports_only_at_fixed_intervals_gets_short_runs_that_end_on_one(sqlite):
    lengths = []

    def every_hundred(trial):
        lengths.append(trial.steps)
        model, optimizer, scheduler = begin(trial)
        trial.report(error(model))
        for step in range(1, trial.steps + 1):
            update(model, optimizer)
            if step % 100 == 0:
                trial.report(error(model))
            scheduler.step()

    assert tune(every_hundred, sqlite, AUTO, steps=300, trials=1).top.positions == [100, 200, 300]
    assert (lengths[:2], set(lengths[2:-1]), lengths[-1]) == ([40, 300], {100}, 300)


def test_updates_that_a_gradient_scaler_skips_are_no_mistake(sqlite):
    skipped = []

    def mixed(trial):
        model, optimizer, scheduler = begin(trial)
        scaler = torch.amp.GradScaler("cpu", init_scale=2.0**24, growth_interval=10)
        for _ in range(trial.steps):
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.float16):
                loss = batch_loss(model)
            scaler.scale(loss).backward()
            scale = scaler.get_scale()
            scaler.step(optimizer)
            scaler.update()
            skipped.append(scaler.get_scale() < scale)
            scheduler.step()
        trial.report(error(model))

    with pytest.warns(UserWarning, match="before `optimizer.step"):
        assert tune(mixed, sqlite, trials=1).score < 0.7
    assert all(skipped[:5])
    assert any(skipped[20:40])


def test_groups_and_a_second_optimizer_keep_their_ratios(sqlite):
    used = []

    def with_two(trial):
        model, used[:] = new_model(), []
        first = torch.optim.SGD(
            [{"params": model[0].bias, "lr": 0.002}, {"params": model[0].weight}], lr=0.02
        )
        second = torch.optim.AdamW(model[3].parameters(), lr=0.001)
        schedulers = [trial.scheduler(each, trial.steps) for each in (first, second)]
        for _ in range(trial.steps):
            used.append([group["lr"] for each in (first, second) for group in each.param_groups])
            update(model, first)
            second.step()
            second.zero_grad()
            for scheduler in schedulers:
                scheduler.step()
        trial.report(error(model))

    best = tune(with_two, sqlite, trials=1)
    assert np.array(used) == pytest.approx(best.schedule.rates(60)[:, None] * [0.1, 1, 0.05])


def test_a_plateau_follows_the_reports_and_is_confirmed_as_it_ran(sqlite):
    runs = []

    def noting(trial):
        model, optimizer, scheduler = begin(trial)
        runs.append([])
        for step in range(1, trial.steps + 1):
            runs[-1].append(optimizer.param_groups[0]["lr"])
            update(model, optimizer)
            if step % 7 == 0 or step == trial.steps:
                trial.report(error(model))
            scheduler.step()

    best = tune(
        noting, sqlite, today="plateau:peak=0.1,patience=0,threshold=0.05,factor=0.5", trials=0, seeds=2
    )
    drops = np.flatnonzero(np.diff(runs[1])) + 1
    assert len(drops) > 1
    assert not (drops % 7).any()
    assert runs[1:] == [best.schedule.rates(60).tolist()] * 3


def test_every_generator_is_seeded_and_the_process_is_left_as_it_was(sqlite):
    draws, models = [], []

    def drawing(trial):
        assert not any(model() for model in models), "the last run's model is still in memory"
        draws.append((trial.seed, random.random(), np.random.rand(), float(torch.rand(()))))
        model, optimizer, scheduler = begin(trial)
        model.cycle = [model]
        models.append(weakref.ref(model))
        for _ in range(trial.steps):
            update(model, optimizer)
            scheduler.step()
        trial.report(error(model))

    def state():
        streams = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return streams, signal.getsignal(signal.SIGTERM), optuna.logging.get_verbosity()

    before = state()
    tune(drawing, sqlite)
    assert state() == before
    for seed, *drawn in draws:
        generator = torch.Generator().manual_seed(seed)
        of_torch = float(torch.rand((), generator=generator))
        assert drawn == [random.Random(seed).random(), np.random.RandomState(seed).rand(), of_torch]
    assert len({seed for seed, *_ in draws}) == 4


def test_the_verdict_says_what_it_had_to_guess_and_that_the_seed_had_no_effect(sqlite):
    def no_noise(trial):
        weight = 3.0
        for rate in trial.rates(trial.steps):
            weight -= rate * (weight + trial.params["decay"])
            trial.report(abs(weight))

    params = {"decay": {"low": 0.0, "high": 0.01}}
    verdict = str(tune(no_noise, sqlite, seeds=2, today=Schedule("linear", peak=1e-3), params=params).verdict)
    assert "Your own schedule ran with decay 0.005, the middle of its range" in verdict
    assert "The seed changed no score" in verdict


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"steps": None}, "either steps or epochs"),
        ({"steps": 10, "epochs": 2}, "either steps or epochs"),
        ({"steps": 0}, "training.steps: Input should be greater than or equal to 1"),
        ({"direction": "min"}, "direction: Input should be 'maximize' or 'minimize'"),
        ({"today": "cosine:peak=3e-3,warmup=500"}, "a fraction, not a count"),
        ({"params": {"seed": [1, 2]}}, "lrsearch uses that name itself"),
        (
            {"params": {"width": {"low": 8, "high": 64, "today": 9.5}}},
            "today must be a number of the range's",
        ),
        ({"overrides": {"training.weight_decay": 0.1}}, "training.weight_decay would be ignored"),
        ({"overrides": {"schedules.per_epoch": True}}, "per_epoch needs training.epochs"),
        ({"name": ""}, "A study's name is"),
    ],
)
def test_bad_arguments_are_refused_before_the_function_is_called(sqlite, given, message):
    with pytest.raises(LrsearchError, match=message):
        tune(lambda trial: pytest.fail("it was called"), sqlite, **given)
