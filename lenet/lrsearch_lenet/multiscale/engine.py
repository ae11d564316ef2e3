"""The perceptron's kernels behind the training loop's `Engine` interface."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import EngineSetup, Moments
from lrsearch.training.models import new_model
from lrsearch.training.task import Data
from lrsearch_lenet.kernels.compiler import entry_point
from lrsearch_lenet.kernels.engine import FlatEngine
from lrsearch_lenet.kernels.memory import aligned_zeros
from lrsearch_lenet.kernels.vectors import Floats
from lrsearch_lenet.multiscale import network
from lrsearch_lenet.multiscale.model import FINEST, HIDDEN, coarsen, hidden_units

_CHUNK = 4096


class FusedPerceptron(FlatEngine):
    """Trains one run of `multiscale-mlp`, on the grid of the task's model, on one CPU core."""

    def __init__(self, setup: EngineSetup, *, sigmoid: bool) -> None:
        template = new_model(setup.task, 0)
        self._grid, self._classes = (
            hidden_units(template).shape[1],
            len(template.get_parameter("output.bias")),
        )
        pixels, padded = self._grid**2, math.ceil(self._classes / network.CLASSES) * network.CLASSES
        self._shapes = (pixels, HIDDEN), (HIDDEN,), (padded, HIDDEN), (padded,)
        self._coarsened: dict[tuple[int, int], tuple[Tensor, network.Images]] = {}
        self._images, self._labels = self._arrays(setup.task.train)
        if strays := np.setdiff1d(self._labels, range(self._classes)).tolist():
            raise LrsearchError(f"Labels must be from 0 to {self._classes - 1}; got {strays[0]}.")
        super().__init__(setup, sum(map(math.prod, self._shapes)))

        optimizer = self._optimizer
        self._moments = (
            {"exp_avg": optimizer.velocity, "exp_avg_sq": optimizer.squares}
            if optimizer.adamw
            else {"momentum_buffer": optimizer.velocity}
        )
        self._gradients, weights = self._parameters(optimizer.gradient), self._parameters(optimizer.weights)
        room = (aligned_zeros((n,), np.float32) for n in (pixels, 2 * HIDDEN, HIDDEN, HIDDEN, padded, padded))
        scale = 1 / 255 if self._grid == FINEST else 1.0
        self._network = network.Network(sigmoid, self._classes, scale, weights, *room)

        # Compile or load the kernels now, so that the wait is not counted as the first epoch's time.
        self._train(np.arange(0), np.empty(0))
        entry_point(network.predict)(self._network, self._images, np.empty((0, self._classes), np.float32))

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images, _ = self._arrays(data)
        flat = np.ascontiguousarray(weights.numpy()[0], np.float32)
        logits = np.empty((1, len(images), self._classes), np.float32)
        scored = self._network._replace(parameters=self._parameters(flat))
        entry_point(network.predict)(scored, images, logits[0])
        return torch.from_numpy(logits)

    def moments(self) -> Moments:
        views = {key: self._views(flat) for key, flat in self._moments.items()}
        step = {"step": torch.tensor(float(self._updates), dtype=torch.float64)}
        return {
            name: {key: views[key][number].clone() for key in views} | (step if self._optimizer.adamw else {})
            for number, (name, _) in enumerate(self._model.named_parameters())
        }

    def set_moments(self, moments: Moments) -> None:
        for key, flat in self._moments.items():
            for view, (name, _) in zip(self._views(flat), self._model.named_parameters(), strict=True):
                view.copy_(moments[name][key])
        self._updates = int(moments["hidden.weight"].get("step", 0))

    def _train(self, rows: NDArray[np.int64], rates: NDArray[np.float64]) -> float:
        loss: float = entry_point(network.train)(
            self._network,
            self._gradients,
            self._optimizer,
            self._updates,
            self._images,
            self._labels,
            rows,
            self._batch_size,
            rates,
        )
        return loss

    def _parameters(self, flat: Floats) -> network.Parameters:
        parts, start = [], 0
        for shape in self._shapes:
            parts.append(flat[start : (start := start + math.prod(shape))].reshape(shape))
        return network.Parameters(*parts)

    def _views(self, flat: Floats) -> list[Tensor]:
        w1, b1, w2, b2 = map(torch.from_numpy, self._parameters(flat))
        return [w1.T, b1, w2[: self._classes], b2[: self._classes]]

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
