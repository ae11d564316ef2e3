"""A task that trains in milliseconds, for tests of everything around training."""

import os
import time
from pathlib import Path

import torch
from torch import nn

import lrsearch


def task(pause=0.0, shift=0.0):
    """`pause` is the seconds that each update takes. Another `shift` gives other data."""
    inputs = torch.randn(1256, 8, generator=torch.Generator().manual_seed(0)) + shift
    labels = (inputs[:, 0] * inputs[:, 1] + inputs[:, 2] > 0).long()

    def loss(outputs, targets):
        time.sleep(pause)
        flag = os.environ.get("TOY_TASK_BREAKS_IF_EXISTS")
        if flag and Path(flag).exists():
            raise RuntimeError("the toy broke")
        return nn.functional.cross_entropy(outputs, targets)

    return lrsearch.Task(
        model=lambda: nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 2)),
        train=(inputs[:256], labels[:256]),
        validation=(inputs[256:756], labels[256:756]),
        test=(inputs[756:], labels[756:]),
        loss=loss,
    )
