"""Arrays for kernels to work in."""

import math

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64


def aligned_zeros[T: np.generic](shape: tuple[int, ...], dtype: type[T]) -> NDArray[T]:
    """Zeros that start on a cache line, since a vector that straddles two costs two loads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
