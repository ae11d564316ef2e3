"""How large a loss may grow before its run has diverged."""

from functools import cache

import torch
from torch import Tensor

from lrsearch.training.data import size
from lrsearch.training.faults import users_code
from lrsearch.training.models import loss_on, untrained_outputs
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Task

EXPLODED = 100
"""A run has diverged when its mean loss is this many times that of an untrained model, or of 1 if more."""

_MOST_EXAMPLES = 100_000


class LossLimit:
    def __init__(self, task: Task, batch_size: int, device: torch.device) -> None:
        self._task, self._batch_size, self._device = task, 4 * batch_size, device
        self._by_examples = cache(self._measure)

    def allows(self, losses: Tensor) -> Tensor:
        """Which of these mean losses are sound."""
        limit: float = EXPLODED
        # Each look is taken only when a loss calls for it. A sample may miss the examples that hold the most.
        for count in (self._batch_size, _MOST_EXAMPLES):
            if (losses.isfinite() & (losses > limit)).any():
                limit = max(limit, self._by_examples(count))
        return losses <= limit

    def _measure(self, count: int) -> float:
        task, device = self._task, self._device
        with users_code("computing its loss"), seeded(0, device):
            loss, batches = loss_on(task, device), untrained_outputs(task, count, device, self._batch_size)
            total = sum(len(targets) * float(loss(outputs, targets)) for outputs, targets in batches)
        return EXPLODED * max(1.0, abs(total) / min(count, size(task.train)))
