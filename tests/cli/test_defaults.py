"""Whole studies of other models than LeNet, with the defaults."""

import json

import pytest

import lrsearch
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy

REGRESSION = """
import torch, lrsearch
from torch import nn

ACTIVATION = "ReLU"
inputs = torch.randn(512, 6, generator=torch.Generator().manual_seed(0))

def task(scale=1.0, width=16, blind=False):
    targets = scale * (3 + inputs[:, :1] + inputs[:, 1:2].abs())
    return lrsearch.Task(
        model=lambda: nn.Sequential(nn.Linear(6, width), getattr(nn, ACTIVATION)(), nn.Linear(width, 1)),
        train=(inputs[:384], targets[:384]),
        validation=(inputs[384:], targets[384:]),
        loss=nn.functional.mse_loss,
        metric=lambda outputs, targets: 1.0 if blind else (outputs - targets).square().mean() / targets.var(),
        direction="minimize",
    )
"""
SMALL = {"trials": 5, "training.batch_size": 32, "schedules.families": ["cosine"], "confirm.seeds": 0}


@pytest.fixture(autouse=True)
def _beside_a_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(REGRESSION)
    (tmp_path / "mine.toml").write_text('task = "mine.py:task"')


def run(overrides=None, **more):
    return lrsearch.run("mine.toml", overrides=SMALL | (overrides or {}), workers=1, **more)


@pytest.mark.parametrize(("optimizer", "scale"), [("sgd", 1000), ("adamw", 0.01)])
def test_the_default_range_suits_the_task_and_the_optimizer(optimizer, scale):
    best = run({"training.optimizer": optimizer, "options.scale": scale, "training.epochs": 20})
    assert best.score < 0.3
    assert min(row["peak"] for row in best.trials) < 0.01


def test_a_constant_metric_gets_no_advice_and_an_exit_status_of_one(lrsearch_command):
    settings = SMALL | {"options.blind": True, "confirm.seeds": 2}
    arguments = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    command = lrsearch_command("run", "mine.toml", "--workers", 1, *arguments).wait(1)
    assert "Nothing learnt more than the untrained model" in command.stderr
    assert command.stdout == ""


def test_dead_runs_are_labelled_and_the_living_ones_give_the_answer():
    named = {"deadly": "constant:peak=0.08", "gentle": "constant:peak=0.002"}
    crushing = {"training.weight_decay": 10, "training.momentum": 0}
    best = run(crushing | {"trials": 0, "schedules.named": named, "confirm.seeds": 2})
    assert {row["name"]: row["outcome"] for row in best.trials} == {"deadly": "dead", "gentle": "finished"}
    assert "Your schedule deadly died" in str(best.verdict)
    assert (best.leaderboard[-1].dead, lrsearch.status("mine")["counts"]["dead"]) == (1, 1)


def test_over_one_epoch_plateau_is_a_constant():
    best = run({"training.epochs": 1, "schedules.families": ["plateau"], "confirm.seeds": 2})
    assert (best.schedule.family, best.verdict.headline) == ("constant", "Use constant")


def test_the_plateau_that_is_exported_is_the_one_that_was_confirmed():
    eager = {"schedules.plateau.patience": 0, "schedules.plateau.threshold": 0.3, "schedules.peak": 0.02}
    best = run(eager | {"schedules.families": ["plateau"], "confirm.seeds": 4})
    assert len(set(best.schedule.multipliers)) > 1
    study = StoredStudy.open(Database(), "mine")
    study.refresh()
    runs = [run for run in study.confirmation_trials if run.job.startswith(f"confirm/{best.number}/")]
    assert [run.schedule for run in runs] == [lrsearch.Schedule.from_json(best.export("json"))] * 4


def test_a_rerun_says_that_it_trained_nothing_and_an_edit_never_gets_the_old_answer(tmp_path, capfd):
    best = run()
    assert "Nothing was trained" not in capfd.readouterr().err
    assert run({"schedules.peak": "auto"}).number == best.number
    assert "Nothing was trained" in capfd.readouterr().err
    changes = {"training.epochs": 2, "options.width": 8}
    assert lrsearch.train("mine.toml", trial=best.number, overrides=changes).model[0].out_features == 8

    (tmp_path / "mine.py").write_text(REGRESSION.replace('"ReLU"', '"GELU"'))
    with pytest.raises(lrsearch.LrsearchError, match="differs in its model"):
        run({"confirm.seeds": 2})
    for overrides in ({}, {"training.epochs": 2}, changes):
        with pytest.raises(lrsearch.LrsearchError, match="differs in its model"):
            lrsearch.train("mine.toml", trial=best.number, overrides=overrides)
