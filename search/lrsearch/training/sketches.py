"""A few numbers that stand for a tensor: they move when it changes, and hardly when it is only rounded."""

import hashlib
import math

import numpy as np
import torch
from torch import Tensor

from lrsearch.records.fingerprints import Measurement

_DIRECTIONS = 4
_WIDTH = 1024
_CHUNK = 256 * _WIDTH
_DEVIATIONS = 6
_NOISE_DEVIATIONS = 4
"""For each of the two sides that are compared."""


def pattern(*shape: int) -> Tensor:
    """Normal noise that is the same under any version of torch and NumPy."""
    return torch.as_tensor(np.random.RandomState(0).standard_normal(shape))


def digest(*parts: object) -> str:
    """For what must be the same exactly."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(
            part.cpu().contiguous().numpy().data if isinstance(part, Tensor) else repr(part).encode()
        )
    return hashed.hexdigest()[:16]


def sketch(tensor: Tensor) -> Tensor:
    """The root mean square, then a few random projections. Each moves by about the size of a change."""
    flat = (torch.view_as_real(tensor) if tensor.is_complex() else tensor).detach().flatten()
    across, down = pattern(_WIDTH + len(flat) // _WIDTH + 1, _DIRECTIONS).tensor_split([_WIDTH])
    squares, projections = 0.0, torch.zeros(_DIRECTIONS, dtype=torch.float64)
    for start in range(0, len(flat), _CHUNK):
        chunk = flat[start : start + _CHUNK].cpu().double().nan_to_num(0, 0, 0)
        rows = torch.nn.functional.pad(chunk, (0, -len(chunk) % _WIDTH)).view(-1, _WIDTH)
        projections += (down[start // _WIDTH :][: len(rows)] * (rows @ across)).sum(dim=0)
        squares += float(chunk.square().sum())
    return torch.cat([torch.tensor([math.sqrt(squares)]), projections]) / math.sqrt(max(1, len(flat)))


def measured(tensor: Tensor, tolerance: float, again: Tensor | None = None) -> Measurement:
    """`tensor`, within a share of its size, and within the noise that it shows when it is made `again`."""
    values = sketch(tensor).tolist()
    noise = 0.0 if again is None else float(sketch(tensor.double() - again.double())[0])
    return Measurement(values=values, within=tolerance * values[0] + _DEVIATIONS * noise)


def noise_between(first: Tensor, second: Tensor) -> Measurement:
    """How much two reads of the same examples differ, and where, within the sampling error over examples."""
    squares = (first.double() - second.double()).cpu().nan_to_num(0, 0, 0).square().reshape(len(first), -1)
    weights = pattern(squares.shape[1], _DIRECTIONS).index_fill(1, torch.tensor([0]), 1)
    each = squares @ weights / squares.shape[1]
    error = float((each.std(dim=0) if len(each) > 1 else each.abs()).max()) / math.sqrt(len(each))
    values = each.mean(dim=0).tolist()
    return Measurement(values=values, within=_NOISE_DEVIATIONS * error + 0.01 * values[0])
