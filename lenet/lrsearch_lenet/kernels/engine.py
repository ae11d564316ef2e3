"""What every fused CPU engine shares: one run, whose weights and optimizer state are flat arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lrsearch.errors import LrsearchError
from lrsearch.training.data import size
from lrsearch.training.engines.base import EngineSetup
from lrsearch_lenet.checks import check_rows
from lrsearch_lenet.kernels.memory import aligned_zeros
from lrsearch_lenet.kernels.optimizers import Optimizer
from lrsearch_lenet.kernels.vectors import Floats


class FlatEngine(ABC):
    """An `Engine`, once a network adds its layout, its training kernel and `predict`."""

    def __init__(self, setup: EngineSetup, floats: int) -> None:
        if setup.slots != 1 or setup.device.type != "cpu":
            raise LrsearchError(
                f"The fused engine trains one run at a time on a CPU, not {setup.slots} on {setup.device}."
            )
        self._batch_size, self._examples = setup.batch_size, size(setup.task.train)
        self._state = aligned_zeros((3, floats), np.float32)
        weights, velocity, squares = self._state
        gradient = aligned_zeros((floats,), np.float32)
        self._optimizer = Optimizer(setup.is_adamw, 0.0, 0.0, weights, gradient, velocity, squares)
        self._updates = 0

    @abstractmethod
    def _views(self, flat: Floats) -> list[Tensor]:
        """The parts of `flat` that hold the module's parameters, with their values in the same order."""

    @abstractmethod
    def _train(self, rows: NDArray[np.int64], rates: NDArray[np.float64]) -> float:
        """Make one update for each rate, and return the summed loss."""

    def start(self, slot: int, model: nn.Module, params: Mapping[str, Any]) -> None:
        self._model = deepcopy(model).cpu()
        self._updates = 0
        self._state[:] = 0
        for view, parameter in self._pairs(self._model):
            view.copy_(parameter)
        momentum, weight_decay = float(params["momentum"]), float(params["weight_decay"])
        self._optimizer = self._optimizer._replace(momentum=momentum, weight_decay=weight_decay)

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        rows = np.ascontiguousarray(order.numpy()[0], np.int64)
        check_rows(rows, self._examples)
        loss = self._train(rows, np.ascontiguousarray(rates.numpy()[0], np.float64))
        self._updates += rates.shape[1]
        return torch.from_numpy(np.array([loss]))

    def weights(self) -> Tensor:
        return torch.from_numpy(self._state[:1].copy())

    def model(self, slot: int) -> nn.Module:
        model = deepcopy(self._model)
        for view, parameter in self._pairs(model):
            parameter.copy_(view)
        return model

    def state(self, slot: int) -> dict[str, Any]:
        return {"arrays": torch.tensor(self._state), "updates": self._updates}

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        self._state[:] = state["arrays"].numpy()
        self._updates = state["updates"]

    def _pairs(self, model: nn.Module) -> list[tuple[Tensor, Tensor]]:
        """Views of each parameter here and in `model`."""
        pairs = zip(self._views(self._optimizer.weights), model.parameters(), strict=True)
        return [(view, parameter.detach().view(view.shape)) for view, parameter in pairs]
