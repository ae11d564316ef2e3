"""The data that several tasks share. Each part is cut the same way every time."""

import random
from functools import cache
from pydoc_data.topics import topics

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from benchmarks.search.tasks.loop import Examples, Splits
from lrsearch_lenet.data import fashion_mnist

CHARACTERS = 96
"""Printable ASCII, and one code for all else."""


@cache
def small_fashion() -> Splits[Examples]:
    """Fashion-MNIST at half size: images (N, 14, 14) from 0 to 1, and labels (N,)."""

    def halved(images: Tensor, labels: Tensor) -> Examples:
        return avg_pool2d(images.unsqueeze(1) / 255, 2).squeeze(1), labels.long()

    data = fashion_mnist()
    images, labels = torch.tensor(data.train_images), torch.tensor(data.train_labels)
    return Splits(
        halved(images[:20_000], labels[:20_000]),
        halved(images[-3_000:], labels[-3_000:]),
        halved(torch.tensor(data.test_images), torch.tensor(data.test_labels)),
    )


@cache
def python_manual() -> Splits[Tensor]:
    """The text behind `help()`, as codes (N,). It differs a little between versions of Python."""
    # Topics quote each other, so a paragraph is kept once: no test text is also training text.
    unique = {" ".join(paragraph.split()) for topic in topics.values() for paragraph in topic.split("\n\n")}
    paragraphs = sorted(unique)
    random.Random(0).shuffle(paragraphs)
    tenth = len(paragraphs) // 10
    parts = paragraphs[3 * tenth :], paragraphs[:tenth], paragraphs[tenth : 3 * tenth]
    return Splits(*(encode("\n".join(part)) for part in parts))


def encode(text: str) -> Tensor:
    return torch.tensor([ord(each) - 31 if " " <= each <= "~" else 0 for each in text])
