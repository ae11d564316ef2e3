"""Whole studies that search the user's own parameters."""

import csv
import json
import runpy
from pathlib import Path

import optuna
import pytest

import lrsearch
from lrsearch.config.files import load_study_file
from lrsearch.dashboard.page import offline_report
from lrsearch.store.database import Database
from lrsearch.training.loop import Pack
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.task_setup import set_up_task
from lrsearch.workers.worker import Worker
from tests.dashboard.studies import MARKUP, Page
from tests.workers.test_faults import assert_exactly

EXAMPLES = Path(__file__).parents[2] / "examples"
TASK = """
import torch, lrsearch
from torch import nn

inputs = torch.randn(256, 6, generator=torch.Generator().manual_seed(0))
data = inputs, inputs[:, :1].abs() + inputs[:, 1:2]

def model(widths=(8,), gain=1.0, bias=True, note=""):
    sizes = [6, *widths]
    hidden = [layer for a, b in zip(sizes, widths) for layer in (nn.Linear(a, b, bias), nn.Softplus(gain))]
    return nn.Sequential(*hidden, nn.Linear(sizes[-1], 1))

mse = nn.functional.mse_loss
task = lrsearch.Task(model=model, train=data, validation=data, loss=mse, metric=mse, direction="minimize")
"""
SMALL = {
    "trials": 8,
    "training.epochs": 3,
    "training.batch_size": 32,
    "schedules.families": ["cosine"],
    "schedules.peak": {"low": 0.01, "high": 0.03},
    "confirm.seeds": 3,
}


@pytest.fixture(autouse=True)
def _beside_a_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(TASK)
    Path("mine.toml").write_text('task = "mine.py:task"')


def test_the_example_tunes_schedule_dropout_and_batch_size_under_its_own_optimizer(
    postgres, lrsearch_command
):
    storage = postgres.new_database()
    study, where = EXAMPLES / "cnn_study.toml", ("--storage", storage)
    small = ("--trials", 6, "--set", "training.epochs=2", "--set", "confirm.seeds=2", "--workers", 1)
    run = lrsearch_command("run", study, *small, *where).wait()
    best = lrsearch.best("cnn_study", storage)
    assert best.params.keys() == {"dropout", "batch_size"}
    assert (best.tuning.optimizer, best.score > 0.6) == ("Lion", True)
    assert best.tuning.total_steps == 2 * -(-4000 // best.params["batch_size"])
    assert len({row["dropout"] for row in best.trials}) > 3
    assert len({row["batch_size"] for row in best.trials}) > 1

    stored = optuna.load_study(study_name="cnn_study", storage=Database(storage).secret_url)
    assert best.params.items() <= stored.trials[best.number].params.items()
    assert best.params.items() <= json.loads(best.export("json"))["tuned_for"].items()
    words = f"batch size {best.params['batch_size']}, dropout {best.params['dropout']:.3g}"
    assert words in run.stdout
    assert words in Page(offline_report("cnn_study", storage)).text

    again = lrsearch_command("train", study, "--trial", best.number, "--json", *where).json()
    assert (again["score"], again["params"]) == (best.score, best.params)
    other = lrsearch.train(study, trial=best.number, overrides={"params.dropout": 0.9}, storage=storage)
    assert (other.params["dropout"], other.score < best.score) == (0.9, True)


def test_any_value_stays_itself_in_every_output():
    text = f'=1+1 """\\ {MARKUP} \N{GRINNING FACE}'
    params = {"params.widths": [[4], [8, 8]], "params.bias": True, "params.note": text}
    best = lrsearch.run("mine.toml", overrides=SMALL | params, workers=1, quiet=True)
    assert {str(row["widths"]) for row in best.trials} == {"[4]", "[8, 8]"}
    assert (best.params["bias"], best.params["note"]) == (True, text)

    Path("exported.py").write_text(best.export(), "utf-8")
    assert best.params.items() <= runpy.run_path("exported.py")["TUNED_FOR"].items()
    assert next(csv.DictReader(best.export("csv").splitlines()))["note"] == f"'{text}"
    page = Page(offline_report("mine", None))
    assert (text in page.text, "img" in page.tags) == (True, False)

    assert "accuracy" not in json.dumps([best.to_dict(), best.trials, lrsearch.status("mine")])
    with pytest.raises(AttributeError, match=r"mse_loss, not accuracy\. Its value is `score`"):
        _ = best.accuracy


def test_a_value_that_breaks_the_model_is_named_before_any_trial():
    with pytest.raises(lrsearch.LrsearchError, match=r"With widths = \[-1\]: The task failed"):
        lrsearch.run("mine.toml", overrides=SMALL | {"params.widths": [[4], [-1], [8]]}, workers=1)
    assert lrsearch.studies() == []


@pytest.mark.parametrize(
    ("searched", "in_the_search"),
    [
        ({"params.gain": 2.0, "training.momentum": {"low": 0.5, "high": 0.9}}, 4),
        ({"training.batch_size": [32, 64]}, 2),
        ({"params.gain": {"low": 1.0, "high": 2.0}}, 1),
    ],
)
def test_runs_that_can_share_a_pack_do_and_each_equals_the_run_alone(
    searched, in_the_search, sqlite, monkeypatch
):
    together, train_epoch = [], Pack.train_epoch
    monkeypatch.setattr(Pack, "train_epoch", lambda pack: together.append(pack.runs) or train_epoch(pack))
    overrides = SMALL | searched | {"training.engine": "packed", "training.pack": 4, "pruner": "none"}
    file = load_study_file("mine.toml", overrides)
    setup = set_up_task(
        Joining(
            Assignment(sqlite, "mine", file.settings.to_dict(), task=file.task, device="cpu", workers=1),
            print,
        )
    )
    worker = Worker(setup, print, lambda: None, lambda activity: None)
    worker.work()
    worker.queue.close()

    trials = assert_exactly(sqlite, 8, "mine")
    seeds = {trial.user_attrs["seed"] for trial in trials}
    sizes = [
        [len(runs) for runs in together if runs and (runs[0].spec.seed in seeds) is kind]
        for kind in (True, False)
    ]
    assert in_the_search <= max(sizes[0]) <= max(in_the_search, 4 * (in_the_search > 1))
    assert max(sizes[1]) >= 2
    for trial in trials[:3]:
        alone = lrsearch.train(
            "mine.toml", trial=trial.number, overrides={"training.engine": "torch"}, storage=sqlite
        )
        assert alone.score == pytest.approx(trial.value, rel=1e-3)
