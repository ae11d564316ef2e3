"""The kernels behind the training loop's `Engine` interface."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.task import Data
from lrsearch_lenet.checks import check_scored, checked_images
from lrsearch_lenet.fused import layout, network
from lrsearch_lenet.kernels.compiler import entry_point
from lrsearch_lenet.kernels.engine import FlatEngine
from lrsearch_lenet.kernels.vectors import Floats


class FusedLenet(FlatEngine):
    """Trains one run of `lenet`, or of `lenet-classic`, on one CPU core."""

    def __init__(self, setup: EngineSetup, *, classic: bool) -> None:
        super().__init__(setup, layout.PARAMETERS)
        self._images, self._labels = (tensor.numpy() for tensor in checked_images(setup.task.train))
        check_scored(setup.task)
        self._parameter_gradients = layout.parameters(self._optimizer.gradient)
        self._activation_gradients = layout.activations()
        self._network = network.Network(
            classic, layout.parameters(self._optimizer.weights), layout.activations(), layout.scratch()
        )

        # Compile or load the kernels now, so that the wait is not counted as the first epoch's time.
        self._train(np.arange(0), np.empty(0))
        entry_point(network.predict)(self._network, self._images, np.arange(0), np.empty((0, 10), np.float32))

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        images = checked_images(data)[0].numpy()
        flat = np.ascontiguousarray(weights[0].numpy(), np.float32)
        logits = np.empty((len(images), 10), np.float32)
        scored = self._network._replace(parameters=layout.parameters(flat))
        entry_point(network.predict)(scored, images, np.arange(len(images)), logits)
        return torch.from_numpy(logits).unsqueeze(0)

    def _train(self, rows: NDArray[np.int64], rates: NDArray[np.float64]) -> float:
        loss: float = entry_point(network.train)(
            self._network,
            self._parameter_gradients,
            self._activation_gradients,
            self._optimizer,
            self._updates,
            self._images,
            self._labels,
            rows,
            self._batch_size,
            rates,
        )
        return loss

    def _views(self, flat: Floats) -> list[Tensor]:
        return [torch.from_numpy(view) for view in layout.in_torch_order(flat)]
