"""Picks the engine for a task and a device, and builds it as large as memory allows."""

import gc
from dataclasses import dataclass, field, replace

import torch

from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import Engine, EngineSetup, MakeEngine, only_in_torch
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.engines.parity import check_against_torch
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.extension import RunHooks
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
    hooks: RunHooks = field(default_factory=RunHooks)


def engine_name(task: Task, training: TrainingSettings, device: torch.device) -> str:
    """The engine to try first."""
    training = training.for_optimizer(task.optimizer)
    can_fuse, cannot_pack = _fused(task, device) is not None, task.extension.cannot_pack
    if lacking := only_in_torch(training):
        if training.engine not in ("auto", "torch"):
            raise LrsearchError(
                f'training.engine = "{training.engine}", but that engine lacks {lacking}. Use "auto".'
            )
        return "torch"
    if training.engine == "fused" and not can_fuse:
        raise LrsearchError(
            f'training.engine = "fused", but this task has no fused kernels for {device}. Use "auto" instead.'
        )
    if training.engine == "packed" and cannot_pack:
        raise LrsearchError(f'training.engine = "packed", but {cannot_pack}. Use "auto".')
    if training.engine != "auto":
        return training.engine
    return "fused" if can_fuse else "packed" if device.type == "cuda" and not cannot_pack else "torch"


def choose_engine(task: Task, training: TrainingSettings, device: torch.device, most_runs: int) -> Chosen:
    """The engine for `task`, whose data is already held where it belongs."""
    training = training.for_optimizer(task.optimizer)
    setup = EngineSetup(task, training.optimizer, training.batch_size, device)
    name = engine_name(task, training, device)
    fused = _fused(task, device) if name == "fused" else None
    notes: tuple[str, ...] = ()
    lacking, has_faster = only_in_torch(training), _fused(task, device) or device.type == "cuda"
    if lacking and has_faster and training.engine == "auto":
        notes = (f"Training one run at a time on the torch engine, because the faster ones lack {lacking}.",)
    if name == "torch" or task.extension.cannot_pack or (fused and device.type == "cpu"):
        engine, hooks = task.extension.engine(setup, fused or TorchEngine)
        return Chosen(engine, name, notes=notes, hooks=hooks)

    wanted = replace(setup, slots=min(most_runs, MOST_SLOTS) if training.pack == "auto" else most_runs)
    for name, make, failure, instead in (
        ("fused", fused, "its fused kernels cannot run here", "on the slower packed engine"),
        ("packed", PackedEngine, "this task cannot be packed", "one run at a time on the torch engine"),
    ):
        if make is None:
            continue
        found = _largest_pack(name, make, wanted)
        if isinstance(found, Chosen):
            return replace(found, notes=notes + found.notes)
        if training.engine == name:
            raise LrsearchError(f'training.engine = "{name}", but {failure}: {found}. Use "auto" or "torch".')
        notes += (f"Training {instead}, because {failure}: {found}.",)
    return Chosen(TorchEngine(setup), "torch", notes=notes)


def release_memory() -> None:
    """Give back what a dropped engine held."""
    gc.collect()
    torch.cuda.empty_cache()


def _fused(task: Task, device: torch.device) -> MakeEngine | None:
    return {"cpu": task.fused, "cuda": task.fused_pack}.get(device.type)


def _largest_pack(name: str, make: MakeEngine, setup: EngineSetup) -> Chosen | str:
    """A checked engine, halved until it fits, or the reason why there is none."""
    slots = setup.slots
    while slots:
        try:
            engine = _checked_engine(make, replace(setup, slots=slots))
        except Exception as error:  # vmap, Triton and graph capture refuse with errors of any class
            reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            slots = slots // 2 if is_out_of_memory(error) else 0
        else:
            note = f"Training {slots} runs at a time: there is not enough memory for {setup.slots}."
            return Chosen(engine, name, slots, (note,) if slots < setup.slots else ())
        release_memory()  # only here has the traceback let go of the engine
    return reason


def _checked_engine(make: MakeEngine, setup: EngineSetup) -> Engine:
    with seeded(0, setup.device):
        engine = make(setup)
        check_against_torch(engine, setup)
    return engine
