"""Decides how many workers run, and on which device each."""

import math
import os
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import torch

from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.task import Task


def assign_devices(requested: str, workers: int | None) -> list[str]:
    """One device name for each worker process.

    `requested` is "auto" or a comma-separated list of torch's device names, where "cuda" means every visible
    GPU. Without `workers`, each GPU gets one worker, and a lone CPU gets one for each available core.
    """
    if workers is not None and workers < 1:
        raise LrsearchError(f"The number of workers must be at least 1; got {workers}.")
    names = requested.strip().lower()
    if names == "auto":
        names = "cuda" if torch.cuda.device_count() else "cpu"
    devices = [device for name in names.split(",") for device in _present(name.strip())]
    if workers is None:
        workers = available_cores() if devices == ["cpu"] else len(devices)
    return list(islice(cycle(devices), workers))


def usable_devices(requested: str, workers: int | None, notify: Callable[[str], None]) -> list[str]:
    """`assign_devices`, once each GPU is known to work. "auto" passes over those that do not."""
    listed = list(dict.fromkeys(assign_devices(requested, None)))
    faults = _faults([device for device in listed if device.startswith("cuda")])
    for device, fault in faults.items():
        problem = f"torch {torch.__version__} cannot use {device}: {fault}"
        if requested.strip().lower() != "auto":
            raise LrsearchError(f"{problem} Leave it out of --device.")
        notify(f"{problem} Training {'on the CPU' if len(faults) == len(listed) else 'without it'}.")
    if not faults:
        return assign_devices(requested, workers)
    return assign_devices(",".join(each for each in listed if each not in faults) or "cpu", workers)


def _faults(gpus: list[str]) -> dict[str, str]:
    """Why each fails that does. The driver lists a GPU that is too old, or too new, for torch's build too."""
    faults, sound_kinds = {}, set()
    for gpu in gpus:
        try:
            # One of each kind, since a first kernel takes memory on its GPU for good.
            if (kind := torch.cuda.get_device_name(gpu)) not in sound_kinds:
                torch.ones(1, device=gpu).add(1).item()
                sound_kinds.add(kind)
        except Exception as error:  # The class depends on how far torch gets.
            faults[gpu] = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") + "."
    return faults


def is_better_on_cores(requested: str, task: Task, training: TrainingSettings) -> bool:
    """Whether "auto" should pass a GPU by. For a task that is never packed, its CPU kernels win."""
    has_kernels = task.extension.cannot_pack and task.fused and training.engine != "torch"
    return requested.strip().lower() == "auto" and bool(has_kernels)


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, within its affinity mask and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, then v1
        if (cgroup / files[0]).exists():
            quota, period = " ".join((cgroup / file).read_text() for file in files).split()
            if quota not in ("max", "-1"):
                cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def _present(name: str) -> list[str]:
    try:
        device = torch.device(name)
    except RuntimeError:
        raise LrsearchError(
            f'A device is "auto", or names that torch knows, such as "cpu" or "cuda:0,cuda:2"; got {name!r}.'
        ) from None
    if device.type == "cpu":
        return ["cpu"]
    backend = getattr(torch, device.type, None)
    count = backend.device_count() if backend and hasattr(backend, "device_count") else 0
    visible = [f"{device.type}:{index}" for index in range(count)]
    if device.index is None and visible:
        return visible
    if name in visible:
        return [name]
    mask = os.environ.get("CUDA_VISIBLE_DEVICES") if device.type == "cuda" else None
    hint = (
        "" if mask is None else f" CUDA_VISIBLE_DEVICES is {mask!r}, and those it lists are numbered from 0."
    )
    raise LrsearchError(
        f"The device {name} was asked for, but torch {torch.__version__} sees "
        f"{', '.join(visible) or f'no {device.type} device'}.{hint}"
    )
