"""Training on one GPU: plain PyTorch, packs of runs on both engines, then a whole search.

python -m benchmarks.gpu
"""

import argparse
import time
from importlib.util import find_spec
from statistics import median
from tempfile import TemporaryDirectory

import torch

import lrsearch
from benchmarks.plain import PlainLoop, builtin_task, full_pack, hardware, in_memory, pack_speed, verify
from lrsearch.config.training import TrainingSettings
from lrsearch.training.devices import assign_devices
from lrsearch.training.engines.choice import release_memory
from lrsearch.training.staging import open_device
from lrsearch.training.task import Task


def compare(
    task: Task, training: TrainingSettings, device: str, engines: list[str], packs: list[int]
) -> None:
    """Print the table. Each way's first epoch warms it up, and the others are timed."""
    plain, epoch = PlainLoop(task, training.optimizer, device), in_memory(task, training.batch_size, device)
    baseline = median([plain.speed(epoch()) for _ in range(training.epochs)][1:])
    print("| Way | Images/s | Times plain PyTorch |\n|---|---:|---:|")
    print(f"| Plain PyTorch: eager, data on the device | {baseline:,.0f} | 1.0 |", flush=True)
    for engine in engines:
        chosen = training.model_copy(update={"engine": engine})
        verify(task, chosen, device, min(packs))
        for runs in packs:
            pack = full_pack(task, chosen, device, runs)
            speed = median([pack_speed(pack, task) for _ in range(training.epochs)][1:])
            print(f"| `{engine}`, pack of {pack.size} | {speed:,.0f} | {speed / baseline:.1f} |", flush=True)
            del pack
            release_memory()


def search(trials: int, device: str) -> None:
    if find_spec("optuna") is None:
        print("\nThe whole search is skipped: it needs Optuna, which is not installed.")
        return
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        best = lrsearch.run("gpu", trials=trials, storage=f"sqlite:///{folder}/gpu.db", device=device)
        seconds = time.perf_counter() - started
    epochs = sum(trial["epochs"] for trial in best.trials)
    print(f"\nThe `gpu` study with {trials:,} trials and {epochs:,} epochs of search: {seconds:,.0f} s,")
    print(f"start-up and confirmation included.\n\n{best.verdict}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--model", choices=["lenet", "lenet-classic"], default="lenet")
    parser.add_argument("--optimizer", choices=["sgd", "adamw"], default="sgd")
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--engines", nargs="+", choices=["packed", "fused"], default=["packed", "fused"])
    parser.add_argument("--packs", type=int, nargs="+", default=[1, 8, 32, 128])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--images", type=int, default=50_000, help="in an epoch")
    parser.add_argument("--trials", type=int, default=1000, help="of the whole search; 0 skips it")
    options = parser.parse_args(arguments)

    torch.set_num_threads(1)  # as in a worker
    [device] = assign_devices(options.device, workers=1)
    open_device(device)
    task = builtin_task(options.model, options.images)
    training = TrainingSettings(
        epochs=1 + options.rounds,
        batch_size=options.batch_size,
        optimizer=options.optimizer,
        pack=max(options.packs),
    )
    print(f"`{options.model}`, {options.optimizer}, batch {options.batch_size}, on {hardware(device)}.")
    print(f"The median of {options.rounds} epochs of {len(task.train[1]):,} images.\n")
    compare(task, training, device, options.engines, options.packs)
    if options.trials:
        search(options.trials, device)


if __name__ == "__main__":
    try:
        main()
    except lrsearch.LrsearchError as error:
        raise SystemExit(str(error)) from None
