"""How long a task that is slow to train is checked before its first update."""

import time
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks.targets import Rows
from lrsearch.config.settings import Settings
from lrsearch.training.loading import load_task
from lrsearch.training.task import Task
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.joining import Joining
from lrsearch.workers.task_setup import set_up_task
from lrsearch_lenet import models, tasks

SMALL, LARGE = "sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"


class Classifier(nn.Module):
    def __init__(self, pretrained: str) -> None:
        from transformers import AutoModelForSequenceClassification, logging

        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.net = AutoModelForSequenceClassification.from_pretrained(pretrained, num_labels=4)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.net(tokens).logits


def task(pretrained: str | None) -> Task:
    """LeNet without its kernels, or a transformer on texts of 64 random tokens."""
    if pretrained is None:
        return replace(tasks.lenet(), model=models.lenet)
    sets = {"train": 8000, "validation": 2000, "test": 2000}
    data = {name: (torch.randint(1000, 20_000, (n, 64)), torch.randint(4, (n,))) for name, n in sets.items()}
    return Task(model=lambda: Classifier(pretrained), **data)


def checks(folder: Path) -> Rows:
    name, seconds = f"{__file__}:task", []
    for number, (pretrained, batch_size) in enumerate(((None, 50_000), (SMALL, 32), (LARGE, 32))):
        options, training = {"pretrained": pretrained}, {"optimizer": "adamw", "batch_size": batch_size}
        settings = Settings.read({"task": name, "options": options, "budget": 12, "training": training})
        # Any script would have to download, import and make these.
        torch.optim.AdamW(load_task(name, options).model().parameters())
        assignment = Assignment(
            f"sqlite:///{folder}/a.db", str(number), settings.to_dict(), task=name, device="cpu"
        )
        started = time.perf_counter()
        set_up_task(Joining(assignment, print))
        seconds.append(f"{time.perf_counter() - started:.1f}")
    what = "Checks before the first update on a core: LeNet in one batch of 50,000, MiniLM, and DistilBERT"
    yield what, f"{', '.join(seconds)} s"
