"""The `packed` engine: many runs of one model share every kernel launch.

Each tensor of the model gains a leading dimension of slots, and `vmap` runs the unchanged module over it.
The trained parameters lie side by side in one (slots, n) tensor, so an update takes few kernels. On CUDA
the step is replayed as a graph; whatever differs between steps or runs is in a tensor that it reads.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from lrsearch.training.batch_norm import calibration_rows, measure_statistics, statistics_names
from lrsearch.training.data import ScoredBatches, read, size, spread, upload
from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.engines.graphs import Recorder
from lrsearch.training.engines.updates import PackedOptimizer
from lrsearch.training.models import diverging_loss_on, evaluating, new_model, prepared
from lrsearch.training.randomness import host_streams
from lrsearch.training.task import Data


class CannotPack(Exception):
    """The task is sound, but this engine cannot train it."""


class PackedEngine:
    """Trains `setup.slots` runs at once. The training data must be tensors on the device."""

    def __init__(self, setup: EngineSetup) -> None:
        self._setup = setup
        task, device = setup.task, setup.device
        if not isinstance(task.train, tuple) or any(part.device.type != device.type for part in task.train):
            raise CannotPack("its training data is random, or too large to be held on the device")
        self._inputs, self._targets = task.train
        self._loss = diverging_loss_on(task, device)
        self._template = new_model(task, 0).to(device)
        self._statistics = statistics_names(self._template)
        self._scored = ScoredBatches(setup.batch_size, setup.device)

        tensors = _tensors(self._template)
        self._shapes = {name: tensors[name].shape for name in self._names_with_gradients()}
        if {tensors[name].dtype for name in self._shapes} not in ({torch.float32}, {torch.float64}):
            raise CannotPack("its parameters are not all float32 or all float64")
        self._flat = self._stacked(self._flattened(tensors))
        # Buffers, and frozen or unused parameters. Each stays contiguous: vmap's batch norm would otherwise
        # update a copy of the running statistics.
        self._rest = {
            name: self._stacked(tensor) for name, tensor in tensors.items() if name not in self._shapes
        }
        self._optimizer = PackedOptimizer(setup.is_adamw, self._flat)
        self._loss_sums = self._flat.new_zeros(setup.slots)

        self._rate = self._flat.new_zeros(setup.slots, 1)
        self._recorder = Recorder(device) if device.type == "cuda" else None
        self._steps: dict[int, tuple[Tensor, Callable[[], None]]] = {}
        examples = size(task.train)
        for count in (min(setup.batch_size, examples), examples % setup.batch_size):
            if count:
                self._step_for(count)

    def start(self, slot: int, model: nn.Module, params: Mapping[str, Any]) -> None:
        tensors = _tensors(model)
        self._flat[slot] = self._flattened(tensors)
        for name, stack in self._rest.items():
            stack[slot] = tensors[name]
        self._optimizer.start(slot, params)

    def advance(self, order: Tensor, rates: Tensor) -> Tensor:
        order = upload(order, self._setup.device)
        rates = upload(rates, self._setup.device, self._flat.dtype)
        self._loss_sums.zero_()
        for batch, rate in zip(
            torch.split(order, self._setup.batch_size, dim=1), torch.split(rates, 1, dim=1), strict=True
        ):
            rows, step = self._step_for(batch.shape[1])
            rows.copy_(batch)
            self._rate.copy_(rate)
            step()
        return self._loss_sums.clone()

    def weights(self) -> Tensor:
        return torch.cat([self._flat, *(self._rest[name] for name in self._statistics)], dim=1)

    @torch.no_grad()
    def predict(self, data: Data, weights: Tensor) -> Tensor:
        forward = self._shared_forward(self._unpacked(weights))
        with evaluating(self._template):
            return torch.cat([forward(inputs) for inputs in self._scored.of(data)], dim=1)

    @torch.no_grad()
    def recalibrate(self, weights: Tensor) -> Tensor:
        if not self._statistics:
            return weights
        tensors, batch_size = self._unpacked(weights), self._setup.batch_size
        rows = upload(calibration_rows(self._setup.task, batch_size), self._setup.device)
        batches = (self._inputs[batch] for batch in torch.split(rows, batch_size))
        measure_statistics(self._template, self._shared_forward(tensors), batches)
        trained = weights[:, : self._flat.shape[1]]
        return torch.cat([trained, *(tensors[name] for name in self._statistics)], dim=1)

    def model(self, slot: int) -> nn.Module:
        model = deepcopy(self._template).cpu()
        stacks = self._views(self._flat) | self._rest
        for name, tensor in _tensors(model).items():
            tensor.copy_(stacks[name][slot])
        return model

    def state(self, slot: int) -> dict[str, Any]:
        return {name: stack[slot].to("cpu", copy=True) for name, stack in self._state().items()}

    def states(self) -> Callable[[int], dict[str, Any]]:
        """`state` for any slot as it is now, at the price of one copy of the whole pack."""
        stacks = {name: stack.to("cpu", copy=True) for name, stack in self._state().items()}
        return lambda slot: {name: stack[slot] for name, stack in stacks.items()}

    def restore(self, slot: int, state: dict[str, Any]) -> None:
        for name, stack in self._state().items():
            stack[slot] = state[name]

    def losses_and_gradient(self, weights: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each slot's mean loss on its `rows`, and the gradient. A model's own kernels may override this."""

        def loss_of_one(tensors: dict[str, Tensor], inputs: Tensor, targets: Tensor) -> Tensor:
            return self._loss(self._forward(tensors, inputs), targets)

        weights = weights.detach().requires_grad_()
        losses = vmap(loss_of_one, randomness="different")(
            self._views(weights) | self._rest, self._inputs[rows], self._targets[rows]
        )
        # The gradient of a sum does not depend on its value, so one slot's NaN stays in that slot.
        (gradient,) = torch.autograd.grad(losses.sum(), weights)
        return losses.detach(), gradient

    def _step_for(self, count: int) -> tuple[Tensor, Callable[[], None]]:
        """The step for batches of `count` examples, and the tensor from which it reads their rows."""
        if count not in self._steps:
            rows = torch.zeros(self._setup.slots, count, dtype=torch.int64, device=self._setup.device)
            step: Callable[[], None] = partial(self._step, rows)
            if self._recorder:
                step = self._recorder.capture(step, changed=[*self._state().values(), self._loss_sums])
            self._steps[count] = rows, step
        return self._steps[count]

    def _step(self, rows: Tensor) -> None:
        losses, gradient = self.losses_and_gradient(self._flat, rows)
        self._optimizer.step(gradient, self._rate)
        self._loss_sums.add_(losses, alpha=rows.shape[1])

    def _forward(self, tensors: dict[str, Tensor], inputs: Tensor) -> Tensor:
        outputs: Tensor = functional_call(self._template, tensors, (prepared(self._setup.task, inputs),))
        return outputs

    def _shared_forward(self, tensors: dict[str, Tensor]) -> Callable[[Tensor], Tensor]:
        """Runs every slot on the same batch."""
        return partial(vmap(self._forward, in_dims=(0, None), randomness="different"), tensors)

    def _names_with_gradients(self) -> list[str]:
        """The parameters that the loss depends on. `torch.optim` leaves the others alone, even by decay."""
        task = self._setup.task
        inputs, targets = read(task.train, spread(task.train, self._setup.batch_size))
        streams = host_streams()
        torch.autograd.backward(self._loss(self._template(prepared(task, inputs)), targets))
        if host_streams() != streams:
            raise CannotPack("it draws random numbers from NumPy or `random`, which a graph would freeze")
        names = [name for name, parameter in self._template.named_parameters() if parameter.grad is not None]
        self._template.zero_grad()
        return names

    def _state(self) -> dict[str, Tensor]:
        rest = {f"model.{name}": stack for name, stack in self._rest.items()}
        return {"weights": self._flat, **self._optimizer.state, **rest}

    def _stacked(self, tensor: Tensor) -> Tensor:
        return torch.stack([tensor] * self._setup.slots).contiguous()

    def _flattened(self, tensors: dict[str, Tensor]) -> Tensor:
        return torch.cat([tensors[name].flatten() for name in self._shapes])

    def _views(self, flat: Tensor) -> dict[str, Tensor]:
        parts = torch.split(flat, [shape.numel() for shape in self._shapes.values()], dim=1)
        return {
            name: part.view(len(flat), *shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def _unpacked(self, weights: Tensor) -> dict[str, Tensor]:
        """The model's tensors for what `weights()` returned, with buffers that may be written to."""
        widths = [self._flat.shape[1], *(self._rest[name].shape[1] for name in self._statistics)]
        flat, *statistics = torch.split(weights, widths, dim=1)
        rest = self._rest | dict(zip(self._statistics, statistics, strict=True))
        return self._views(flat) | {
            name: stack.clone(memory_format=torch.contiguous_format) for name, stack in rest.items()
        }


def _tensors(model: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.detach() for name, tensor in (*model.named_parameters(), *model.named_buffers())}
