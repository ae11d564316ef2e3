"""A task that is slow to check begins to train, says what it is at, and has its untrained scores later."""

import lrsearch
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.workers.progress import CHECK_LOG_SECONDS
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
    assert "Checking the task: loading" in lrsearch_command("run", "slow.toml", "--workers", 1).wait().stderr

    storage = f"sqlite:///{tmp_path / 'lrsearch.db'}"
    untrained = StoredStudy.open(Database(storage), "slow").definition.task.untrained
    assert len(untrained) >= 2
    assert min(untrained) > 2 * lrsearch.best("slow", storage).score
    _, *confirming = stored_trials(storage, "slow")
    assert [run.curve("averaged_score") for run in confirming] == [run.curve("score") for run in confirming]
    assert len(confirming) == 2
