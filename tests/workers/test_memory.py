"""A worker whose pack runs out of memory in the middle of a study."""

import pytest

import lrsearch
from lrsearch.config.files import load_study_file
from lrsearch.training.engines import choice
from lrsearch.training.loop import PackLost
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.task_setup import set_up_task
from lrsearch.workers.worker import Worker
from tests.support.commands import TOY_TASK, write_toy_study
from tests.training.test_memory import limit_slots
from tests.workers.test_faults import assert_exactly


@pytest.mark.parametrize(("slots_that_fit", "last_engine"), [(2, "packed"), (0, "torch")])
def test_every_trial_gets_its_result_and_names_its_engine(
    tmp_path, sqlite, monkeypatch, slots_that_fit, last_engine
):
    monkeypatch.setattr(choice, "engine_name", lambda *_: "packed")  # as `auto` does on a GPU
    settings = load_study_file(write_toy_study(tmp_path, trials=16, more="training.pack = 4")).settings
    setup = set_up_task(
        Joining(Assignment(sqlite, "toy", settings.to_dict(), task=TOY_TASK, device="cpu", workers=1), print)
    )
    worker = Worker(setup, print, on_result=lambda: None, on_activity=lambda _: None)

    limit_slots(monkeypatch, "advance", slots_that_fit)
    worker.work()
    worker.queue.close()

    trials = assert_exactly(sqlite, 16)
    assert len(trials) > 16
    assert [trials[0].user_attrs["engine"], trials[-1].user_attrs["engine"]] == ["packed", last_engine]


def test_runs_that_cannot_be_seated_in_the_smaller_pack_are_not_stranded(tmp_path, sqlite, monkeypatch):
    more = 'training.pack = 4\ntraining.engine = "packed"'
    settings = load_study_file(write_toy_study(tmp_path, trials=16, more=more)).settings
    setup = set_up_task(
        Joining(Assignment(sqlite, "toy", settings.to_dict(), task=TOY_TASK, device="cpu", workers=1), print)
    )
    worker = Worker(setup, print, on_result=lambda: None, on_activity=lambda _: None)
    limit_slots(monkeypatch, "advance", 2)
    limit_slots(monkeypatch, "restore", 0)
    with pytest.raises(PackLost):
        worker.work()
    worker.queue.close()
    counts = lrsearch.status("toy", sqlite)["counts"]
    assert (counts["crashed"], counts["running"]) == (4, 0)
