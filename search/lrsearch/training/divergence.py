"""How large a loss may grow before its run has diverged."""

from functools import cached_property

import torch
from torch import Tensor

from lrsearch.training.data import read, size, spread
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, new_model, prepared
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Task

EXPLODED = 100
"""A run has diverged when its mean loss is this many times that of an untrained model, or of 1 if more."""

_MOST_EXAMPLES = 100_000


class LossLimit:
    def __init__(self, task: Task, batch_size: int, device: torch.device) -> None:
        self._task, self._batch_size, self._device = task, 4 * batch_size, device
        self._by_a_sample = self._measure(self._batch_size)

    def allows(self, losses: Tensor) -> Tensor:
        """Which of these mean losses are sound."""
        sound = losses <= self._by_a_sample
        # A sample may miss the few examples that hold most of the loss. Only now is a longer look worth it.
        return losses <= self._by_all if (losses.isfinite() & ~sound).any() else sound

    @cached_property
    def _by_all(self) -> float:
        return max(self._by_a_sample, self._measure(_MOST_EXAMPLES))

    def _measure(self, count: int) -> float:
        task, device, total = self._task, self._device, 0.0
        with users_code("computing its loss"), seeded(0, device), torch.no_grad():
            model, loss = new_model(task, 0).to(device).eval(), loss_on(task, device)
            for rows in torch.split(spread(task.train, count), self._batch_size):
                inputs, targets = (part.to(device) for part in read(task.train, rows))
                total += len(rows) * float(loss(model(prepared(task, inputs)), targets))
        return EXPLODED * max(1.0, abs(total) / min(count, size(task.train)))
