import pytest
import torch
from torch import nn

from lrsearch.errors import LrsearchError
from lrsearch.training.loading import load_task
from lrsearch.training.peak_range import find_peak_range
from tests.training.toys import settings, toy_task


def least_squares(scale):
    """Gradient descent on this is stable below a rate of about 1 / scale²."""
    inputs = scale * torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    data = inputs, inputs.sum(1, keepdim=True)
    loss = nn.functional.mse_loss
    return toy_task(lambda: nn.Linear(4, 1, bias=False), train=data, validation=data, loss=loss)


@pytest.mark.parametrize("engine", ["torch", "packed"])
@pytest.mark.parametrize("scale", [0.1, 1, 1000])
def test_the_range_follows_the_curvature(scale, engine, device):
    found = find_peak_range(least_squares(scale), settings(engine=engine), device, 0.0, 0.0, seed=0)
    assert found.log
    assert found.high / found.low == pytest.approx(100)
    assert found.low < 0.1 / scale**2 < found.high < 10 / scale**2


def test_a_model_that_starts_on_a_plateau_gets_the_high_rates_that_leave_it():
    found = find_peak_range(load_task("lenet-classic", {}), settings(batch_size=32), "cpu", 0.9, 0.0, seed=0)
    assert found.low < 0.2 < found.high


def test_a_loss_that_never_falls_is_an_error():
    task = toy_task(loss=lambda outputs, _: 0 * outputs.sum())
    with pytest.raises(LrsearchError, match="found no rate"):
        find_peak_range(task, settings(), "cpu", 0.9, 0.0, seed=0)
