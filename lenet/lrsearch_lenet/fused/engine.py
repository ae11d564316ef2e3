"""The kernels behind the training loop's `Engine` interface."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.task import Data
from lrsearch_lenet.fused import layout, network
from lrsearch_lenet.kernels.compiler import entry_point
from lrsearch_lenet.kernels.memory import aligned_zeros
from lrsearch_lenet.kernels.optimizers import Optimizer
from lrsearch_lenet.kernels.vectors import Floats
from lrsearch_lenet.rows import checked_rows


class FusedLenet:
    """Trains one run of `lenet`, or of `lenet-classic`, on one CPU core."""

    def __init__(self, setup: EngineSetup, *, classic: bool) -> None:
        if setup.slots != 1 or setup.device.type != "cpu":
            raise LrsearchError(
                f"The fused engine trains one run at a time on a CPU, not {setup.slots} on {setup.device}."
            )
        self._batch_size = setup.batch_size
        self._images, self._labels = _arrays(setup.task.train)
        self._train, self._predict = entry_point(network.train), entry_point(network.predict)

        self._state = aligned_zeros((3, layout.PARAMETERS), np.float32)  # weights, velocity, squares
        weights, velocity, squares = self._state
        gradient = aligned_zeros((layout.PARAMETERS,), np.float32)
        self._optimizer = Optimizer(
            setup.optimizer == "adamw", 0.0, 0.0, weights, gradient, velocity, squares
        )
        self._updates = 0
        self._parameter_gradients = layout.parameters(gradient)
        self._activation_gradients = layout.activations()
        self._network = network.Network(
            classic, layout.parameters(weights), layout.activations(), layout.scratch()
        )

        # Compile or load the kernels now, so that the wait is not counted as the first epoch's time.
        self.advance(torch.empty(1, 0), torch.empty(1, 0))
        self._predict(self._network, self._images, np.arange(0), np.empty((0, 10), np.float32))

    def start(self, slot: int, model: nn.Module, momentum: float, weight_decay: float) -> None:
        self._model = deepcopy(model).cpu()
        self._updates = 0
        self._state[:] = 0
        for view, parameter in self._pairs(self._model):
            view[:] = parameter
        self._optimizer = self._optimizer._replace(momentum=float(momentum), weight_decay=float(weight_decay))

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        rows = checked_rows(order, len(self._images))
        loss = self._train(
            self._network,
            self._parameter_gradients,
            self._activation_gradients,
            self._optimizer,
            self._updates,
            self._images,
            self._labels,
            rows,
            self._batch_size,
            np.ascontiguousarray(rates[0].numpy(), np.float64),
        )
        self._updates += rates.shape[1]
        return torch.tensor([loss], dtype=torch.float64)

    def weights(self) -> Tensor:
        return torch.tensor(self._state[:1])

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images, _ = _arrays(data)
        flat = np.ascontiguousarray(weights[0].numpy(), np.float32)
        logits = np.empty((len(images), 10), np.float32)
        scored = self._network._replace(parameters=layout.parameters(flat))
        self._predict(scored, images, np.arange(len(images)), logits)
        return torch.from_numpy(logits).unsqueeze(0)

    def model(self, slot: int) -> nn.Module:
        model = deepcopy(self._model)
        for view, parameter in self._pairs(model):
            parameter[:] = view
        return model

    def state(self, slot: int) -> dict[str, Any]:
        return {"arrays": torch.tensor(self._state), "updates": self._updates}

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        self._state[:] = state["arrays"].numpy()
        self._updates = state["updates"]

    def _pairs(self, model: nn.Module) -> Iterator[tuple[Floats, Floats]]:
        """Views of each parameter here and in `model`."""
        views = layout.in_torch_order(self._optimizer.weights)
        for view, parameter in zip(views, model.parameters(), strict=True):
            yield view, parameter.detach().view(view.shape).numpy()


def _arrays(data: Data) -> tuple[network.Images, network.Integers]:
    """The data without a copy, once it is known to be what the kernels read."""
    rule = "The fused LeNet engine needs uint8 images (N, 1, 28, 28) and N labels from 0 to 9"
    if not isinstance(data, tuple):
        raise LrsearchError(f"{rule} as tensors, not a {type(data).__name__}.")
    images, labels = (tensor.contiguous().numpy() for tensor in data)
    if images.dtype != np.uint8 or images.shape != (*labels.shape, 1, 28, 28):
        raise LrsearchError(f"{rule}, not {images.dtype} images {images.shape} and labels {labels.shape}.")
    if strays := np.setdiff1d(labels, range(10)).tolist():
        raise LrsearchError(f"{rule}, not the label {strays[0]}.")
    return images, labels.astype(np.int64, copy=False)
