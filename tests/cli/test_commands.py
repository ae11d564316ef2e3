"""The command and the Python API, end to end, on real Fashion-MNIST."""

import csv
import inspect
import json
import subprocess
import sys
import textwrap
from pathlib import Path

import optuna
import pytest
import torch

import lrsearch
from lrsearch.cli import commands
from lrsearch_lenet.tasks import lenet
from tests.support.commands import TOY_TASK, Command, write_toy_study


def test_a_search_on_real_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("search.py", "lenet.py", "random.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    small = ("training.epochs=2", "confirm.seeds=2", "schedules.families=cosine")
    run = Command("run", "quick", "--trials", 3, *(f"--set={key}" for key in small)).wait()
    assert "Search: " in run.stderr

    best = lrsearch.best("quick")
    assert 0.8 < best.score < 0.92
    assert (
        best.top.number
        == optuna.load_study(study_name="quick", storage="sqlite:///lrsearch.db").best_trial.number
    )
    assert 0.8 < best.verdict.candidates[0].test_score < 0.92
    assert best.top.attributes["engine"] == "fused"

    printed = run.stdout
    assert f"Best schedule: {best.schedule.label()}" in printed
    assert Command("best", "quick").wait().stdout == printed
    assert Command("best", "quick", "--json").json() == json.loads(json.dumps(best.to_dict()))
    assert "quick" in Command("status").wait().stdout
    assert "done" in Command("status", "quick").wait().stdout

    rows = list(csv.DictReader(Command("export", "quick", "--format", "CSV").wait().stdout.splitlines()))
    assert [float(row["rate"]) for row in rows] == best.schedule.rates(2 * 391).tolist()

    again = Command("train", "quick", "--trial", best.top.number, "--save", "weights.pt", "--json").json()
    assert [epoch["accuracy"] for epoch in again["epochs"]] == best.top.curve("score")
    task = lenet()
    model = task.model()
    model.load_state_dict(torch.load("weights.pt"))
    images, labels = task.test
    assert task.metric(model(task.prepare(images)), labels) == pytest.approx(again["test_score"], abs=3e-4)

    query = "import sys, lrsearch; lrsearch.best('quick').export(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-P", "-c", query], text=True).split()
    assert not {"torch", "sklearn", "matplotlib"} & set(imported)


def test_a_script_with_no_main_guard_runs_a_study_once(tmp_path):
    write_toy_study(tmp_path, more='pruner = "hyperband"')
    script = """
        import lrsearch
        print("started")
        print(len(lrsearch.run("toy.toml", trials=9, workers=2).trials))
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout == "started\n9\n"


@pytest.mark.parametrize("name", sorted(set(lrsearch.__all__) - {"LrsearchError"}))
def test_a_public_signature_can_be_inspected_with_its_annotations(name):
    public = getattr(lrsearch, name)
    methods = [each for key, each in vars(public).items() if inspect.isfunction(each) and key[0] != "_"]
    for function in (public, *methods):
        assert isinstance(inspect.signature(function), inspect.Signature)


@pytest.mark.parametrize(
    ("command", "function"), [("run", "run"), ("worker", "work"), ("extend", "extend"), ("train", "train")]
)
def test_a_command_and_its_function_take_the_same_options_and_defaults(command, function):
    def options(owner, name, own):
        parameters = inspect.signature(getattr(owner, name)).parameters
        return {key: parameter.default for key, parameter in parameters.items() if key not in own}

    assert options(commands, command, {"assignments", "as_json", "save"}) == options(
        lrsearch, function, {"overrides", "quiet", "notify"}
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"schedule": "cosine:peak=0.1", "seed": 1.5}, "seed must be a whole number"),
        ({"schedule": {"family": "cosine"}}, "A schedule is written like"),
    ],
)
def test_train_names_an_argument_of_the_wrong_kind(arguments, message):
    with pytest.raises(lrsearch.LrsearchError, match=message):
        lrsearch.train("quick", **arguments)


def test_a_task_object_is_refused_with_the_way_to_name_it():
    with pytest.raises(lrsearch.LrsearchError, match=r"got a Task\. .*my_task\.py:task"):
        lrsearch.run(lenet())


def test_a_pack_is_refilled_pruned_and_confirmed_within_the_budget(tmp_path):
    study = write_toy_study(tmp_path, trials=40, epochs=6, seeds=3, more='training.engine = "packed"')
    eager = {"pruner": "schedule"}  # The forecast may find no trial bad enough.
    best = lrsearch.run(
        study, overrides=eager, workers=1, storage=f"sqlite:///{tmp_path / 'a.db'}", quiet=True
    )
    assert len(best.trials) == 40
    assert {row["outcome"] for row in best.trials} == {"finished", "pruned"}
    assert best.top.attributes["engine"] == "packed"
    assert all(len(candidate.scores) == 3 for candidate in best.verdict.candidates)


def test_a_study_where_everything_diverges_says_so(tmp_path, lrsearch_command):
    study = write_toy_study(tmp_path, trials=3, peak=1000, more="training.weight_decay = 100")
    assert (
        "no finished trial yet: 3 diverged" in lrsearch_command("run", study, "--workers", 1).wait(1).stderr
    )


def test_a_stored_study_names_no_code_and_takes_no_other_task(tmp_path, lrsearch_command):
    lrsearch_command("run", write_toy_study(tmp_path, trials=2), "--workers", 1).wait()
    for command in (("worker", "toy"), ("extend", "toy", "--trials", 3)):
        assert "never trusted to name code" in lrsearch_command(*command).wait(1).stderr

    source = TOY_TASK.rpartition(":")[0]
    (tmp_path / "other.py").write_text(Path(source).read_text().replace("shift=0.0", "shift=1.0"))
    refused = lrsearch_command("extend", "toy", "--trials", 3, "--task", "other.py:task").wait(1)
    assert "differs in its data" in refused.stderr
    assert lrsearch_command("status", "toy", "--json").json()["budget"] == 2

    (tmp_path / "copy.py").write_text(Path(source).read_text())
    lrsearch_command("extend", "toy", "--trials", 3, "--task", "copy.py:task", "--workers", 1).wait()
    assert lrsearch_command("status", "toy", "--json").json()["budget"] == 3


def test_a_fault_in_the_users_code_shows_their_traceback_once_and_writes_nothing(tmp_path, lrsearch_command):
    (tmp_path / "mine.py").write_text("def task():\n    return 1 / 0\n")
    (tmp_path / "mine.toml").write_text('task = "mine.py:task"')
    printed = lrsearch_command("run", "mine.toml", "--workers", 2).wait(1).stderr
    assert printed.count("ZeroDivisionError") == printed.count("return 1 / 0") == 1
    assert not list(tmp_path.glob("*.db*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "quik"], "Did you mean 'quick'"),
        (["run", "quick", "--set", "training.epoch=2"], "Did you mean 'epochs'"),
        (["run", "quick", "--workers", "0"], "workers must be a whole number from 1"),
        (["run", "quick", "--trials", "100001"], "100000; got 100001"),
        (["run", "quick", "--set", "training.epochs=10001"], "10000; got 10001"),
        (["run", "quick", "--set", "trials=" + "9" * 5000], "trials: "),
        (["run", "quick", "--device", "cuda:99"], "cuda:99"),
        (["best", "quick"], "There is no study"),
        (["status", "quick"], "There is no study"),
        (["report", "quick"], "There is no study"),
        (["worker", "quick"], "There is no study"),
        (["worker", "quick", "postgresql://me:secret@db/x"], "goes after --storage"),
        (["run", "~quick"], "Did you mean 'quick'"),
        (["train", "quick"], "Give either a schedule"),
        (["train", "quick", "--schedule", "cosin:peak=0.1"], "Did you mean 'cosine'"),
        (["train", "quick", "--schedule", "cosine:peak=0.1", "--save", "no/such.pt"], "folder that exists"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(arguments, message, tmp_path, lrsearch_command):
    command = lrsearch_command(*arguments).wait(1)
    [line] = command.stderr.splitlines()
    assert message in line
    assert (command.stdout, list(tmp_path.iterdir())) == ("", [])


def test_a_damaged_data_file_stops_a_run_before_anything_is_written(tmp_path, lrsearch_command):
    for stem in ("train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"):
        (tmp_path / f"{stem}-ubyte").write_bytes(b"\0\0\x08\x03")
    command = lrsearch_command("run", "quick", env={"LRSEARCH_DATA_DIR": str(tmp_path)}).wait(1)
    assert "-ubyte is truncated" in command.stderr
    assert "Traceback" not in command.stderr
    assert not list(tmp_path.glob("*.db*"))
