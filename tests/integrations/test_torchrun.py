"""Two ranks under a real torchrun, on the CPU."""

import json
from pathlib import Path

import pytest

import lrsearch
from tests.support.postgres import free_port

SCRIPT = """
import json, os, sys
from pathlib import Path
import torch, torch.distributed as dist
from tests.support.toy_loop import EAGER, error, new_model, tune, update

storage, mode = sys.argv[1:]
rank, runs = int(os.environ["RANK"]), []

def train(trial):
    if not dist.is_initialized():
        dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(new_model())
    torch.manual_seed(trial.seed + rank)
    optimizer = torch.optim.SGD(model.parameters())
    scheduler = trial.scheduler(optimizer, trial.steps)
    runs.append([str(trial.schedule), trial.seed, str(trial.folder), 0])
    for step in range(1, trial.steps + 1):
        runs[-1][-1] = step
        update(model, optimizer)
        scheduler.step()
        if step % 10 == 0 and mode != "no report" and (rank == 0 or mode == "all report"):
            trial.report(error(model.module))

if mode == "all report":
    dist.init_process_group("gloo")
storage = storage if rank == 0 else "sqlite:///unused.db"
best = tune(train, storage, EAGER, trials=10, seeds=2, today="constant:peak=100")
Path(f"rank-{rank}.json").write_text(json.dumps({"runs": runs, "best": best.to_dict()}))
dist.destroy_process_group()
"""


def torchrun(python_script, *arguments):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    return python_script(SCRIPT, *arguments, launcher=[*launcher, f"--master-port={free_port()}"])


@pytest.mark.parametrize("mode", ["all report", "one reports"])
def test_every_rank_gets_the_same_trials_and_stops_together(python_script, sqlite, mode):
    torchrun(python_script, sqlite, mode).wait()
    first, second = (json.loads(Path(f"rank-{rank}.json").read_text()) for rank in range(2))
    assert first == second
    assert first["best"] == json.loads(json.dumps(lrsearch.best("toy", sqlite).to_dict()))
    assert not Path("unused.db").exists()

    counts = lrsearch.status("toy", sqlite)["counts"]
    assert (counts["pruned"] > 0, counts["diverged"], sum(counts.values())) == (True, 1, 11)
    assert sum(last % 10 == 1 for *_, last in first["runs"]) == counts["pruned"] + 1


def test_a_mistake_ends_every_rank(python_script, sqlite):
    assert "reported no score" in torchrun(python_script, sqlite, "no report").wait(1).stderr
