"""What the loop and the torch-based engines do with a task's model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from lrsearch.config.runs import derive_seed
from lrsearch.errors import LrsearchError
from lrsearch.training.arguments import outputs_first
from lrsearch.training.data import read, spread
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.task import Task

type Loss = Callable[[Tensor, Tensor], Tensor]


def new_model(task: Task, seed: int) -> nn.Module:
    """The model that a run with this seed starts from, on the CPU."""
    with seeded(derive_seed("model", seed)):
        model = task.model()
        if not isinstance(model, nn.Module):
            raise LrsearchError(f"Task.model must return a torch.nn.Module; got {type(model).__name__}.")
        model.cpu()
        for layer in model.modules():
            if isinstance(layer, nn.Embedding | nn.EmbeddingBag) and task.optimizer is None:
                layer.sparse = False  # The same gradient, in the form that momentum and weight decay need.
        # Pretrained models come in evaluation mode as a whole, though nobody asked for that.
        for part in model.modules():
            fine_tuned = hasattr(part, "from_pretrained") and any(p.requires_grad for p in part.parameters())
            is_layer = isinstance(part, nn.Embedding | nn.EmbeddingBag)
            if (part is model or (fine_tuned and not is_layer)) and not any(
                m.training for m in part.modules()
            ):
                part.train()
        frozen = frozen_layers(model)
        _train_all_but(model, frozen)
        if any(map(is_lazy, [*model.parameters(), *model.buffers()])):
            with torch.no_grad(), evaluating(model):
                model(prepared(task, read(task.train, spread(task.train, 2))[0].cpu()))
    return model


def frozen_layers(model: nn.Module) -> dict[str, nn.Module]:
    """Those that are in evaluation mode."""
    return {name: layer for name, layer in model.named_modules() if not layer.training}


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode for a block. Afterwards, a layer that was in it before stays in it."""
    frozen = frozen_layers(model)
    model.eval()
    try:
        yield
    finally:
        _train_all_but(model, frozen)


def _train_all_but(model: nn.Module, frozen: dict[str, nn.Module]) -> None:
    model.train()
    for layer in frozen.values():
        layer.training = False


def prepared(task: Task, inputs: Tensor) -> Tensor:
    """A batch of stored inputs as the model takes them."""
    return inputs if task.prepare is None else task.prepare(inputs)


def untrained_outputs(
    task: Task, count: int, device: torch.device, batch_size: int | None = None
) -> Iterator[tuple[Tensor, Tensor]]:
    """A new model's outputs for up to `count` training examples, and their targets, a batch at a time."""
    model = new_model(task, 0).to(device).eval()
    for number, rows in enumerate(torch.split(spread(task.train, count), batch_size or count)):
        with seeded(number, device), torch.no_grad():
            inputs, targets = (part.to(device) for part in read(task.train, rows))
            outputs = model(prepared(task, inputs))
        yield outputs, targets


def loss_on(task: Task, device: torch.device) -> Loss:
    """The task's loss, with any tensors of its own (class weights, say) on `device`."""
    return outputs_first(deepcopy(task.loss).to(device) if isinstance(task.loss, nn.Module) else task.loss)


def diverging_loss_on(task: Task, device: torch.device) -> Loss:
    """The task's loss, such that outputs of NaN give NaN.

    Binary cross-entropy refuses them instead, and on a GPU that ends the process, with every run in it.
    """
    loss = loss_on(task, device)
    [(outputs, targets)] = untrained_outputs(task, 2, device)
    with suppress(RuntimeError, ValueError):
        loss_on(task, CPU)(torch.full_like(outputs, torch.nan, device=CPU), targets.cpu())
        return loss

    def guarded(outputs: Tensor, targets: Tensor) -> Tensor:
        lost = outputs.isnan()
        return loss(outputs.masked_fill(lost, 0.5), targets).masked_fill(lost.any(), torch.nan)

    return guarded
