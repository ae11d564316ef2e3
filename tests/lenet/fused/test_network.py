import os
import subprocess
import sys

import pytest
import torch

from lrsearch_lenet.kernels.target import target
from tests.lenet.fused.parity import (
    BATCH_SIZES,
    NAMES,
    TOLERANCE,
    batch_errors,
    errors,
    task_named,
    trained,
    well_posed_rows,
)


def too_large(found):
    return {name: error for name, error in found.items() if not error < TOLERANCE}


@pytest.mark.parametrize("name", NAMES)
def test_the_weights_under_test_are_trained(name):
    task = task_named(name)
    images, labels = (tensor[:1_000] for tensor in task.validation)
    assert task.metric(trained(name)(task.prepare(images)), labels) > 0.6


def test_the_images_under_test_make_pooling_ties():
    task = task_named("lenet")
    fired = trained("lenet")[:2](task.prepare(task.train[0][well_posed_rows("lenet")[:7]]))
    left, right = fired[..., 0::2], fired[..., 1::2]
    assert ((left == right) & (left > 0)).any()


@pytest.mark.parametrize("batch_size", BATCH_SIZES)
@pytest.mark.parametrize("name", NAMES)
def test_loss_and_gradients_match_autograd(name, batch_size, device):
    assert not too_large(batch_errors(name, batch_size, device))


@pytest.mark.parametrize("layer", ["conv1", "conv2"])
def test_the_first_of_a_tied_pool_wins(layer, device):
    # With no weights every pool is a tie between different patches, so the choice shows in the gradient.
    model = trained("lenet")
    for parameter in model.conv2.parameters():  # so that equal sums stay equal, in any order of addition
        parameter.detach().mul_(256).round_().div_(256)
    torch.nn.init.zeros_(getattr(model, layer).weight)
    torch.nn.init.constant_(getattr(model, layer).bias, 0.5)
    found = errors(task_named("lenet", device), model, well_posed_rows("lenet")[:7])
    assert found[f"{layer}.weight"] < TOLERANCE


@pytest.mark.parametrize(
    "environment",
    [
        pytest.param(
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"},
            marks=pytest.mark.skipif("+avx2" not in target()[2], reason="this CPU cannot run AVX2"),
            id="avx2",
        ),
        pytest.param({"LRSEARCH_TILES": "avx512"}, id="16 lanes"),
        pytest.param({"LRSEARCH_TILES": "neon", "NUMBA_CPU_NAME": "generic"}, id="4 lanes, no extensions"),
    ],
)
def test_other_targets_match_autograd(environment, pytestconfig):
    command = [sys.executable, "-m", "tests.lenet.fused.parity"]
    worst = subprocess.check_output(command, env=os.environ | environment, cwd=pytestconfig.rootpath)
    assert float(worst) < TOLERANCE
