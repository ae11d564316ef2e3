"""SGD and AdamW for many runs at once, each with its own settings, all held in tensors."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from lrsearch.training.engines.base import ADAM_BETA2, ADAM_EPSILON


class PackedOptimizer:
    """Updates `weights` (slots, n) in place, by the formulas of `torch.optim`."""

    def __init__(self, is_adamw: bool, weights: Tensor) -> None:
        self._is_adamw = is_adamw
        self._weights = weights
        self._momentum, self._decay = (weights.new_zeros(len(weights), 1) for _ in range(2))
        self.state = {"mean": torch.zeros_like(weights)}
        if is_adamw:
            self.state |= {"square": torch.zeros_like(weights), "steps": torch.zeros_like(self._decay)}

    def start(self, slot: int, params: Mapping[str, Any]) -> None:
        self._momentum[slot] = params["momentum"]
        self._decay[slot] = params["weight_decay"]
        for tensor in self.state.values():
            tensor[slot] = 0

    def step(self, gradient: Tensor, rate: Tensor) -> None:
        """One update from `gradient` (slots, n), which is overwritten, at `rate` (slots, 1)."""
        weights, mean = self._weights, self.state["mean"]
        if not self._is_adamw:
            gradient.addcmul_(weights, self._decay)
            torch.addcmul(gradient, mean, self._momentum, out=mean)
            weights.addcmul_(mean, rate, value=-1)
            return
        square, steps = self.state["square"], self.state["steps"].add_(1)
        weights.mul_(1 - rate * self._decay)
        mean.lerp_(gradient, 1 - self._momentum)
        square.mul_(ADAM_BETA2).addcmul_(gradient, gradient, value=1 - ADAM_BETA2)
        scale = (square / (1 - torch.pow(ADAM_BETA2, steps))).sqrt_().add_(ADAM_EPSILON)
        weights.addcmul_(mean / scale, rate / (1 - self._momentum**steps), value=-1)
