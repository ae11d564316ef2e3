"""Gets a task ready for one device: which data trains, which scores, and where it is held."""

import math
from dataclasses import replace

import torch
from torch import Tensor, vmap

from lrsearch.config.settings import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.data import Reader, hold, join
from lrsearch.training.engines.base import Engine
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, untrained_outputs
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Data, Task, accuracy, hits

EXPLODED = 100
"""A run has diverged when its mean loss is this many times that of an untrained model, or of 1 if more."""


def open_device(name: str) -> torch.device:
    """The device called `name`. A GPU becomes the current one, so that nothing lands on GPU 0."""
    device = torch.device(name)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    return device


def with_chosen_data(task: Task, training: TrainingSettings) -> Task:
    """`task` with the training and validation data that `training.data` asks for."""
    if training.data == "split":
        return task
    if task.test is None:
        raise LrsearchError('training.data = "all" scores on the test data, but this task has none.')
    return replace(task, train=join(task.train, task.validation), validation=task.test)


def staged(task: Task, training: TrainingSettings, device: torch.device) -> Task:
    """`task` with its chosen training data, held on `device` where it can be."""
    with users_code("reading its training data"):
        task = with_chosen_data(task, training)
        return replace(task, train=hold(task.train, device))


def loss_limit(task: Task, batch_size: int, device: torch.device) -> float:
    """The mean loss above which a run has diverged."""
    with users_code("computing its loss"), torch.no_grad():
        loss = loss_on(task, device)(*untrained_outputs(task, 4 * batch_size, device))
    return EXPLODED * max(1.0, abs(float(loss)))


class Scorer:
    """Applies a task's metric to one data set."""

    def __init__(self, task: Task, data: Data, batch_size: int, device: torch.device) -> None:
        self._metric = task.metric
        self._device = device
        with users_code("reading the data that scores it"):
            self._data = hold(data, device)
            if isinstance(self._data, tuple):
                self._targets = self._data[1].cpu()
            else:
                # Under the seed of `outputs`, so that a random crop's target still belongs to its input.
                with seeded(0, device):
                    batches = Reader(self._data, device).in_order(batch_size)
                    self._targets = torch.cat([targets.cpu() for _, targets in batches])

    def scores(self, engine: Engine, weights: Tensor) -> list[float]:
        """The metric of each slot. NaN in gives NaN out, whatever the metric would make of it."""
        with seeded(0, self._device):
            outputs = engine.predict(self._data, weights)
        lost = outputs.isnan().reshape(len(outputs), -1).any(dim=1).tolist()
        if self._metric is accuracy:  # Counted on the device, for the whole pack at once.
            counts = vmap(hits, in_dims=(0, None))(outputs, self._targets.to(outputs.device)).tolist()
            return [
                math.nan if nan else n / self._targets.numel() for nan, n in zip(lost, counts, strict=True)
            ]
        each = zip(lost, outputs.cpu(), strict=True)
        return [math.nan if nan else float(self._metric(output, self._targets)) for nan, output in each]
