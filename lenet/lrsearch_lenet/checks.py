"""What the fused engines check for their kernels, which check no index themselves."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lrsearch.errors import LrsearchError
from lrsearch.training.data import hold
from lrsearch.training.randomness import CPU
from lrsearch.training.task import Data, Task


def check_rows(order: NDArray[np.int64], images: int) -> None:
    if order.size and not 0 <= order.min() <= order.max() < images:
        raise IndexError(f"The order must hold rows of the {images} training images.")


def check_scored(task: Task) -> None:
    """At the start, or else each trial would crash when its first epoch is scored."""
    for data in (task.validation, task.test):
        if data is not None:
            checked_images(hold(data, CPU))


def checked_images(data: Data) -> tuple[Tensor, Tensor]:
    """The images and labels without a copy, once they are known to be what LeNet's kernels read."""
    rule = "The fused LeNet engine needs uint8 images (N, 1, 28, 28) and N labels from 0 to 9"
    if not isinstance(data, tuple):
        raise LrsearchError(f"{rule} as tensors, not a {type(data).__name__}.")
    images, labels = data
    if images.dtype != torch.uint8 or images.shape != (*labels.shape, 1, 28, 28):
        raise LrsearchError(
            f"{rule}, not {images.dtype} images {tuple(images.shape)} and labels {tuple(labels.shape)}."
        )
    if len(strays := labels[~torch.isin(labels, torch.arange(10, device=labels.device))]):
        raise LrsearchError(f"{rule}, not the label {strays.min().item()}.")
    return images.contiguous(), labels.long().contiguous()
