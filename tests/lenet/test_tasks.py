import math
import subprocess
import sys

import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch_lenet import tasks


def test_splits_hold_the_real_images():
    task = tasks.lenet()
    for (images, labels), size in ((task.train, 50_000), (task.validation, 10_000), (task.test, 10_000)):
        assert (images.shape, images.dtype) == ((size, 1, 28, 28), torch.uint8)
        assert (labels.shape, labels.dtype) == ((size,), torch.int64)
    assert task.train[1][:5].tolist() == [9, 0, 0, 3, 0]
    assert torch.cat([task.train[1], task.validation[1]]).bincount().tolist() == [6_000] * 10
    assert task.test[1].bincount().tolist() == [1_000] * 10


def test_prepare_scales_bytes_to_the_unit_range():
    prepared = tasks.lenet().prepare(torch.tensor([0, 51, 255], dtype=torch.uint8))
    torch.testing.assert_close(prepared, torch.tensor([0, 0.2, 1]))


@pytest.mark.parametrize("make", [tasks.lenet, tasks.lenet_classic])
@pytest.mark.parametrize(
    ("options", "bound"),
    [({}, math.sqrt(6 / 520)), ({"init": "XAVIER"}, math.sqrt(6 / 520)), ({"init": "PyTorch"}, 1 / 20)],
)
def test_init_sets_the_range_of_the_weights(make, options, bound):
    assert make(**options).model().dense1.weight.abs().max().item() == pytest.approx(bound, rel=0.01)


@pytest.mark.parametrize(("init", "message"), [("xaveir", "Did you mean 'xavier'"), (3, "xavier, pytorch")])
def test_an_unknown_init_is_refused(init, message):
    with pytest.raises(LrsearchError, match=message):
        tasks.lenet(init=init)


def test_a_task_imports_neither_numba_nor_torchvision():
    tasks.lenet()  # The data must be at hand: a download does need torchvision.
    script = "import sys; from lrsearch_lenet.tasks import lenet; lenet(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"torch", "numba", "torchvision"} & set(modules) == {"torch"}
