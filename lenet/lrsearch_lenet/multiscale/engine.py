"""The perceptron's kernels behind the training loop's `Engine` interface."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import EngineSetup, Moments
from lrsearch.training.models import new_model
from lrsearch.training.task import Data
from lrsearch_lenet.kernels.compiler import entry_point
from lrsearch_lenet.kernels.memory import aligned_zeros
from lrsearch_lenet.kernels.optimizers import Optimizer
from lrsearch_lenet.kernels.vectors import Floats
from lrsearch_lenet.multiscale import network
from lrsearch_lenet.multiscale.model import FINEST, HIDDEN, coarsen, hidden_units
from lrsearch_lenet.rows import checked_rows

_CHUNK = 4096


class FusedPerceptron:
    """Trains one run of `multiscale-mlp`, on the grid of the task's model, on one CPU core."""

    def __init__(self, setup: EngineSetup, *, sigmoid: bool) -> None:
        template = new_model(setup.task, 0)
        self._grid, self._classes = (
            hidden_units(template).shape[1],
            len(template.get_parameter("output.bias")),
        )
        pixels, padded = self._grid**2, math.ceil(self._classes / network.CLASSES) * network.CLASSES
        self._shapes = (pixels, HIDDEN), (HIDDEN,), (padded, HIDDEN), (padded,)
        self._batch_size = setup.batch_size
        self._coarsened: dict[tuple[int, int], tuple[Tensor, network.Images]] = {}
        self._images, self._labels = self._arrays(setup.task.train)
        if strays := np.setdiff1d(self._labels, range(self._classes)).tolist():
            raise LrsearchError(f"Labels must be from 0 to {self._classes - 1}; got {strays[0]}.")
        self._train, self._predict = entry_point(network.train), entry_point(network.predict)

        count = sum(map(math.prod, self._shapes))
        self._state = aligned_zeros((3, count), np.float32)  # weights, velocity, squares
        weights, velocity, squares = self._state
        gradient = aligned_zeros((count,), np.float32)
        adamw = setup.optimizer == "adamw"
        self._optimizer = Optimizer(adamw, 0.0, 0.0, weights, gradient, velocity, squares)
        self._moments = (
            {"exp_avg": velocity, "exp_avg_sq": squares} if adamw else {"momentum_buffer": velocity}
        )
        self._updates = 0
        self._gradients = self._parameters(gradient)
        room = (aligned_zeros((n,), np.float32) for n in (pixels, 2 * HIDDEN, HIDDEN, HIDDEN, padded, padded))
        scale = 1 / 255 if self._grid == FINEST else 1.0
        self._network = network.Network(sigmoid, self._classes, scale, self._parameters(weights), *room)

        # Compile or load the kernels now, so that the wait is not counted as the first epoch's time.
        self.advance(torch.empty(1, 0), torch.empty(1, 0))
        self._predict(self._network, self._images, np.empty((0, self._classes), np.float32))

    def start(self, slot: int, model: nn.Module, momentum: float, weight_decay: float) -> None:
        self._model = deepcopy(model).cpu()
        self._updates = 0
        self._state[:] = 0
        for name, view in self._views(self._optimizer.weights).items():
            view.copy_(self._model.get_parameter(name).detach())
        self._optimizer = self._optimizer._replace(momentum=float(momentum), weight_decay=float(weight_decay))

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        rows = checked_rows(order, len(self._images))
        loss = self._train(
            self._network,
            self._gradients,
            self._optimizer,
            self._updates,
            self._images,
            self._labels,
            rows,
            self._batch_size,
            np.ascontiguousarray(rates.numpy()[0], np.float64),
        )
        self._updates += rates.shape[1]
        return torch.from_numpy(np.array([loss]))

    def weights(self) -> Tensor:
        return torch.from_numpy(self._state[:1].copy())

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images, _ = self._arrays(data)
        flat = np.ascontiguousarray(weights.numpy()[0], np.float32)
        logits = np.empty((1, len(images), self._classes), np.float32)
        self._predict(self._network._replace(parameters=self._parameters(flat)), images, logits[0])
        return torch.from_numpy(logits)

    def model(self, slot: int) -> nn.Module:
        model = deepcopy(self._model)
        model.load_state_dict(self._views(self._optimizer.weights))
        return model

    def state(self, slot: int) -> dict[str, Any]:
        return {"arrays": torch.tensor(self._state), "updates": self._updates}

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        self._state[:] = state["arrays"].numpy()
        self._updates = state["updates"]

    def moments(self) -> Moments:
        views = {key: self._views(flat) for key, flat in self._moments.items()}
        step = {"step": torch.tensor(float(self._updates), dtype=torch.float64)}
        return {
            name: {key: views[key][name].clone() for key in views} | (step if self._optimizer.adamw else {})
            for name, _ in self._model.named_parameters()
        }

    def set_moments(self, moments: Moments) -> None:
        for key, flat in self._moments.items():
            for name, view in self._views(flat).items():
                view.copy_(moments[name][key])
        self._updates = int(moments["hidden.weight"].get("step", 0))

    def _parameters(self, flat: Floats) -> network.Parameters:
        parts, start = [], 0
        for shape in self._shapes:
            parts.append(flat[start : (start := start + math.prod(shape))].reshape(shape))
        return network.Parameters(*parts)

    def _views(self, flat: Floats) -> dict[str, Tensor]:
        """The parts of `flat`, with the names and shapes that they have in the module."""
        w1, b1, w2, b2 = map(torch.from_numpy, self._parameters(flat))
        used = slice(self._classes)
        return {"hidden.weight": w1.T, "hidden.bias": b1, "output.weight": w2[used], "output.bias": b2[used]}

    def _arrays(self, data: Data) -> tuple[network.Images, network.Integers]:
        """A row of pixels for each image, and the labels. Coarse images are made once, and kept."""
        if not isinstance(data, tuple) or data[0].dtype != torch.uint8 or data[0].shape[1:] != (FINEST,) * 2:
            raise LrsearchError(
                f"The fused perceptron needs a tensor of uint8 images (N, {FINEST}, {FINEST})."
            )
        images, labels = data
        key = images.data_ptr(), len(images)
        if key not in self._coarsened:
            rows = images.flatten(1).contiguous()
            if self._grid < FINEST:
                rows = torch.cat([coarsen(chunk, self._grid) for chunk in torch.split(images, _CHUNK)])
            # Holding the images keeps their address from being given to others.
            self._coarsened[key] = images, rows.numpy()
        return self._coarsened[key][1], np.ascontiguousarray(labels.numpy(), np.int64)
