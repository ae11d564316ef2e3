"""The task's images, as bytes on the finest grid, and their splits."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import interpolate, pad

from lrsearch.errors import LrsearchError
from lrsearch.training.data import Pair
from lrsearch_lenet.data import fashion_mnist
from lrsearch_lenet.multiscale.model import FINEST

MOST_CLASSES = 1000


def fashion() -> tuple[Pair, Pair]:
    """Fashion-MNIST's training and test data, with a border of two black pixels."""
    data = fashion_mnist()
    train, test = (
        (pad(torch.from_numpy(images), (2, 2, 2, 2)), torch.from_numpy(labels).long())
        for images, labels in ((data.train_images, data.train_labels), (data.test_images, data.test_labels))
    )
    return train, test


def read_npz(path: Path) -> Pair:
    """A user's images, resized, and their labels, numbered from 0 in sorted order."""
    images, labels = _arrays(path)
    if images.ndim != 3 or not images.size or images.dtype.kind not in "buif":
        raise LrsearchError(
            f"In {path}, images must be grey, as numbers of shape (n, height, width); "
            f"got {images.dtype} {images.shape}."
        )
    if labels.shape != images.shape[:1] or labels.dtype.kind not in "buiUS":
        raise LrsearchError(
            f"In {path}, labels must be {len(images)} whole numbers or names, one for each image; "
            f"got {labels.dtype} {labels.shape}."
        )
    white = 255 if images.dtype.kind in "ui" else 1
    if not 0 <= images.min() <= images.max() <= white:
        raise LrsearchError(
            f"In {path}, {images.dtype} images must lie from 0 to {white}; "
            f"got {images.min()} to {images.max()}."
        )
    classes, numbers = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise LrsearchError(f"In {path}, labels must hold 2 to {MOST_CLASSES} classes; got {len(classes)}.")
    pixels = torch.from_numpy(images.astype(np.float32))[:, None] * (255 / white)
    resized = interpolate(pixels, (FINEST, FINEST), mode="bilinear", antialias=True)
    return resized[:, 0].round().to(torch.uint8), torch.from_numpy(numbers).long()


def _arrays(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    rule = f"{path} must be an .npz file with plain arrays named images and labels"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            names = archive.files
            arrays = [np.asarray(archive[name]) for name in ("images", "labels") if name in names]
    except OSError as error:
        raise LrsearchError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise LrsearchError(f"{rule}: {error}.") from None
    if len(arrays) < 2:
        raise LrsearchError(f"{rule}; it holds {', '.join(names) or 'nothing'}.")
    return arrays[0], arrays[1]


def split(data: Pair, train: int, validation: int, seed: int) -> tuple[Pair, Pair, Pair]:
    """So many examples to train on, so many to validate, and the rest: shuffled, and stratified."""
    images, labels = data
    if train + validation > len(labels):
        raise LrsearchError(
            f"options.train and options.validation may add up to the {len(labels):,} images there are; "
            f"got {train:,} and {validation:,}."
        )
    generator = np.random.default_rng(seed)
    # Each class is spread evenly along one line, so that any stretch of it holds the classes in proportion.
    places = np.empty(len(labels))
    for label in np.unique(labels.numpy()):
        members = labels.numpy() == label
        places[members] = (generator.permutation(members.sum()) + generator.random()) / members.sum()

    def part(rows: NDArray[np.intp]) -> tuple[Tensor, Tensor]:
        shuffled = torch.from_numpy(generator.permutation(rows))
        return images.index_select(0, shuffled), labels[shuffled]

    first, second, rest = map(part, np.split(places.argsort(kind="stable"), [train, train + validation]))
    return first, second, rest
