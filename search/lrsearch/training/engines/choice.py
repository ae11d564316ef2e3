"""Picks the engine for a task and a device, and builds it as large as memory allows."""

import gc
from dataclasses import dataclass, replace

import torch

from lrsearch.config.settings import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.engines.grids import GridEngine
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.engines.parity import check_against_torch
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.faults import is_out_of_memory
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Task

MOST_SLOTS = 128
"""The largest pack, unless `training.pack` asks for more."""


@dataclass(frozen=True)
class Chosen:
    """An engine, ready to train."""

    engine: Engine
    name: str
    slots: int = 1
    notes: tuple[str, ...] = ()
    """What the user should be told about the choice."""


def engine_name(task: Task, training: TrainingSettings, device: torch.device) -> str:
    """The engine to try first."""
    can_fuse = task.fused is not None and device.type == "cpu"
    if training.engine == "fused" and not can_fuse:
        cause = "this task has no fused kernels" if task.fused is None else f"the device is {device}"
        raise LrsearchError(
            f'training.engine = "fused" is for built-in tasks on a CPU, but {cause}. Use "auto" instead.'
        )
    if training.engine == "packed" and task.multiscale:
        raise LrsearchError('training.engine = "packed", but a task with grids is never packed. Use "auto".')
    if training.engine != "auto":
        return training.engine
    return "fused" if can_fuse else "packed" if device.type == "cuda" and not task.multiscale else "torch"


def choose_engine(task: Task, training: TrainingSettings, device: torch.device, most_runs: int) -> Chosen:
    """The engine for `task`, whose data is already held where it belongs."""
    setup = EngineSetup(task, training.optimizer, training.batch_size, device)
    name = engine_name(task, training, device)
    if task.multiscale:
        make = task.fused if name == "fused" and task.fused else TorchEngine
        return Chosen(GridEngine(setup, task.multiscale, make), name)
    if name == "fused" and task.fused:
        return Chosen(task.fused(setup), name)
    if name == "torch":
        return Chosen(TorchEngine(setup), name)

    wanted = min(most_runs, MOST_SLOTS) if training.pack == "auto" else most_runs
    packed = _largest_pack(replace(setup, slots=wanted))
    if isinstance(packed, Chosen):
        return packed
    if training.engine == "packed":
        raise LrsearchError(
            f'training.engine = "packed", but this task cannot be packed: {packed}. Use "auto" or "torch".'
        )
    note = f"Training one run at a time on the torch engine. This task cannot be packed: {packed}."
    return Chosen(TorchEngine(setup), "torch", notes=(note,))


def release_memory() -> None:
    """Give back what a dropped engine held."""
    gc.collect()
    torch.cuda.empty_cache()


def _largest_pack(setup: EngineSetup) -> Chosen | str:
    """A checked packed engine, halved until it fits, or the reason why there is none."""
    slots = setup.slots
    while slots:
        try:
            engine = _checked_engine(replace(setup, slots=slots))
        except Exception as error:  # vmap and graph capture refuse a model with errors of any class
            reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            slots = slots // 2 if is_out_of_memory(error) else 0
        else:
            note = f"Training {slots} runs at a time: there is not enough memory for {setup.slots}."
            return Chosen(engine, "packed", slots, (note,) if slots < setup.slots else ())
        release_memory()  # only here has the traceback let go of the engine
    return reason


def _checked_engine(setup: EngineSetup) -> Engine:
    with seeded(0, setup.device):
        engine = PackedEngine(setup)
        check_against_torch(engine, setup)
    return engine
