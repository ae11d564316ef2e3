"""Is the hidden character a vowel? An MLP with layer norm reads the text around it, by AdamW. Held out."""

from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.search.tasks.data import CHARACTERS, encode, python_manual
from benchmarks.search.tasks.loop import Examples, Recipe, Splits, as_task
from lrsearch.schedules import Range

REACH, EMBEDDING, WIDTH = 3, 12, 64
VALIDATION_EXAMPLES = 6_000


def classifier() -> nn.Module:
    def layer(inputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU())

    embedding = nn.Embedding(CHARACTERS, EMBEDDING), nn.Flatten()
    head = nn.Linear(WIDTH, 1), nn.Flatten(0)
    return nn.Sequential(*embedding, layer(2 * REACH * EMBEDDING), layer(WIDTH), *head)


def auc(logits: Tensor, labels: Tensor) -> Tensor:
    """The chance that a positive example outranks a negative one. A tie counts as half."""
    positives, negatives = logits[labels == 1], logits[labels == 0].sort().values
    below, not_above = (torch.searchsorted(negatives, positives, right=right) for right in (False, True))
    return (below + not_above).double().mean() / (2 * len(negatives))


@cache
def _gaps() -> Splits[Examples]:
    def cut(codes: Tensor, stride: int = 1) -> Examples:
        windows = codes.unfold(0, 2 * REACH + 1, stride)
        around = torch.cat([windows[:, :REACH], windows[:, REACH + 1 :]], dim=1)
        return around, torch.isin(windows[:, REACH], encode("aeiouAEIOU")).float()

    text = python_manual()
    stride = len(text.validation) // VALIDATION_EXAMPLES
    return Splits(cut(text.train), cut(text.validation, stride), cut(text.test))


TASK = as_task(
    "vowels",
    Recipe(
        data=_gaps,
        model=classifier,
        optimizer=partial(torch.optim.AdamW, fused=True),
        loss=binary_cross_entropy_with_logits,
        metric=auc,
        direction="maximize",
        batch_size=128,
        updates_per_epoch=80,
    ),
    peak=Range(1e-4, 1e-1, log=True),
    params={"weight_decay": Range(1e-3, 1.0, log=True)},
    trivial_score=0.5,
    held_out=True,
)
