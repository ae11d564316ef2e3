import json
import re
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import Dataset, TensorDataset

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.records.changes import check_task
from lrsearch.records.definition import StudyDefinition, TaskSummary
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch.training.randomness import CPU
from lrsearch.training.staging import held
from tests.training.toys import Noisy, blobs, norm_cnn, toy_task

SOURCE = """
from functools import partial
import torch
from torch import nn
from lrsearch import Task

CONFIG = {"activation": "relu", "power": 2, "flips": 0.5}
WEIGHTS = torch.tensor([1.0, 1, 1])

class Net(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain
        self.first, self.norm, self.last = nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 3)
        self.dropout = nn.Dropout(0.1)
        nn.init.zeros_(self.last.weight)
        nn.init.constant_(self.last.bias, 0.01)

    def forward(self, x):
        hidden = getattr(nn.functional, CONFIG["activation"])(self.norm(self.first(x.tanh())))
        return self.gain * self.last(self.dropout(hidden))

data = torch.arange(160.0).view(40, 4).sin(), torch.arange(40) % 3

class Flipped(torch.utils.data.Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, row):
        return data[0][row].flip(0) if torch.rand(()) < CONFIG["flips"] else data[0][row], data[1][row]

task = Task(
    model=lambda: Net(1.5),
    train=Flipped(),
    validation=data,
    prepare=lambda x: x / 2,
    loss=partial(nn.functional.cross_entropy, label_smoothing=0.05, weight=WEIGHTS),
    metric=lambda outputs, targets: outputs.pow(CONFIG["power"]).mean(),
    direction="minimize",
)
"""


def difference(first, second):
    """The part that a worker with the second task is refused for, in a study of the first."""
    stored, loaded = (
        TaskSummary("metric", task.goal, 1, json.loads(json.dumps(fingerprint(held(task, CPU)))))
        for task in (first, second)
    )
    try:
        check_task(StudyDefinition("id", Settings(), stored, 0.1), "study", loaded)
    except LrsearchError as error:
        return re.search("differs in its (.*) from the one", str(error))[1]
    return None


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("def forward(self, x):", 'def forward(self, x):  # why\n\n        """What."""', None),
        ("self.first", "self.entry", None),
        ("x / 2", "0.5 * x", None),
        ("x.tanh()", "2 * (2 * x).sigmoid() - 1", None),
        ("% 3", "% 2", "data"),
        (".sin()", ".cos()", "data"),
        (".sin()", ".sin().flip(0)", "data"),
        ("    validation=data,", "    validation=data, test=data,", "data"),
        ("x / 2", "x / 3", "augmentation or preparation"),
        ('"flips": 0.5', '"flips": 0.3', "augmentation or preparation"),
        (".flip(0) if", ".roll(1) if", "augmentation or preparation"),
        ("8", "9", "layers"),
        ("nn.BatchNorm1d(8)", "nn.BatchNorm1d(8).requires_grad_(False)", "layers"),
        ("bias, 0.01", "bias, 0.02", "initial weights"),
        ("zeros_(self.last", "xavier_uniform_(self.last", "initial weights"),
        ('"relu"', '"gelu"', "model"),
        ('"relu"', '"leaky_relu"', "model"),
        ("Dropout(0.1)", "Dropout(0.2)", "model"),
        ("nn.BatchNorm1d(8)", "nn.BatchNorm1d(8).eval()", "model"),
        ("nn.BatchNorm1d(8)", "nn.BatchNorm1d(8, momentum=0.3)", "model"),
        ("Net(1.5)", "Net(1.6)", "model"),
        ("0.05", "0.06", "loss"),
        ("[1.0, 1, 1]", "[1.0, 1, 2]", "loss"),
        ('"power": 2', '"power": 4', "metric"),
        (".mean()", ".mean() / 1000", "metric"),
        ("minimize", "maximize", "direction"),
    ],
)
def test_an_edit_counts_by_what_it_does(old, new, part, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert old in SOURCE
    tasks = []
    for name, source in (("original", SOURCE), ("edited", SOURCE.replace(old, new))):
        (tmp_path / f"{name}.py").write_text(source)
        tasks.append(load_task(f"{tmp_path / name}.py:task", {}))
    assert difference(*tasks) == part


def test_the_last_bits_of_floats_do_not_count():
    def nudged(values):
        return torch.nextafter(values, torch.randn(values.shape, generator=torch.Generator().manual_seed(1)))

    def rounded_otherwise():
        model = norm_cnn()
        model.load_state_dict({name: nudged(p) for name, p in model.named_parameters()}, strict=False)
        return model

    inputs, labels = blobs(1000, 0)
    other = toy_task(rounded_otherwise, train=(nudged(inputs), labels))
    assert difference(toy_task(norm_cnn, train=(inputs, labels)), other) is None


def test_one_changed_label_of_a_dataset_counts():
    inputs, labels = blobs(2000, 0)
    mended = labels.index_fill(0, torch.tensor([1001]), (labels[1001] + 1) % 3)
    tasks = (toy_task(train=TensorDataset(inputs, each)) for each in (labels, mended))
    assert difference(*tasks) == "data"


@pytest.mark.parametrize("share", [1, 0.3, 0.005])
def test_noise_that_no_seed_controls_is_not_taken_for_an_edit(share):
    generator = np.random.default_rng(0)
    task = toy_task(train=Noisy(blobs(300, 0), lambda: generator.normal() * (generator.random() < share)))
    assert [difference(task, task) for _ in range(10)] == [None] * 10


def test_the_strength_of_such_noise_counts():
    generator = np.random.default_rng(0)
    weak, strong = (
        toy_task(train=Noisy(blobs(300, 0), lambda s=s: generator.normal(0, s))) for s in (0.1, 0.3)
    )
    assert difference(weak, strong) == "augmentation or preparation"


def test_so_does_where_it_strikes():
    generator = np.random.default_rng(0)
    first, second = (
        toy_task(
            train=Noisy(
                blobs(300, 0), lambda at=at: torch.eye(36)[at].view(1, 6, 6) * generator.choice([0, 5])
            )
        )
        for at in (0, 1)
    )
    assert difference(first, second) == "augmentation or preparation"


def focal(detached):
    def loss(outputs, labels):
        each = nn.functional.cross_entropy(outputs, labels, reduction="none")
        weight = (1 - (-each).exp()).square()
        return ((weight.detach() if detached else weight) * each).mean()

    return {"loss": loss}


def on_some_rows(smoothing):
    def loss(outputs, labels):
        rows = torch.rand(len(labels)) < 0.5
        return nn.functional.cross_entropy(outputs[rows], labels[rows], label_smoothing=smoothing)

    return {"loss": loss}


def share_within(tolerance):
    inputs = blobs(100, 0)[0]
    pair = inputs, 50 + 5 * inputs.flatten(1)[:, :3]
    metric = {"metric": lambda outputs, targets: ((outputs - targets).abs() < tolerance).float().mean()}
    return metric | {
        "train": pair,
        "validation": pair,
        "loss": nn.functional.mse_loss,
        "direction": "maximize",
    }


def faint_branch(activation):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.main, self.branch = nn.Linear(36, 3), nn.Sequential(nn.Linear(36, 3), activation())
            self.scale = nn.Parameter(torch.full((3,), 1e-6))

        def forward(self, images):
            return self.main(images.flatten(1)) + self.scale * self.branch(images.flatten(1))

    return {"model": Net}


@pytest.mark.parametrize(
    ("make", "old", "new", "part"),
    [
        (focal, False, True, "loss"),
        (on_some_rows, 0.0, 0.1, "loss"),
        (share_within, 2.0, 0.1, "metric"),
        (faint_branch, nn.ReLU, nn.Tanh, "model"),
    ],
)
def test_edits_that_hardly_show_in_a_first_output(make, old, new, part):
    task = toy_task(**make(old))
    assert (difference(task, toy_task(**make(old))), difference(task, toy_task(**make(new)))) == (None, part)


def test_a_metric_that_refuses_made_up_outputs_is_left_out():
    assert "metric" not in fingerprint(toy_task(metric=lambda *_: 1 / 0, direction="maximize"))


def test_a_hugging_face_model_is_judged_like_any_other():
    from transformers import BertConfig, BertModel

    class Classifier(nn.Module):
        def __init__(self, activation):
            super().__init__()
            sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "vocab_size": 20}
            config = BertConfig(num_hidden_layers=1, hidden_act=activation, initializer_range=0.2, **sizes)
            self.bert, self.head = BertModel(config), nn.Linear(16, 2)

        def forward(self, tokens):
            return self.head(self.bert(tokens).pooler_output)

    tokens = torch.randint(20, (50, 6), generator=torch.Generator().manual_seed(0))
    data = {"train": (tokens, tokens[:, 0] % 2), "validation": (tokens, tokens[:, 0] % 2), "test": None}
    gelu, relu = (toy_task(lambda name=name: Classifier(name), **data) for name in ("gelu", "relu"))
    assert (difference(gelu, gelu), difference(gelu, relu)) == (None, "model")


def test_a_huge_dataset_is_only_sampled():
    class Huge(Dataset):
        reads = 0

        def __len__(self):
            return 10**12

        def __getitem__(self, row):
            self.reads += 1
            return torch.zeros(1, 6, 6), row % 3

    huge = Huge()
    fingerprint(toy_task(train=huge))
    assert 0 < huge.reads < 1000
