import os

import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.devices import assign_devices, available_cores, usable_devices

FOUR = ["cuda:0", "cuda:1", "cuda:2", "cuda:3"]


@pytest.fixture
def install(monkeypatch):
    """Pretend that the driver has so many GPUs. torch itself still reads CUDA_VISIBLE_DEVICES."""

    def install(count):
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.cuda, "_is_compiled", lambda: True)
        monkeypatch.setattr(torch.cuda, "_initialized", False)
        monkeypatch.setattr(torch.cuda, "_cached_device_count", None)
        monkeypatch.setattr(torch.cuda, "_raw_device_count_nvml", lambda: count)
        monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: pytest.fail("A CUDA context was asked for."))

    return install


@pytest.mark.parametrize(
    ("gpus", "requested", "workers", "expected"),
    [
        (0, "auto", None, ["cpu"] * available_cores()),
        (0, "auto", 3, ["cpu"] * 3),
        (1, "auto", None, ["cuda:0"]),
        (1, "cuda", 2, ["cuda:0", "cuda:0"]),
        (4, "auto", None, FOUR),
        (4, "cuda", None, FOUR),
        (4, "auto", 2, FOUR[:2]),
        (4, " CUDA:0, cuda:2", None, ["cuda:0", "cuda:2"]),
        (4, "cuda:0,cuda:2", 3, ["cuda:0", "cuda:2", "cuda:0"]),
        (4, "cpu", None, ["cpu"] * available_cores()),
        (4, "cuda:1,cpu", None, ["cuda:1", "cpu"]),
    ],
)
def test_assignment(install, gpus, requested, workers, expected):
    install(gpus)
    assert assign_devices(requested, workers) == expected


def test_auto_passes_over_a_gpu_that_is_listed_but_unusable_and_says_why(install, monkeypatch):
    def start_cuda():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040). Please update")

    install(2)
    monkeypatch.setattr(torch.cuda, "_lazy_init", start_cuda)
    notes = []
    assert usable_devices("auto", 3, notes.append) == ["cpu"] * 3
    assert "cannot use cuda:0: The NVIDIA driver on your system is too old" in notes[0]
    assert notes[0].endswith("Training on the CPU.")
    with pytest.raises(LrsearchError, match=r"cannot use cuda:1: .* too old"):
        usable_devices("cuda:1", None, notes.append)


def test_auto_keeps_the_cards_that_work_beside_one_that_is_too_old(install, monkeypatch):
    def ones(count, device):
        if device == "cuda:0":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return torch.zeros(count)

    install(3)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: "old" if gpu == "cuda:0" else "new")
    monkeypatch.setattr(torch, "ones", ones)
    assert usable_devices("auto", None, print) == ["cuda:1", "cuda:2"]


def test_cuda_visible_devices(install, monkeypatch):
    install(4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,1")
    assert assign_devices("auto", None) == ["cuda:0", "cuda:1"]
    with pytest.raises(LrsearchError, match="CUDA_VISIBLE_DEVICES is '3,1'"):
        assign_devices("cuda:3", None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert assign_devices("auto", 1) == ["cpu"]


@pytest.mark.parametrize(
    ("gpus", "requested", "workers", "message"),
    [
        (0, "cuda", None, "sees no cuda device"),
        (0, "cuda:0", None, "sees no cuda device"),
        (1, "cuda:0,cuda:1", 1, "cuda:1 was asked for, but .* sees cuda:0"),
        (1, "meta", None, "sees no meta device"),
        (1, "gpu", None, "got 'gpu'"),
        (1, "cuda:0,", None, "got ''"),
        (1, "auto", 0, "at least 1; got 0"),
    ],
)
def test_refusals(install, gpus, requested, workers, message):
    install(gpus)
    with pytest.raises(LrsearchError, match=message):
        assign_devices(requested, workers)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_cores_follow_affinity_and_quota(files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert available_cores(tmp_path) == expected
