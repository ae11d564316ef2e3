"""Training updates on one core: the product's loop beside three ways of writing it in PyTorch.

python -m benchmarks.training
"""

import argparse
from collections.abc import Callable
from statistics import median

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import ToTensor

from benchmarks.plain import PlainLoop, builtin_task, full_pack, hardware, in_memory, pack_speed, verify
from lrsearch.config.training import TrainingSettings
from lrsearch.training.task import Task

PLAIN = "Plain PyTorch: eager fp32, data in memory"
SLOW_SECONDS = 1.5
"""The DataLoader and bf16 ways are timed for this long in each round, as they can be very slow."""


class Pictures(Dataset):
    """Reads an image as torchvision's FashionMNIST with ToTensor does, by way of PIL."""

    def __init__(self, data: tuple[torch.Tensor, torch.Tensor]) -> None:
        self.images, self.labels = data
        self.transform = ToTensor()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, row: int) -> tuple[torch.Tensor, int]:
        return self.transform(Image.fromarray(self.images[row, 0].numpy())), int(self.labels[row])


def ways(task: Task, training: TrainingSettings, engines: list[str]) -> dict[str, Callable[[], float]]:
    """For each way, a function that trains for one round and returns images a second. All are warmed up."""
    epoch = in_memory(task, training.batch_size)
    loader = DataLoader(Pictures(task.train), training.batch_size, shuffle=True)
    plain, usual, bf16 = (PlainLoop(task, training.optimizer, bf16=flag) for flag in (False, False, True))
    for loop in (plain, usual, bf16):
        loop.speed(epoch(), most_seconds=0.1)
    found = {
        "torchvision `DataLoader`": lambda: usual.speed(loader, SLOW_SECONDS),
        PLAIN: lambda: plain.speed(epoch()),
        "Channels-last bf16": lambda: bf16.speed(epoch(), SLOW_SECONDS),
    }
    for engine in engines:
        chosen = training.model_copy(update={"engine": engine})
        verify(task, chosen)  # which also compiles the kernels
        pack = full_pack(task, chosen, "cpu")
        found[f"lrsearch, `{pack.engine_name}` engine"] = lambda pack=pack: pack_speed(pack, task)
    return found


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", choices=["lenet", "lenet-classic"], default="lenet")
    parser.add_argument("--optimizer", choices=["sgd", "adamw"], default="sgd")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[128, 256])
    parser.add_argument(
        "--engines", nargs="+", choices=["auto", "fused", "torch", "packed"], default=["auto"]
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--images", type=int, default=50_000, help="in an epoch")
    options = parser.parse_args(arguments)

    torch.set_num_threads(1)
    task = builtin_task(options.model, options.images)
    print(
        f"`{options.model}`, {options.optimizer}, {len(task.train[1]):,} images an epoch, median of "
        f"{options.rounds} interleaved rounds. One core of {hardware()}.\n"
    )
    print("| Batch | Way | Images/s | Times plain PyTorch |\n|---:|---|---:|---:|")
    for batch_size in options.batch_sizes:
        training = TrainingSettings(epochs=options.rounds, batch_size=batch_size, optimizer=options.optimizer)
        timers = ways(task, training, options.engines)
        rounds = [{name: timer() for name, timer in timers.items()} for _ in range(options.rounds)]
        for name in timers:
            speed = median(speeds[name] for speeds in rounds)
            ratio = median(speeds[name] / speeds[PLAIN] for speeds in rounds)
            print(f"| {batch_size} | {name} | {speed:,.0f} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
