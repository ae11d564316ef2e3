"""Seeds the global generators that users' models and datasets draw from."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

CPU = torch.device("cpu")


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed torch, NumPy and `random` for a block, and give the caller's streams back afterwards."""
    python_state, numpy_state, torch_state = random.getstate(), np.random.get_state(), torch.get_rng_state()
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        accelerator = torch.get_device_module(device)
        device_state = accelerator.get_rng_state(device)
        accelerator.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        torch.set_rng_state(torch_state)
        if device.type != "cpu":
            accelerator.set_rng_state(device_state, device)


def host_streams() -> bytes:
    """A value that changes whenever something draws from NumPy's global generator or from `random`."""
    return pickle.dumps((random.getstate(), np.random.get_state()))
