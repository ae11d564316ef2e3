"""A one-block character GPT on Python's manual, by AdamW. It goes by steps, and averages no weights."""

from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, scaled_dot_product_attention

from benchmarks.search.tasks.data import CHARACTERS, python_manual
from benchmarks.search.tasks.loop import Examples, Recipe, Splits, as_task
from lrsearch.schedules import Range

CONTEXT, WIDTH, HEADS = 16, 32, 2
VALIDATION_WINDOWS = 768


class Gpt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(CHARACTERS, WIDTH)
        self.positions = nn.Parameter(torch.randn(CONTEXT, WIDTH))
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CHARACTERS))

    def forward(self, codes: Tensor) -> Tensor:
        x = self.characters(codes) + self.positions  # (batch, CONTEXT, WIDTH)
        q, k, v = self.qkv(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return self.head(x + self.mlp(x))


def next_character_loss(logits: Tensor, codes: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), codes.flatten())


@cache
def _windows() -> Splits[Examples]:
    def cut(codes: Tensor, stride: int) -> Examples:
        windows = codes.unfold(0, CONTEXT + 1, stride)
        return windows[:, :-1], windows[:, 1:]

    text = python_manual()
    stride = len(text.validation) // VALIDATION_WINDOWS
    return Splits(cut(text.train, 1), cut(text.validation, stride), cut(text.test, CONTEXT))


TASK = as_task(
    "gpt",
    Recipe(
        data=_windows,
        model=Gpt,
        optimizer=partial(torch.optim.AdamW, fused=True),
        loss=next_character_loss,
        metric=next_character_loss,
        direction="minimize",
        batch_size=16,
        updates_per_epoch=50,
        averages=False,
    ),
    peak=Range(1e-4, 1e-1, log=True),
    params={"weight_decay": Range(1e-3, 1.0, log=True)},
    trivial_score=3.15,
)
