"""Fashion-MNIST's four IDX files: what they must hold, and how to read one."""

import gzip
import hashlib
import math
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lrsearch.errors import LrsearchError

type Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class IdxFile:
    """One file of the data set."""

    name: str
    shape: tuple[int, ...]
    sha256: str
    """Of the unpacked file, since distributors pack the same bytes differently."""

    @property
    def header_size(self) -> int:
        return 4 + 4 * len(self.shape)

    def find(self, folder: Path) -> Path | None:
        """This file in `folder`, unpacked for choice."""
        paths = (folder / self.name, folder / f"{self.name}.gz")
        # os.path, because pathlib raises where a parent folder is closed to this user.
        return next(filter(os.path.isfile, paths), None)

    def read(self, path: Path) -> Bytes:
        """The checked bytes of `path`, header included. An unpacked file is mapped, not copied."""
        try:
            content = _content(path)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise LrsearchError(f"{path} is truncated or damaged: {error}.") from error
        except OSError as error:
            raise LrsearchError(f"Cannot read {path}: {error.strerror}.") from error
        if hashlib.sha256(content.data).hexdigest() != self.sha256:
            raise LrsearchError(f"{path} {self._fault(content)}.")
        return content

    def values(self, content: Bytes) -> Bytes:
        """The labels or pixels in what `read` returned."""
        return content[self.header_size :].reshape(self.shape)

    def _fault(self, content: Bytes) -> str:
        size = self.header_size + math.prod(self.shape)
        if content[self.header_size :][:10].tolist() == _FIRST_DIGIT_MNIST_LABELS:
            return "is from digit MNIST, which has the same file names as Fashion-MNIST"
        if len(content) < size:
            return f"is truncated: it must unpack to {size:,} bytes, and has {len(content):,}"
        return f"is not Fashion-MNIST's file of that name: its SHA-256, unpacked, must be {self.sha256}"


def _content(path: Path) -> Bytes:
    if path.suffix == ".gz" or not path.stat().st_size:  # An empty file cannot be mapped.
        return np.frombuffer(bytearray(gzip.decompress(path.read_bytes())), np.uint8)
    # Copy-on-write: processes share the pages, and torch gets the writable array that it insists on.
    return np.asarray(np.memmap(path, np.uint8, mode="c"))


_FIRST_DIGIT_MNIST_LABELS = [5, 0, 4, 1, 9, 2, 1, 3, 1, 4]

# The training labels come first, because they are what tells digit MNIST apart.
FILES = (
    IdxFile(
        "train-labels-idx1-ubyte",
        (60_000,),
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    ),
    IdxFile(
        "train-images-idx3-ubyte",
        (60_000, 28, 28),
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    ),
    IdxFile(
        "t10k-labels-idx1-ubyte",
        (10_000,),
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
    IdxFile(
        "t10k-images-idx3-ubyte",
        (10_000, 28, 28),
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    ),
)
