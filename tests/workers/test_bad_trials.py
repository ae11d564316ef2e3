"""A trial that exits, hangs or crashes the interpreter takes no other with it."""

import pytest

import lrsearch
from tests.jobs.test_dispatcher import outlast
from tests.support.commands import until
from tests.support.studies import Player
from tests.workers.test_faults import stored_trials

TASK = """
import ctypes, pathlib, sys, time, torch, lrsearch
from torch import nn

inputs = torch.randn(256, 4, generator=torch.Generator().manual_seed(0))
data = inputs, inputs.sum(1, keepdim=True)

pauses = [14]

def misbehave(how):
    if how == "dawdle":
        # The patience grows on a busy machine, so the first attempt waits for however long it is.
        if not (tried := pathlib.Path(__file__).with_name("tried")).exists():
            tried.touch()
            time.sleep(600)
        return time.sleep(pauses.pop() if pauses else 0)
    if how == "exit":
        sys.exit(0)
    if how == "hang":
        ctypes.PyDLL(None).sleep(600)  # It holds the GIL, too.
    if how == "segfault":
        ctypes.string_at(0)
    raise ValueError("no score for this one")

def task(how):
    def metric(outputs, targets):
        if outputs.abs().max() > 100:
            misbehave(how)
        return (outputs - targets).square().mean()

    loss = lambda outputs, targets: (outputs - 1000 * targets).square().mean()
    return lrsearch.Task(
        model=lambda: nn.Linear(4, 1), train=data, validation=data, loss=loss,
        metric=metric, direction="minimize",
    )
"""
STUDY = """
task = "bad.py:task"
trials = 0
training.epochs = 2
faults = { grace = 3, retries = 2 }
confirm.seeds = 0

[schedules.named]
bad = "constant:peak=0.1"
a = "constant:peak=5e-5"
b = "cosine:peak=5e-5"
c = "linear:peak=5e-5"
"""


def run(how, engine, tmp_path, lrsearch_command):
    (tmp_path / "bad.py").write_text(TASK)
    (tmp_path / "bad.toml").write_text(STUDY)
    options = ("--set", f"options.how={how}", "--set", f"training.engine={engine}")
    command = lrsearch_command("run", "bad.toml", "--workers", 1, *options).wait()
    storage = f"sqlite:///{tmp_path / 'lrsearch.db'}"
    outcomes = {}
    for trial in stored_trials(storage, "bad"):
        outcomes.setdefault(trial.name, []).append(trial.outcome)
    return command, outcomes, lrsearch.status("bad", storage)


@pytest.mark.parametrize(("how", "engine"), [("raise", "packed"), ("exit", "packed"), ("exit", "torch")])
def test_only_the_run_that_raises_or_exits_fails(how, engine, tmp_path, lrsearch_command):
    _, outcomes, status = run(how, engine, tmp_path, lrsearch_command)
    assert outcomes == {"bad": ["crashed"] * 3} | {name: ["finished"] for name in "abc"}
    assert "in misbehave" in status["last_failure"]["message"]
    assert (status["phase"], status["given_up"]) == ("done", 1)


@pytest.mark.parametrize(("how", "failures"), [("hang", ["hung"] * 2), ("segfault", ["lost"] * 3)])
def test_a_trial_that_stops_its_process_is_taken_back_with_its_stack(
    how, failures, tmp_path, lrsearch_command
):
    command, outcomes, status = run(how, "torch", tmp_path, lrsearch_command)
    assert outcomes == {"bad": failures} | {name: ["finished"] for name in "abc"}
    for text in (command.stderr, status["last_failure"]["message"]):
        assert "in misbehave" in text
    assert (status["phase"], status["workers"]) == ("done", [])


def test_a_trial_that_is_only_slow_gets_the_time_at_its_retry(tmp_path, lrsearch_command):
    _, outcomes, _ = run("dawdle", "torch", tmp_path, lrsearch_command)
    assert outcomes["bad"] == ["hung", "finished"]


def test_jobs_that_keep_failing_together_are_tried_apart(sqlite):
    for _ in range(2):
        player = Player(sqlite, {"trials": 3})
        outlast(player)
        assert all(player.claim() for _ in range(3))
    player = Player(sqlite, {"trials": 3})
    outlast(player)
    first = player.claim()
    assert player.claim() is None
    player.finish(first, 0.5)
    assert until(player.claim).trial.job != first.trial.job
