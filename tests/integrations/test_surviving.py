"""Long runs survive crashes, kills, hangs and Ctrl-C."""

import signal
import threading
from pathlib import Path

import pytest
import torch

import lrsearch
from lrsearch import LrsearchError
from tests.support.commands import until
from tests.support.toy_loop import begin, error, tune, update

PLATEAU = "plateau:peak=0.1,patience=0,threshold=0.05,factor=0.5"


def saving(at_step=lambda trial, step: None, starts=None):
    """A loop that saves itself every 10 steps, and resumes."""

    def train(trial):
        parts, start = begin(trial), 0
        model, optimizer, scheduler = parts
        if (file := trial.folder / "last.pt").exists():
            start, generator, *states = torch.load(file)
            torch.set_rng_state(generator)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
        if starts is not None:
            starts.append(start)
        for step in range(start + 1, trial.steps + 1):
            update(model, optimizer)
            scheduler.step()
            if step % 10 == 0:
                trial.report(error(model))
                torch.save([step, torch.get_rng_state(), *(part.state_dict() for part in parts)], file)
            at_step(trial, step)

    return train


def once(at, action):
    due = [action]
    return lambda trial, step: due.pop()(trial) if due and step == at else None


def fail(kind):
    def action(trial):
        raise kind

    return action


@pytest.mark.parametrize(("at", "kind"), [(45, OSError), (45, SystemExit), (60, OSError)])
@pytest.mark.parametrize("today", ["cosine:peak=0.1", PLATEAU])
def test_a_retry_resumes_in_the_folder_and_ends_as_an_unbroken_run(sqlite, checkpoints, today, at, kind):
    unbroken, starts = tune(saving(), sqlite, name="unbroken", today=today, trials=0), []
    best = tune(saving(once(at, fail(kind)), starts), sqlite, today=today, trials=0)
    assert [row["outcome"] for row in best.trials] == ["crashed", "finished"]
    assert starts == [0, 0, at // 10 * 10]
    assert (best.top.curve("score"), best.schedule) == (unbroken.top.curve("score"), unbroken.schedule)
    assert not list(checkpoints.rglob("*.pt"))


def test_a_checkpoint_that_was_cut_off_costs_one_retry(sqlite):
    def die_while_saving(trial):
        (trial.folder / "last.pt").write_bytes(b"PK")
        raise OSError

    best = tune(saving(once(45, die_while_saving)), sqlite, trials=1)
    assert [row["outcome"] for row in best.trials] == ["crashed", "crashed", "finished"]


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_hands_the_trial_back_and_the_same_call_goes_on(sqlite, number, raised):
    starts, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    train = saving(once(55, lambda trial: signal.raise_signal(number)), starts)
    try:
        with pytest.raises(raised):
            tune(train, sqlite, trials=1)
    finally:
        signal.signal(signal.SIGINT, before)
    status = lrsearch.status("toy", sqlite)
    assert (status["counts"]["returned"], status["workers"]) == (1, [])
    assert [row["outcome"] for row in tune(train, sqlite, trials=1).trials] == ["returned", "finished"]
    assert starts[-1] == 50


def test_crashes_in_a_row_end_the_call_with_the_traceback(sqlite):
    with pytest.raises(LrsearchError, match=r"(?s)3 crashes in a row.*ZeroDivisionError"):
        tune(saving(lambda trial, step: 1 / (step - 50)), sqlite, trials=9)


def test_a_hung_trial_is_taken_back_and_shows_where(sqlite, monkeypatch):
    monkeypatch.setattr("lrsearch.workers.assignment.PATIENCE", 2)

    def stuck_until_noticed(trial):
        until(lambda: lrsearch.status("toy", sqlite)["counts"]["hung"])

    best = tune(saving(once(45, stuck_until_noticed)), sqlite, {"faults.grace": 1}, trials=1)
    assert [row["outcome"] for row in best.trials] == ["hung", "finished"]
    assert "It is here" in lrsearch.status("toy", sqlite)["last_failure"]["message"]


def test_it_works_outside_the_main_thread(sqlite):
    answers = []
    thread = threading.Thread(target=lambda: answers.append(tune(saving(), sqlite)))
    thread.start()
    thread.join()
    assert len(answers[0].trials) == 3


COPY = """
import os, sys, time
from pathlib import Path
from tests.integrations.test_surviving import saving, tune

def at_step(trial, step):
    if step == 45 and "victim" in sys.argv:
        Path("stuck").touch()
        time.sleep(600)
    while step == 55 and not Path("killed").exists():
        Path("both").touch()
        time.sleep(0.05)

starts = []
train = saving(at_step, starts)
best = tune(train, sys.argv[1], {"faults.grace": 2}, trials=8, seeds=2, today="cosine:peak=0.01")
print(max(starts), best.chosen_by)
"""


def test_two_copies_on_postgresql_one_of_them_killed_end_with_the_exact_budget(postgres, python_script):
    storage = postgres.new_database()
    victim, survivor = (python_script(COPY, storage, role) for role in ("victim", "survivor"))
    until(lambda: Path("stuck").exists() and Path("both").exists())
    victim.kill()
    Path("killed").touch()

    assert survivor.wait().stdout == "40 verdict\n"
    status = lrsearch.status("toy", storage)
    counts = {outcome: count for outcome, count in status["counts"].items() if count}
    assert counts.pop("lost") == 1
    assert (sum(counts.values()), counts.keys() <= {"finished", "pruned"}) == (9, True)
    assert status["confirmation"]["counts"]["finished"] == 2 * len(
        lrsearch.best("toy", storage).verdict.candidates
    )
