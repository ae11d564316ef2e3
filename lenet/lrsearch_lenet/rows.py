"""The rows that a fused engine is asked to train on."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


def checked_rows(order: Tensor, images: int) -> NDArray[np.int64]:
    """The one slot's `order` as an array. The kernels do not check their indices, so this does."""
    rows = np.ascontiguousarray(order.numpy()[0], np.int64)
    if len(rows) and not 0 <= rows.min() <= rows.max() < images:
        raise IndexError(f"The order must hold rows of the {images} training images.")
    return rows
