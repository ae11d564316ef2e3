"""A task that is slow to check begins to train, says what it is at, and has its untrained scores later."""

import lrsearch
from lrsearch.config.overrides import override
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.training import rehearsal
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.progress import CHECK_LOG_SECONDS
from lrsearch.workers.task_setup import set_up_task
from lrsearch.workers.worker import Worker
from tests.support import grid_task
from tests.support.commands import until
from tests.workers.test_faults import stored_trials

TASK = f"""
import time, torch, lrsearch
from torch import nn

time.sleep({CHECK_LOG_SECONDS})
inputs = torch.randn(664, 4, generator=torch.Generator().manual_seed(0))
targets = inputs.sum(1, keepdim=True)

def dawdle(batch):
    time.sleep(0.002 * len(batch))
    return batch

task = lrsearch.Task(
    model=lambda: nn.Linear(4, 1), train=(inputs[:64], targets[:64]), validation=(inputs[64:], targets[64:]),
    loss=nn.functional.mse_loss, metric=nn.functional.l1_loss, direction="minimize", prepare=dawdle,
)
"""
STUDY = """
task = "slow.py:task"
trials = 0
training = { epochs = 1, batch_size = 4 }
schedules.named.today = "linear:peak=0.02"
confirm.seeds = 2
"""


def test_the_checks_are_shown_and_what_was_put_off_is_made_up_for(tmp_path, lrsearch_command):
    (tmp_path / "slow.py").write_text(TASK)
    (tmp_path / "slow.toml").write_text(STUDY)
    storage, run = (
        f"sqlite:///{tmp_path / 'lrsearch.db'}",
        lrsearch_command("run", "slow.toml", "--workers", 1),
    )
    until(lambda: len(stored_trials(storage, "slow")) > 1)
    untrained = StoredStudy.open(Database(storage), "slow").definition.task.untrained
    assert "Checking the task: loading" in run.wait().stderr
    assert len(untrained) >= 2
    assert min(untrained) > 2 * lrsearch.best("slow", storage).score
    first, *confirming = stored_trials(storage, "slow")
    assert first.curve("averaged_score") != first.curve("score")
    assert [run.curve("averaged_score") for run in confirming] == [run.curve("score") for run in confirming]
    assert len(confirming) == 2


def test_they_are_made_up_for_on_the_finest_grid_wherever_the_first_run_ended(sqlite, monkeypatch):
    monkeypatch.setattr(rehearsal, "_seconds_if_slow", lambda work, examples: 2.0)
    named = {"wild": "constant:peak=1000", "calm": "cosine:peak=0.05"}
    keys = {"task": f"{grid_task.__file__}:task", "trials": 0, "multiscale.grids": "2-4-8"}
    keys |= {"schedules.named": named, "training.weight_decay": 0.1, "training.batch_size": 8}
    settings = override({"confirm": {"seeds": 0}}, keys)
    setup = set_up_task(
        Joining(Assignment(sqlite, "a", settings.to_dict(), task=keys["task"], device="cpu"), print)
    )
    assert setup.study.definition.task.untrained == []
    worker = Worker(setup, print, on_result=lambda: None, on_activity=lambda _: None)
    worker.work()
    worker.queue.close()
    assert [trial.outcome for trial in stored_trials(sqlite, "a")] == ["diverged", "finished"]
    assert len(setup.study.definition.task.untrained) >= 2
