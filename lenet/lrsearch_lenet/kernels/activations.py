"""Functions of one vector. Each passes NaN on."""

import math

from lrsearch_lenet.kernels.compiler import kernel
from lrsearch_lenet.kernels.vectors import Vector, power_of_two, where

TINY = 1e-17
"""Smaller values are stored as zero. A product of two stored values is then never a denormal,
which some CPUs take a hundred times longer over. The CPU's own flush mode has no portable switch."""

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # A float32 this large has no fraction, so adding it rounds.


@kernel
def flushed(x: Vector, tiny: float = TINY) -> Vector:
    """0 where |x| < tiny, and x elsewhere."""
    return where(abs(x) < tiny, 0, x)


@kernel
def relu(x: Vector) -> Vector:
    """max(x, 0)"""
    return where(x < TINY, 0, x)


@kernel
def sigmoid(x: Vector) -> Vector:
    """1 / (1 + exp(-x)), held at about TINY from below."""
    x = where(x < -39, -39, x)
    x = where(x > 39, 39, x)
    # exp(-x) = 2**k * exp(r), with |r| <= ln(2) / 2 so that a short Taylor series is enough.
    k = (x * (-1 / _LN2) + _ROUNDER) - _ROUNDER
    r = k * -_LN2 - x
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return 1 / (1 + power_of_two(k) * series)
