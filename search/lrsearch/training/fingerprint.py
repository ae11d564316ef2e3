"""Tells whether two workers have the same task, whatever their machine, torch version and paths."""

import ast
import hashlib
import inspect
import linecache
import math
import sys
from collections.abc import Iterator
from functools import partial
from types import FunctionType

import torch
from torch import Tensor, nn

from lrsearch.training.data import read, size, spread
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded
from lrsearch.training.task import Data, Task

_MOST_BYTES = 64 * 2**20
_DATASET_EXAMPLES = 32
_COMPARED_FLOATS = 16_384
_LIBRARIES = sys.stdlib_module_names | {"lrsearch", "numpy", "scipy", "sklearn", "torch", "torchvision"}

# torch's layers gain attributes from version to version, so only these count.
_LAYER_SETTINGS = (
    *("p", "kernel_size", "stride", "padding", "dilation", "groups", "output_size", "num_groups", "momentum"),
    *("eps", "num_heads", "dropout", "negative_slope", "reduction", "label_smoothing", "beta", "delta"),
)


def fingerprint(task: Task) -> dict[str, str]:
    """A short digest for each part of `task`: "data", "model", "loss", "metric" and any "grids"."""
    with users_code("reading its data"):
        data = [_data(part) for part in (task.train, task.validation, task.test) if part is not None]
    with users_code("making its model"):
        model = new_model(task, 0)
    parts = {
        "data": [*data, *_describe(task.prepare, [])],
        "model": list(_describe(model, [])),
        "loss": list(_describe(task.loss, [])),
        "metric": [task.goal, *_describe(task.metric, [])],
    }
    if scales := task.multiscale:
        functions = [scales.model, scales.prepare, scales.boost, scales.recognised]
        parts["grids"] = list(_describe([scales.grids, functions], []))
    return {name: hashlib.sha256(repr(part).encode()).hexdigest()[:16] for name, part in parts.items()}


def _data(data: Data) -> object:
    if isinstance(data, tuple):
        count = max(2, _MOST_BYTES * size(data) // max(1, sum(part.nbytes for part in data)))
        return size(data), [
            _tensor(part) for part in (data if count >= size(data) else read(data, spread(data, count)))
        ]
    reads = []
    for seed in (0, 1):
        with seeded(seed):
            reads.append(read(data, spread(data, _DATASET_EXAMPLES)))
    # Of a part that is augmented at random, only the shape is the same everywhere.
    return size(data), [
        _tensor(a) if torch.equal(a, b) else tuple(a.shape) for a, b in zip(*reads, strict=True)
    ]


def _tensor(tensor: Tensor) -> object:
    values = tensor.detach().cpu().contiguous()
    scale = None
    if values.is_floating_point():
        # The last bits of preprocessed floats depend on the CPU. Their overall size, and whether each is
        # larger than in the example before, do not.
        values = values.nan_to_num(0, 0, 0)
        norms = (float(torch.linalg.vector_norm(values, order, dtype=torch.float64)) for order in (1, 2))
        scale = [round(1000 * math.log(norm)) if norm else None for norm in norms]
        rises = (values[1:] > values[:-1]).flatten()
        values = (
            rises[torch.arange(_COMPARED_FLOATS) * len(rises) // _COMPARED_FLOATS] if len(rises) else rises
        )
    return tuple(tensor.shape), str(tensor.dtype), scale, hashlib.sha256(values.numpy().data).hexdigest()


def _describe(thing: object, seen: list[object]) -> Iterator[object]:
    """What defines `thing`: its code without comments, and the numbers and functions that the code uses."""
    if isinstance(thing, float):
        yield f"{thing:.4g}"
    elif thing is None or isinstance(thing, int) or (isinstance(thing, str) and thing.isidentifier()):
        yield thing
    elif isinstance(thing, tuple | list):
        for item in thing[:16]:
            yield from _describe(item, seen)
    elif isinstance(thing, Tensor):
        yield tuple(thing.shape), str(thing.dtype), thing.requires_grad
    elif callable(thing) and not any(thing is other for other in seen):
        seen.append(thing)
        if isinstance(thing, partial):
            yield from _describe([thing.func, thing.args, sorted(thing.keywords.items())], seen)
        elif inspect.ismethod(thing):
            yield from _describe(thing.__func__, seen)
        elif inspect.isroutine(thing) or inspect.isclass(thing):
            yield from _code(thing, seen)
        else:
            yield from _instance(thing, seen)


def _instance(thing: object, seen: list[object]) -> Iterator[object]:
    yield from _code(type(thing), seen)
    library = _is_library(type(thing))
    for name, value in sorted(getattr(thing, "__dict__", {}).items()):
        if name in _LAYER_SETTINGS if library else not name.startswith("_") and not isinstance(value, str):
            yield name, *_describe(value, seen)
    if isinstance(thing, nn.Module):
        for part in (*thing.parameters(recurse=False), *thing.buffers(recurse=False), *thing.children()):
            yield tuple(_describe(part, seen))


def _code(definition: object, seen: list[object]) -> Iterator[object]:
    if _is_library(definition):
        yield getattr(definition, "__name__", None)
    elif isinstance(definition, type):
        for name, member in vars(definition).items():
            if isinstance(member, FunctionType) and (name in ("__init__", "__call__") or name[:2] != "__"):
                yield from _describe(member, seen)
        yield from _describe(definition.__bases__, seen)
    elif isinstance(function := inspect.unwrap(definition), FunctionType):  # type: ignore[arg-type]
        yield from _function(function, seen)
    else:
        yield getattr(definition, "__name__", None)


def _is_library(definition: object) -> bool:
    """Whether the name says it all. The code behind it may change from one version to the next."""
    return (getattr(definition, "__module__", None) or "builtins").partition(".")[0] in _LIBRARIES


def _function(function: FunctionType, seen: list[object]) -> Iterator[object]:
    # From the syntax tree, since bytecode changes with Python's version.
    outside = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    for tree in _syntax_trees(function):
        if isinstance(tree, ast.FunctionDef) and ast.get_docstring(tree) is not None:
            tree.body = tree.body[1:]
        yield ast.unparse(tree)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for name in sorted({node.id for node in names} & outside.keys() - local):
            if not isinstance(outside[name], str):  # such as a path or a device
                yield from _describe(outside[name], seen)


def _syntax_trees(function: FunctionType) -> Iterator[ast.FunctionDef | ast.Lambda]:
    """The function's definition: several for lambdas that share a line, none for one typed at a prompt."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):
        if (
            isinstance(node, ast.FunctionDef | ast.Lambda)
            and getattr(node, "name", "<lambda>") == code.co_name
        ):
            first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            if first_line == code.co_firstlineno:
                yield node
