"""Updates against plain PyTorch, and what scoring adds to them."""

import time
from pathlib import Path
from statistics import median

import torch

from benchmarks.plain import PlainLoop, builtin_task, full_pack, in_memory, pack_speed, run_spec, verify
from benchmarks.targets import Rows
from lrsearch.config.training import TrainingSettings
from lrsearch.training.engines.choice import MOST_SLOTS
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.task import Task

BATCH_SIZES = (32, 64, 128, 256, 512)


def updates(folder: Path) -> Rows:
    for name in ("lenet", "lenet-classic"):
        task = builtin_task(name, 50_000)
        verify(task, TrainingSettings(optimizer="sgd"))
        ratios = [_times_plain(task, batch_size=size, optimizer="sgd") for size in BATCH_SIZES]
        sizes = ", ".join(map(str, BATCH_SIZES))
        yield f"`{name}` updates on a core against plain PyTorch, at batch {sizes}", ", ".join(ratios)
        yield "The same with AdamW, at batch 128", _times_plain(task, batch_size=128, optimizer="adamw")
    own = load_task(f"{Path(__file__).parents[2] / 'examples/my_task.py'}:task", {})
    yield (
        "The example task on the `torch` engine",
        _times_plain(own, batch_size=128, optimizer="sgd", rounds=15),
    )


def gpu(folder: Path) -> Rows:
    figure = "no GPU here"
    if torch.cuda.is_available():
        settings = {"batch_size": 128, "optimizer": "sgd", "engine": "packed"}
        figure = _times_plain(builtin_task("lenet", 50_000), "cuda:0", MOST_SLOTS, **settings)
    yield f"A pack of {MOST_SLOTS} on a GPU with no kernels of its own, against plain PyTorch", figure


def _times_plain(task: Task, device: str = "cpu", runs: int = 1, rounds: int = 5, **settings: object) -> str:
    training = TrainingSettings(epochs=rounds + 1, **settings)
    pack, plain = full_pack(task, training, device, runs), PlainLoop(task, training.optimizer, device)
    epoch = in_memory(task, training.batch_size, device)
    ratios = [pack_speed(pack, task) / plain.speed(epoch(), most_seconds=0.7) for _ in range(rounds + 1)]
    return f"{median(ratios[1:]):.1f}×"


def scoring(folder: Path) -> Rows:
    pack, shares = Pack(load_task("lenet", {}), TrainingSettings(epochs=8, optimizer="sgd"), "cpu"), []
    for signal in (True, False):
        run, started = pack.add(run_spec("sgd"), signal=signal), time.perf_counter()
        while not run.finished:
            pack.train_epoch()
        shares.append(1 - sum(epoch.seconds for epoch in run.history) / (time.perf_counter() - started))
        pack.remove(run)
    what = "Scoring's share of a `lenet` epoch: a full run of the search, and a short or confirmation run"
    yield what, ", ".join(f"{share:.0%}" for share in shares)
