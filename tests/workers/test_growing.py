"""A study that grows with the work, through the command and `tune`, with real training."""

import json
import re
from urllib.request import urlopen

import pytest

import lrsearch
from lrsearch import LrsearchError
from lrsearch.config.overrides import override
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from tests.dashboard.browsing import chromium, watched_page
from tests.support import toy_loop
from tests.support.commands import TOY_TASK, Command, until, write_toy_study
from tests.support.postgres import free_port
from tests.workers.test_faults import assert_exactly, stored_trials, under_way

NARROW = "{ low = 0.01, high = 0.05, log = true }"


def test_widening_while_workers_run_loses_no_trial_and_keeps_the_budget(storage, tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, epochs=4, seeds=3, pause=0.15, peak=NARROW)
    arguments = ("run", study, "--budget", 30, "--workers", 1, "--storage", storage, "--json")
    workers = [lrsearch_command(*arguments) for _ in range(2)]
    until(lambda: len({trial.worker for trial in under_way(storage)}) == 2)
    # As `extend --set` does it, but at once: the workers might finish while a command starts.
    stored = StoredStudy.open(Database(storage), "toy")
    wider = {"schedules.peak.high": 2.0, "schedules.families": ["constant", "cosine", "linear"]}
    stored.adjust(override(stored.settings.to_dict(), wider), wider)
    answers = [command.json() for command in workers]
    assert answers[0] == answers[1]

    runs = stored_trials(storage)
    searched = [trial for trial in runs if not trial.job.startswith("confirm")]
    assert len(assert_exactly(storage, len(searched))) == len(searched)
    assert sum(trial.cost for trial in runs) == pytest.approx(answers[0]["spent"])
    assert answers[0]["spent"] <= 30
    assert {trial.worker for trial in searched if trial.spec.schedule.peak > 0.05} == {0, 1}
    assert answers[0]["schedule"]["peak"] > 0.05

    if storage.startswith("sqlite"):
        return
    restarted = lrsearch_command(*arguments)
    assert restarted.json() == answers[0]
    assert "keeps its schedules.families, schedules.peak" in restarted.stderr

    plain = Command(Database(storage).secret_url, "--port", port := free_port(), program="optuna-dashboard")
    try:
        until(lambda: "Listening" in plain.stderr + plain.stdout)
        with chromium() as browser:
            page = watched_page(browser)
            with page.expect_response("**/param_importances") as importances:
                page.goto(f"http://127.0.0.1:{port}/dashboard/studies/1")
            assert "family" in importances.value.text()
            page.goto(f"http://127.0.0.1:{port}/dashboard/studies/1/trials?numbers={answers[0]['number']}")
            page.get_by_text(f"peak {answers[0]['schedule']['peak']}").wait_for(timeout=30_000)
            assert [problem for problem in page.problems if "outside request" not in problem] == []
        with urlopen(f"http://127.0.0.1:{port}/api/studies/1") as reply:
            assert len(json.load(reply)["trials"]) == len(searched)
    finally:
        plain.kill()


def test_a_longer_study_starts_from_a_short_one_and_the_two_are_compared(tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, epochs=2, seeds=6, trials=8)
    lrsearch_command("run", study, "--workers", 1).wait()
    longer = ("run", study, "--workers", 1, "--set", "training.epochs=16", "--set", "training.batch_size=32")
    assert "Add --from toy too" in lrsearch_command(*longer).wait(1).stderr
    assert "Did you mean 'toy'?" in lrsearch_command(*longer, "--fresh", "--from", "tyo").wait(1).stderr

    carried = lrsearch_command(*longer, "--fresh", "--from", "toy").wait()
    assert re.search(r"guided by \d run\(s\) of the earlier study toy", carried.stdout)
    assert "did not start from 'toy-1'" in lrsearch_command(*longer, "--from", "toy-1").wait(1).stderr
    wider = lrsearch_command(*longer, "--from", "TOY", "--set", "schedules.peak.high=0.6").wait()
    assert "goes on with a new schedules.peak" in wider.stderr
    found = lrsearch_command("compare", "toy-1", "toy", "--json").json()
    assert (found["better"], found["seeds"]) == ("toy", 6)


def test_a_task_is_still_recognised_and_its_edits_refused_after_its_params_change(tmp_path, sqlite):
    source = (
        "import dataclasses, runpy\nfrom torch import nn\ntoy = "
        f"runpy.run_path({TOY_TASK[:-5]!r})['task']()\nmodel = lambda width: nn.Sequential(nn.Linear(8, "
        "width), nn.ReLU(), nn.Linear(width, 2))\ndef task(pause): return dataclasses.replace(toy, "
        "model=model)\n"
    )
    (tmp_path / "mine.py").write_text(source)
    study = write_toy_study(tmp_path, trials=2, task="mine.py:task", more="params.width = 4")
    given = {"storage": sqlite, "workers": 1, "quiet": True}
    lrsearch.run(study, **given)
    wider = {"params.width": [32, 16], "training.batch_size": [32, 64]}
    best = lrsearch.extend("toy", trials=6, overrides=wider, task=f"{tmp_path}/mine.py:task", **given)
    assert (best.params["width"] >= 16, best.trials[0]["width"], len(best.trials)) == (True, 4, 6)
    assert lrsearch.train(study, trial=best.number, storage=sqlite).score == best.score
    (tmp_path / "mine.py").write_text(source.replace("ReLU", "Tanh"))
    with pytest.raises(LrsearchError, match="differs in its model"):
        lrsearch.run(study, **given)


def test_a_loop_gains_today_and_a_wider_parameter_and_is_carried_to_a_longer_run(sqlite):
    def train(trial):
        torch_model, optimizer, scheduler = toy_loop.begin(trial)
        torch_model[2].p = trial.params["dropout"]
        for step in range(1, trial.steps + 1):
            toy_loop.update(torch_model.train(), optimizer)
            scheduler.step()
            if step % 10 == 0 or step == trial.steps:
                trial.report(toy_loop.error(torch_model.eval()))

    def tune(low, **given):
        params = {"dropout": {"low": low, "high": 0.9}}
        return toy_loop.tune(train, sqlite, seeds=4, params=params, metric="error", **given)

    first = tune(0.8, trials=4)
    wider = tune(0.0, trials=12, today="constant:peak=0.0003")
    assert (wider.trials[:4], wider.params["dropout"] < 0.8) == (first.trials, True)
    assert "Against your schedule today" in str(wider.verdict)
    with pytest.raises(LrsearchError, match="Add start_from='toy' too"):
        tune(0.0, steps=240)
    longer = tune(0.0, steps=240, trials=5, name="longer", start_from="toy")
    assert longer.trials[0]["dropout"] == wider.params["dropout"]
    lrsearch.delete("toy", sqlite)
    assert len(tune(0.0, steps=240, trials=6, name="longer", start_from="toy").trials) == 6
