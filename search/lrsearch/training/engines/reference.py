"""The `torch` engine: an ordinary PyTorch loop, for any model on any device."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from lrsearch.training.batch_norm import calibration_rows, measure_statistics, statistics_names
from lrsearch.training.data import Reader, ScoredBatches
from lrsearch.training.engines.base import EngineSetup, Moments
from lrsearch.training.models import diverging_loss_on, evaluating, prepared
from lrsearch.training.optimizers import Stepper, new_optimizer
from lrsearch.training.randomness import CPU
from lrsearch.training.task import Data


class TorchEngine:
    """Trains one run with `torch.optim`. The other engines are checked against it."""

    def __init__(self, setup: EngineSetup) -> None:
        self._setup = setup
        self._loss = diverging_loss_on(setup.task, setup.device)
        self._train = Reader(setup.task.train, setup.device)
        self._scored = ScoredBatches(setup.batch_size, setup.device)

    def start(self, slot: int, model: nn.Module, params: Mapping[str, Any]) -> None:
        self._model = model.to(self._setup.device)
        self._trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._statistics = statistics_names(model)
        self._optimizer = new_optimizer(self._setup.task, self._setup.optimizer, model, params)
        self._stepper = Stepper(self._optimizer)

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        dtype = torch.promote_types(self._trained[0].dtype, torch.float32)
        total = torch.zeros((), dtype=dtype, device=self._setup.device)
        batches = self._train.batches(order[0], self._setup.batch_size)
        for (inputs, targets), rate in zip(batches, rates[0].tolist(), strict=True):
            loss = self._stepper.step(rate, partial(self._loss_with_gradients, inputs, targets))
            total.add_(loss.detach(), alpha=len(targets))
        self._drop_gradients()
        return total.unsqueeze(0)

    def _loss_with_gradients(self, inputs: Tensor, targets: Tensor) -> Tensor:
        self._drop_gradients()
        loss = self._loss(self._model(prepared(self._setup.task, inputs)), targets)
        torch.autograd.backward(loss)
        return loss

    def _drop_gradients(self) -> None:
        for parameter in self._trained:  # zero_grad's own overhead shows on a small model
            parameter.grad = None

    def weights(self) -> Tensor:
        return torch.cat([tensor.detach().flatten() for tensor in self._changing()]).unsqueeze(0)

    def predict(self, data: Data, weights: Tensor) -> Tensor:
        with self._borrowed(weights), evaluating(self._model):
            outputs = [self._model(prepared(self._setup.task, inputs)) for inputs in self._scored.of(data)]
        return torch.cat(outputs).unsqueeze(0)

    def recalibrate(self, weights: Tensor) -> Tensor:
        if not self._statistics:
            return weights
        task, batch_size = self._setup.task, self._setup.batch_size
        with self._borrowed(weights):
            batches = self._train.batches(calibration_rows(task, batch_size), batch_size)
            measure_statistics(self._model, self._model, (prepared(task, inputs) for inputs, _ in batches))
            return self.weights()

    def model(self, slot: int) -> nn.Module:
        return deepcopy(self._model).cpu()

    def state(self, slot: int) -> dict[str, Any]:
        return deepcopy({"model": self._model.state_dict(), "optimizer": self._optimizer.state_dict()})

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        self._model.load_state_dict(state["model"])
        self._optimizer.load_state_dict(deepcopy(state["optimizer"]))

    def moments(self) -> Moments:
        state = self._optimizer.state
        return {
            name: {key: _copied(values, CPU) for key, values in state[parameter].items()}
            for name, parameter in self._model.named_parameters()
            if parameter in state
        }

    def set_moments(self, moments: Moments) -> None:
        groups = self._optimizer.param_groups
        counts_on_device = any(group.get("fused") or group.get("capturable") for group in groups)
        for name, state in moments.items():
            parameter = self._model.get_parameter(name)
            self._optimizer.state[parameter] = {
                key: _copied(values, CPU if key == "step" and not counts_on_device else parameter.device)
                for key, values in state.items()
            }

    def _changing(self) -> list[Tensor]:
        return [*self._trained, *map(self._model.get_buffer, self._statistics)]

    @contextmanager
    def _borrowed(self, weights: Tensor) -> Iterator[None]:
        """Lend the model to other weights, and put everything back afterwards."""
        changing = self._changing()
        with torch.no_grad():
            saved = [(tensor, tensor.clone()) for tensor in (*self._trained, *self._model.buffers())]
            try:
                for tensor, values in zip(
                    changing, torch.split(weights[0], [t.numel() for t in changing]), strict=True
                ):
                    tensor.copy_(values.view(tensor.shape))
                yield
            finally:
                for tensor, values in saved:
                    tensor.copy_(values)


def _copied(state: Any, device: torch.device) -> Any:
    if isinstance(state, Tensor):
        return state.to(device, copy=True, memory_format=torch.contiguous_format)
    return deepcopy(state)
