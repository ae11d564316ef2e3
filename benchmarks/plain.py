"""What the training benchmarks share: plain PyTorch loops to compare with, and the product's loop."""

import platform
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from lrsearch.config.runs import RunSpec
from lrsearch.config.training import TrainingSettings
from lrsearch.schedules import Schedule
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model, prepared
from lrsearch.training.task import Task

RATES = {"sgd": 0.02, "adamw": 0.001}
MOMENTUM = 0.9
WEIGHT_DECAY = 5e-4

Batches = Iterable[tuple[Tensor, Tensor]]


def hardware(device: str = "cpu") -> str:
    """The processor and the torch version, for a table's caption."""
    if device.startswith("cuda"):
        return f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}"
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next(
        (line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine()
    )
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}), torch {torch.__version__}"


def first_examples(task: Task, count: int) -> Task:
    """`task` with at most `count` examples to train on, and few to score, since scoring is not timed."""
    train, validation = tuple(x[:count] for x in task.train), tuple(x[:256] for x in task.validation)
    return replace(task, train=train, validation=validation)


def builtin_task(name: str, count: int) -> Task:
    return first_examples(load_task(name, {}), count)


def run_spec(optimizer: str, seed: int = 0) -> RunSpec:
    return RunSpec(
        Schedule("constant", peak=RATES[optimizer]),
        seed,
        {"momentum": MOMENTUM, "weight_decay": WEIGHT_DECAY},
    )


def in_memory(task: Task, batch_size: int, device: str = "cpu") -> Callable[..., Batches]:
    """Makes an epoch's batches from float32 tensors that are already on the device."""
    inputs, targets = prepared(task, task.train[0]).to(device), task.train[1].to(device)

    def epoch(order: Tensor | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        order = torch.randperm(len(targets), device=device) if order is None else order.to(device)
        return ((inputs[rows], targets[rows]) for rows in order.split(batch_size))

    return epoch


class PlainLoop:
    """The loop that people write by hand: eager, with `torch.optim`'s defaults."""

    def __init__(self, task: Task, optimizer: str, device: str = "cpu", bf16: bool = False) -> None:
        self.task, self.device, self.bf16 = task, device, bf16
        self.model = new_model(task, 0).to(device)
        if bf16:
            self.model.to(memory_format=torch.channels_last)
        shared = {"params": self.model.parameters(), "lr": RATES[optimizer], "weight_decay": WEIGHT_DECAY}
        self.optimizer = (
            torch.optim.SGD(**shared, momentum=MOMENTUM)
            if optimizer == "sgd"
            else torch.optim.AdamW(**shared)
        )

    def update(self, inputs: Tensor, targets: Tensor) -> Tensor:
        if self.bf16:
            with torch.autocast("cpu", torch.bfloat16):
                loss = self.task.loss(self.model(inputs.to(memory_format=torch.channels_last)), targets)
        else:
            loss = self.task.loss(self.model(inputs), targets)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def speed(self, batches: Batches, most_seconds: float = float("inf")) -> float:
        """Images a second over `batches`, or over as many of them as `most_seconds` allows."""
        images, started = 0, time.perf_counter()
        for inputs, targets in batches:
            loss = self.update(inputs, targets)
            images += len(targets)
            if time.perf_counter() - started > most_seconds:
                break
        if not loss.isfinite():  # which also waits for a GPU
            raise SystemExit("The plain loop diverged, so its time means nothing.")
        return images / (time.perf_counter() - started)


def full_pack(task: Task, training: TrainingSettings, device: str, runs: int = 1) -> Pack:
    pack = Pack(task, training, device, runs)
    for seed in range(pack.size):
        pack.add(run_spec(training.optimizer, seed))
    return pack


def pack_speed(pack: Pack, task: Task) -> float:
    """Images a second over all the pack's runs, in the training updates of one more epoch."""
    pack.train_epoch()
    if any(run.diverged for run in pack.runs):
        raise SystemExit("A run diverged, so its time means nothing.")
    return len(pack.runs) * len(task.train[1]) / pack.runs[0].history[-1].seconds


def verify(task: Task, training: TrainingSettings, device: str = "cpu", runs: int = 1) -> None:
    """Stop unless a few updates of the product's loop move the weights as the plain loop's do."""
    task = first_examples(task, 4 * training.batch_size)
    pack = full_pack(task, training, device, runs)
    run = pack.runs[0]
    plain = PlainLoop(task, training.optimizer, device)
    batches = in_memory(task, training.batch_size, device)(run.epoch_order(len(task.train[1])))
    for inputs, targets in batches:
        plain.update(inputs, targets)
    pack.train_epoch()
    start, expected, got = (
        torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
        for model in (new_model(task, 0), plain.model, pack.model(run))
    )
    error = float((got - expected).abs().sum() / (expected - start).abs().sum())
    if not error < (0.01 if device == "cpu" else 0.1):  # a GPU's convolutions round to TF32
        raise SystemExit(f"The {pack.engine_name} engine's updates are {error:.1%} off the plain loop's.")
