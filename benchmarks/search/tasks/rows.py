"""A recurrent network reads Fashion-MNIST two rows at a time, by RMSprop. Held out."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.search.tasks.data import small_fashion
from benchmarks.search.tasks.loop import Examples, Recipe, Splits, as_task
from lrsearch.schedules import Range

STEPS, WIDTH, CLASSES = 7, 32, 10


class RowReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.recurrence = nn.LSTM(14 * 14 // STEPS, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.recurrence(rows)[0][:, -1])


def macro_f1(logits: Tensor, labels: Tensor) -> Tensor:
    answers = logits.argmax(dim=1)
    right, given, due = (x.bincount(minlength=CLASSES) for x in (labels[answers == labels], answers, labels))
    return (2 * right / (given + due)).mean()


@cache
def _sequences() -> Splits[Examples]:
    return Splits(*((images.view(len(images), STEPS, -1), labels) for images, labels in small_fashion()))


TASK = as_task(
    "rows",
    Recipe(
        data=_sequences,
        model=RowReader,
        optimizer=torch.optim.RMSprop,
        loss=cross_entropy,
        metric=macro_f1,
        direction="maximize",
        batch_size=64,
        updates_per_epoch=60,
    ),
    peak=Range(1e-4, 1e-1, log=True),
    params={"weight_decay": Range(1e-6, 1e-3, log=True)},
    trivial_score=0.018,
    held_out=True,
)
