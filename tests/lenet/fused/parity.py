"""Compare the fused kernels with float64 autograd. As a script, print the worst error of all cases."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import torch
from torch.nn.functional import cross_entropy

from lrsearch.training.engines.base import EngineSetup
from lrsearch_lenet import tasks

NAMES = ("lenet", "lenet_classic")
BATCH_SIZES = (1, 7, 96, 128, 1_000)
TOLERANCE = 1e-4


@cache
def task_named(name, device="cpu"):
    task = getattr(tasks, name)()
    return replace(task, train=tuple(tensor.to(device) for tensor in task.train))


def started(task, model, batch_size, optimizer="sgd", momentum=0.0, weight_decay=0.0):
    device = task.train[0].device if isinstance(task.train, tuple) else torch.device("cpu")
    make = task.fused_pack if device.type == "cuda" else task.fused
    engine = make(EngineSetup(task, optimizer, batch_size, device))
    engine.start(0, model, {"momentum": momentum, "weight_decay": weight_decay})
    return engine


def advance(engine, order, rates):
    return engine.advance(order[None], torch.as_tensor(rates, dtype=torch.float64)[None]).item()


@cache
def _trained(name):
    torch.manual_seed(0)
    task = task_named(name)
    engine = started(task, task.model(), 32, "adamw", 0.9)
    advance(engine, torch.arange(50_000 - 32 * 600, 50_000), torch.linspace(0.01, 0.001, 600))
    return engine.model(0)


def trained(name):
    return deepcopy(_trained(name))


@cache
def well_posed_rows(name):
    """Training images on which float32 can tell who wins each pool and whether each ReLU fires.

    Within rounding of such a switch the gradient jumps, and either side is right. Exact ties stay in.
    """
    found = []
    # Their share differs widely with the trained weights, and so with the CPU.
    for rows in torch.arange(50_000).split(700):
        found.append(rows[_are_well_posed(name, rows)])
        if sum(map(len, found)) >= max(BATCH_SIZES):
            break
    return torch.cat(found)


def _are_well_posed(name, rows):
    values = task_named(name).train[0][rows].double() / 255
    clear = torch.ones(len(values), dtype=torch.bool)
    for layer in trained(name).double().requires_grad_(False):
        if isinstance(layer, torch.nn.ReLU):
            clear &= (values.abs() > 2e-6).flatten(1).all(1)
        if isinstance(layer, torch.nn.MaxPool2d):
            gaps = layer(values).repeat_interleave(2, 2).repeat_interleave(2, 3) - values
            clear &= ((gaps < 1e-12) | (gaps > 2e-6)).flatten(1).all(1)
        values = layer(values)
    return clear


def errors(task, model, rows):
    """The error of the loss, the outputs and every gradient, each relative to its norm."""
    images, labels = (tensor[rows].cpu() for tensor in task.train)
    reference = deepcopy(model).double()
    outputs = reference(images.double() / 255)
    loss = cross_entropy(outputs, labels)
    loss.backward()

    engine = started(task, model, len(rows))
    pairs = {"outputs": (engine.predict((images, labels), engine.weights())[0].cpu(), outputs)}
    rate = 2.0**40  # One plain SGD step this long leaves nothing of the weights but their gradient.
    pairs["loss"] = (advance(engine, rows, [rate]) / len(rows), loss)
    for (name, before), after in zip(reference.named_parameters(), engine.model(0).parameters(), strict=True):
        pairs[name] = ((before - after) / rate, before.grad)
    return {name: ((found - exact).norm() / exact.norm()).item() for name, (found, exact) in pairs.items()}


def batch_errors(name, batch_size, device="cpu"):
    rows = well_posed_rows(name)[:batch_size]
    assert len(rows) == batch_size
    return errors(task_named(name, device), trained(name), rows)


if __name__ == "__main__":
    torch.set_num_threads(1)
    found = [error for name in NAMES for size in BATCH_SIZES for error in batch_errors(name, size).values()]
    print(torch.tensor(found).max().item())
