"""An edited function never goes on with an old study, and one that does the same does."""

import sys

import numpy as np
import pytest
import torch

import lrsearch
from lrsearch import LrsearchError
from lrsearch.integrations.code import code_digest
from tests.support.toy_loop import begin, error, tune, update

SCRIPT = """
import torch
from torch import nn
from tests.support.toy_loop import inputs, targets

FREEZE_AT = 1000
rank = 0
data = inputs

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last, self.calls = nn.Linear(10, 16), nn.Linear(16, 1), 0

    def forward(self, x):
        self.calls += 1
        return self.last(self.first(x).relu())

def score(model):
    return (model(inputs[300:]) - targets[300:]).abs().mean()

def train(trial):
    model = Net().requires_grad_(rank >= 0)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, betas=(0.9, 0.95))
    scheduler = trial.scheduler(optimizer, trial.steps)
    for step in range(trial.steps):
        rows = torch.randint(300, (32,))
        optimizer.zero_grad()
        (model(data[rows]) - targets[rows]).square().mean().backward()
        if step < FREEZE_AT:
            optimizer.step()
        else:
            optimizer.zero_grad(), optimizer.step()
        scheduler.step()
    trial.report(score(model))
"""


def edited(old="", new=""):
    """As a notebook defines it, with no file to read."""
    assert old in SCRIPT
    names = {"__name__": "__main__"}
    exec(SCRIPT.replace(old, new), names)
    return names["train"]


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("0.95", "0.99", "optimizer"),
        ("AdamW", "Adam", "optimizer"),
        (".relu()", ".tanh()", "model, data or loss"),
        ("data = inputs", "data = inputs.clamp(-1, 1)", "model, data or loss"),
        ("(32,)", "(16,)", "model, data or loss"),
        (".abs().mean()", ".square().mean()", "score"),
        # No short run gets as far as these.
        ("FREEZE_AT = 1000", "FREEZE_AT = 45", "code, and in the scores of trial"),
        (".relu())", ".relu()) * (1 if self.calls < 50 else 2)", "code, and in the scores of trial"),
    ],
)
def test_an_edit_is_refused_and_loses_nothing(sqlite, old, new, part):
    before = tune(edited(), sqlite, steps=100).to_dict()
    with pytest.raises(LrsearchError, match=f"The function here differs in its {part} .* add fresh=True"):
        tune(edited(old, new), sqlite, steps=100, trials=5)
    assert lrsearch.best("toy", sqlite).to_dict() == before
    assert tune(edited(old, new), sqlite, steps=100, fresh=True).score != before["score"]
    assert lrsearch.studies(sqlite) == ["toy-1", "toy"]


@pytest.mark.parametrize(
    ("old", "new", "repeats"),
    [
        ("def train(trial):", 'def train(trial):\n    """Words."""\n\n    # More words.', False),
        ("rank = 0", "rank = 3", False),
        ("    trial.report(", "    print(step)\n    trial.report(", True),
        ("lr=1e-3", "lr=0.02", True),
    ],
)
def test_what_changes_no_result_goes_on(sqlite, capsys, old, new, repeats):
    tune(edited(), sqlite)
    assert len(tune(edited(old, new), sqlite, trials=4, quiet=False).trials) == 4
    assert ("Repeating trial" in capsys.readouterr().err) == repeats
    for function in (edited(old, new), edited()):
        tune(function, sqlite, trials=4, quiet=False)
        said = capsys.readouterr().err
        assert "Nothing was trained" in said
        assert "Repeating" not in said


SETTINGS = """
import argparse, dataclasses, functools
class Defaults:
    decay = 0.9
@dataclasses.dataclass
class Config:
    decay: float = 0.91
    out_dir: str = "a"
config, table, use, start_time = Config(), {"decay": 0.92, "unused": 1}, "ema", 5
args = argparse.Namespace(decay=0.93, trials=20, drops=[30, 60])
frozen = frozendict(decay=0.96)
def average(*, decay=0.94, other=0):
    if decay: decay, other = max(decay, other), frozen["decay"]
    return decay
def loop(trial, decay):
    if use:
        average()
        print(Defaults.decay, config.decay, config.out_dir, table["decay"], args.decay, args.drops)
    print(decay, start_time)
train = functools.partial(loop, decay=0.95)
"""
COUNTED = [
    *((f"0.9{digit}", "0.5") for digit in "123456"),
    ("0.9\n", "0.5\n"),
    ('"ema"', '"raw"'),
    ("60]", "70]"),
    ("        print(D", "    print(D"),
]
IGNORED = [
    ('"a"', '"b"'),
    ("max(decay, other)", "max(\n        decay,\n        other,\n    )"),
    ('"unused": 1', '"unused": 2'),
    ("trials=20", "trials=40"),
    ('"ema", 5', '"ema", 6'),
]


@pytest.mark.parametrize(("old", "new"), COUNTED + IGNORED)
def test_the_digest_follows_the_settings_that_the_code_reads_wherever_they_are(old, new):
    def digest(script):
        exec(script, names := {"__name__": "__main__"})
        return code_digest(names["train"])

    assert SETTINGS.count(old) == 1
    assert (digest(SETTINGS.replace(old, new)) != digest(SETTINGS)) == ((old, new) in COUNTED)


def test_the_digest_follows_a_lazy_import_whether_or_not_it_has_been_used(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    script = (
        "lazy import not_installed\nlazy from own_rates import rate\ntrain = lambda: rate() or not_installed"
    )
    digests = []
    for rate in (1, 2):
        (tmp_path / "own_rates.py").write_text(f"def rate(): return {rate}")
        exec(script, names := {"__name__": "__main__"})
        digests.append(code_digest(names["train"]))
        assert names["train"]() == rate
        assert code_digest(names["train"]) == digests[-1]
        del sys.modules["own_rates"]
    assert digests[0] != digests[1]


def test_noise_that_no_seed_controls_is_no_edit(sqlite):
    generator = np.random.default_rng(0)

    def unseeded(trial):
        model, optimizer, scheduler = begin(trial)
        for _ in range(trial.steps):
            torch.rand(int(generator.integers(9)))
            update(model, optimizer)
            scheduler.step()
        trial.report(error(model))

    tune(unseeded, sqlite)
    assert len(tune(unseeded, sqlite, trials=4).trials) == 4


def test_another_length_is_refused_before_any_training(sqlite):
    tune(edited(), sqlite)
    with pytest.raises(LrsearchError, match=r"training.steps is 80 here and 60 there"):
        tune(lambda trial: pytest.fail("it was called"), sqlite, steps=80)
