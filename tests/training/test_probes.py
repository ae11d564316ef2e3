from dataclasses import replace

import pytest
import torch
from torch import nn

from lrsearch.training.probes import probe
from tests.training.toys import toy_task


def with_values(mean=0.0, weights=(1.0, 1, 1), ignored=-100, power=2):
    """One code, whatever the values: they are read from tensors and a dict."""
    mean, config = torch.tensor(mean), {"power": power}
    return replace(
        toy_task(),
        prepare=lambda inputs: inputs - mean,
        loss=nn.CrossEntropyLoss(torch.tensor(weights), ignore_index=ignored),
        metric=lambda outputs, targets: outputs.pow(config["power"]).mean(),
        direction="minimize",
    )


@pytest.mark.parametrize(
    ("changes", "differing"),
    [
        ({}, []),
        ({"mean": 0.1}, ["prepared inputs"]),
        ({"weights": (1.0, 1, 5)}, ["loss values"]),
        ({"ignored": 0}, ["loss values"]),
        ({"power": 3}, ["metric values"]),
    ],
)
def test_a_value_that_the_code_only_refers_to_shows(changes, differing):
    usual, changed = probe(with_values()), probe(with_values(**changes))
    assert [name for name in usual if changed[name] != pytest.approx(usual[name], rel=1e-3)] == differing


def test_what_is_random_or_refuses_the_probe_is_left_out():
    task = replace(with_values(), prepare=lambda inputs: inputs + torch.randn(()), metric=lambda *_: 1 / 0)
    assert list(probe(task)) == ["loss values"]
