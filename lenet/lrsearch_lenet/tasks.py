"""The tasks `lenet` and `lenet-classic`."""

from collections.abc import Callable
from functools import partial
from typing import get_args

import torch
from torch import Tensor, nn

from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.task import Task
from lrsearch_lenet import models
from lrsearch_lenet.data import fashion_mnist
from lrsearch_lenet.data.idx import Bytes
from lrsearch_lenet.options import one_of
lazy from lrsearch_lenet.fused.engine import FusedLenet
lazy from lrsearch_lenet.gpu.engine import FusedLenetPack

TRAINING_IMAGES = 50_000


def lenet(init: str = "xavier") -> Task:
    """LeNet with ReLU and max pooling on Fashion-MNIST. `init` is "xavier" or "pytorch"."""
    return _task(models.lenet, init, classic=False)


def lenet_classic(init: str = "xavier") -> Task:
    """LeNet with sigmoids and average pooling on Fashion-MNIST. `init` is "xavier" or "pytorch"."""
    return _task(models.lenet_classic, init, classic=True)


def to_unit_range(images: Tensor) -> Tensor:
    """Bytes as float32 from 0 to 1."""
    return images.to(torch.float32) / 255


def _task(make: Callable[[models.Init], nn.Module], init: str, *, classic: bool) -> Task:
    model = partial(make, one_of("init", init, get_args(models.Init.__value__)))
    data = fashion_mnist()
    images, labels = _tensors(data.train_images, data.train_labels)
    fused = partial(_fused, classic=classic)
    return Task(
        model=model,
        train=(images[:TRAINING_IMAGES], labels[:TRAINING_IMAGES]),
        validation=(images[TRAINING_IMAGES:], labels[TRAINING_IMAGES:]),
        test=_tensors(data.test_images, data.test_labels),
        prepare=to_unit_range,
        fused=fused,
        fused_pack=fused,
    )


def _tensors(images: Bytes, labels: Bytes) -> tuple[Tensor, Tensor]:
    """uint8 images (N, 1, 28, 28), still in the shared map, and int64 labels (N,)."""
    return torch.from_numpy(images).unsqueeze(1), torch.from_numpy(labels).long()


def _fused(setup: EngineSetup, *, classic: bool) -> Engine:
    if setup.device.type == "cuda":
        return FusedLenetPack(setup, classic=classic)
    return FusedLenet(setup, classic=classic)
