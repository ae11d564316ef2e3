"""What a task's functions make of fixed inputs. This shows values that their code only refers to."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import torch
from torch import Tensor

from lrsearch.training.data import read, spread
from lrsearch.training.models import loss_on, prepared, untrained_outputs
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.task import Task

_MOST_EXAMPLES = 256
_MOST_VALUES = 2**20


def probe(task: Task) -> dict[str, float]:
    """A number for each of `prepare`, the loss and the metric, unless it is random or refuses the probe."""

    @cache
    def sample(seed: int) -> tuple[Tensor, Tensor, Tensor]:
        """Inputs, made-up outputs, and targets."""
        one = untrained_outputs(task, 2, CPU)[0][0]
        largest = max(one.numel(), read(task.train, spread(task.train, 1))[0].numel())
        count = max(2, min(_MOST_EXAMPLES, _MOST_VALUES // largest))
        inputs, targets = (part.cpu() for part in read(task.validation, spread(task.validation, count)))
        return inputs, _pattern((len(targets), *one.shape)).to(one.dtype), targets

    def prepared_inputs(inputs: Tensor, outputs: Tensor, targets: Tensor) -> Tensor:
        values = prepared(task, inputs).double()
        return (values - _pattern(values.shape)).square().mean()

    probes: dict[str, Callable[[Tensor, Tensor, Tensor], float | Tensor]] = {
        "prepared inputs": prepared_inputs,
        "loss values": lambda _, outputs, targets: loss_on(task, CPU)(outputs.clone(), targets),
        "metric values": lambda _, outputs, targets: task.metric(outputs.clone(), targets),
    }
    found = {}
    for name, measure in probes.items():
        # Made-up outputs are no fair input, and a function may insist on a GPU: neither is the task's fault.
        with suppress(Exception), torch.no_grad():
            values = set()
            for seed in (0, 1):
                with seeded(seed):
                    values.add(float(measure(*sample(seed))))
            if len(values) == 1 and math.isfinite(value := values.pop()):
                found[name] = value
    return found


def _pattern(shape: tuple[int, ...]) -> Tensor:
    """Uneven values between 0 and 1, the same under any version of torch."""
    return ((torch.arange(math.prod(shape), dtype=torch.float64) ** 2 % 251 + 1) / 253).view(shape)
