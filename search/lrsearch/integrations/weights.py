"""A few values of each of an optimizer's tensors, which show cheaply what a run does to them."""

from statistics import median

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

_MOST_TENSORS, _MOST_VALUES = 64, 64


class WeightSample:
    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        tensors = [each for group in optimizer.param_groups for each in group["params"] if not is_lazy(each)]
        self.tensors: list[Tensor] = tensors[:: len(tensors) // _MOST_TENSORS + 1]
        self.start = self.values()

    def values(self) -> list[Tensor]:
        return [_sample(each) for each in self.tensors]

    def gradients(self) -> Tensor:
        parts = (
            torch.zeros_like(start) if each.grad is None or each.grad.is_sparse else _sample(each.grad)
            for each, start in zip(self.tensors, self.start, strict=True)
        )
        return joined(list(parts)).nan_to_num(0, 0, 0)


def joined(samples: list[Tensor]) -> Tensor:
    return torch.cat([torch.zeros(0), *samples])


def changed(start: list[Tensor], end: list[Tensor]) -> list[Tensor]:
    """Those of `end` that training has given values of their own."""
    pairs = zip(start, end, strict=True)
    return [
        last for first, last in pairs if last.any() and not torch.allclose(first, last, rtol=1e-5, atol=1e-7)
    ]


def movement(start: list[Tensor], end: list[Tensor]) -> float:
    """How far the typical tensor has moved, for its size."""
    pairs = zip(start, end, strict=True)
    return median(
        [float((last - first).norm() / first.norm()) for first, last in pairs if first.any()] or [0]
    )


def _sample(tensor: Tensor) -> Tensor:
    # Of a sharded tensor only this rank's part, as the whole would take every rank.
    flat = getattr(tensor, "to_local", lambda: tensor)().detach().flatten()
    return torch.Tensor.float(flat[:: len(flat) // _MOST_VALUES + 1].real.to("cpu", copy=True))
