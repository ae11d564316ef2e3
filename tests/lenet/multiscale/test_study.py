"""One real study in the book's set-up, from its file to its report."""

import json
import shutil

import pytest
import torch

import lrsearch
from lrsearch.dashboard.page import offline_report
from lrsearch.results.summary import Summary
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.task_setup import set_up_task
from tests.dashboard.studies import Page

STUDY = """
task = "multiscale-mlp"
trials = 5
options = { file = "clothes.npz", train = 40, outputs = "sigmoid" }
training = { epochs = 150, batch_size = 1, momentum = 0.5, weight_decay = 0.0, shuffle = false }
schedules = { families = ["constant"], peak = { low = 0.12, high = 0.2 }, warmup = 0.0 }
multiscale = { grids = "8-16-32", coarse = 0.9, recognised = 0.05, factor = 0.7, stop = 0.2 }
confirm = { seeds = 2 }
"""


@pytest.fixture(scope="module")
def study(clothes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(clothes, folder)
    (folder / "book.toml").write_text(STUDY)
    storage = f"sqlite:///{folder / 'a.db'}"
    best = lrsearch.run(folder / "book.toml", workers=1, device="cpu", storage=storage, quiet=True)
    return best, Summary(StoredStudy.open(Database(storage), "book")), storage


def climber(summary):
    return next(summary.trial(c.number) for c in summary.verdict.candidates if c.uses_technique)


def test_beside_a_gpu_auto_still_takes_the_cpu_kernels(study, monkeypatch):
    storage = study[2]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    setup = set_up_task(Joining(Assignment(storage, "book"), print))
    trained = lrsearch.train("book", trial=0, storage=storage)
    assert (
        (setup.device, setup.packs.latest.engine_name) == (trained.device, trained.engine) == ("cpu", "fused")
    )


def test_the_verdict_sets_multiscale_beside_direct_training(study):
    best, _, _ = study
    assert {(c.name, c.is_baseline) for c in best.verdict.candidates} == {
        ("direct constant", True),
        ("multiscale constant", False),
    }
    assert "of CPU time a run, multiscale constant" in str(best.verdict)
    assert json.loads(best.export("json"))["tuned_for"]["grids"][-1] == 32


def test_the_search_fires_the_rules_and_the_confirmation_replays_what_is_exported(study):
    _, summary, _ = study
    trial = climber(summary)
    coarsest = trial.curve("recognised")[: trial.curve("grid").count(8)]
    assert max(coarsest[:-1]) < 0.05 <= coarsest[-1]
    assert trial.epochs < 150
    assert trial.curve("recognised")[-1] >= 0.2
    runs = summary.reruns(trial.number).values()
    assert len(runs) > 1
    for run in runs:
        assert (run.schedule, summary.tuning(run)) == (trial.schedule, summary.tuning(trial))


def test_a_trial_repeats_exactly_and_keeps_its_boosts_on_another_seed(study):
    _, summary, storage = study
    trial = climber(summary)
    again = lrsearch.train("book", trial=trial.number, device="cpu", storage=storage)
    assert [epoch.loss for epoch in again.epochs] == trial.curve("loss")
    assert again.schedule == trial.schedule
    other = lrsearch.train("book", trial=trial.number, seed=1, device="cpu", storage=storage)
    coarse = [grid for grid in trial.curve("grid") if grid < 32]
    assert [epoch.grid for epoch in other.epochs if epoch.grid < 32] == coarse


def test_the_stated_boosts_are_where_the_rates_change(study):
    _, summary, _ = study
    trial = climber(summary)
    tuning = summary.tuning(trial)
    rates = trial.schedule.rates(tuning.total_steps)
    assert [rates[step] / rates[step - 1] for step in tuning.boost_steps] == pytest.approx([0.7, 0.7])
    assert (len(set(rates)), tuning.trained_steps) == (3, 40 * trial.epochs)


def test_the_report_draws_time_with_boosts_and_the_hidden_units(study):
    _, summary, storage = study
    html = offline_report("book", storage)
    run = summary.reruns(climber(summary).number)[0]
    line, marks = Page(html).figures["multiscale"]["data"][:2]
    assert line["x"] == pytest.approx(run.curve("cpu_seconds"), rel=1e-3)
    assert line["y"] == pytest.approx(run.curve("recognised"), rel=1e-3)
    assert marks["text"] == ["to 16", "to 32"]
    assert marks["x"][0] == line["x"][run.curve("grid").count(8) - 1]
    for caption in ("Multiscale, before a boost", "Multiscale, after the boost", "Direct, at the end"):
        assert caption in html
    assert html.count('aria-label="Unit ') == 5 * 6
