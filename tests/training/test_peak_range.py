import pytest
import torch
from torch import nn

from lrsearch.config.spaces import point_in
from lrsearch.errors import LrsearchError
from lrsearch.training.loading import load_task
from lrsearch.training.peak_range import find_peak_range
from tests.training.toys import mlp, settings, spec, toy_task, train_alone


def least_squares(scale):
    """Gradient descent on this is stable below a rate of about 1 / scale²."""
    inputs = scale * torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    data = inputs, inputs.sum(1, keepdim=True)
    loss = nn.functional.mse_loss
    return toy_task(lambda: nn.Linear(4, 1, bias=False), train=data, validation=data, loss=loss)


@pytest.mark.parametrize("engine", ["torch", "packed"])
@pytest.mark.parametrize("scale", [0.1, 1, 1000])
def test_the_range_follows_the_curvature(scale, engine, device):
    found = find_peak_range(
        least_squares(scale), settings(engine=engine, epochs=8, momentum=0, weight_decay=0), device, seed=0
    )
    assert found.log
    assert found.high / found.low == pytest.approx(100)
    assert found.low < 0.1 / scale**2 < found.high < 10 / scale**2


def test_a_model_that_starts_on_a_plateau_gets_the_high_rates_that_leave_it():
    found = find_peak_range(load_task("lenet-classic", {}), settings(batch_size=32), "cpu", seed=0)
    assert found.low < 0.2 < found.high


def pixels(count, seed):
    shapes, labels = torch.rand(4, 64, generator=torch.Generator().manual_seed(5)), torch.arange(count) % 4
    noise = torch.rand(count, 64, generator=torch.Generator().manual_seed(seed))
    return 255 * (0.3 * shapes[labels] + 0.7 * noise), labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("optimizer", "gain"), [("sgd", 1), ("sgd", 30), ("adamw", 1)])
def test_a_first_rate_that_kills_the_net_does_not_end_the_search(optimizer, gain, seed):
    task = toy_task(
        lambda: nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 4)),
        train=pixels(512, 0),
        validation=pixels(400, 1),
        prepare=lambda inputs: gain * inputs,
    )
    training = settings(epochs=10, batch_size=32, optimizer=optimizer)
    found = find_peak_range(task, training, "cpu", seed)
    run, _ = train_alone(task, training, spec(peak=point_in(found, 0.625)))
    assert run.history[-1].score > 0.6


def test_a_net_that_is_born_dead_is_an_error():
    def dead():
        model = mlp()
        nn.init.constant_(model[1].bias, -100)
        return model

    with pytest.raises(LrsearchError, match=r"Nothing learnt.*dead ReLUs"):
        find_peak_range(toy_task(dead), settings(), "cpu", seed=0)


def test_a_loss_that_never_falls_is_an_error():
    task = toy_task(loss=lambda outputs, _: 0 * outputs.sum())
    with pytest.raises(LrsearchError, match="found no rate"):
        find_peak_range(task, settings(), "cpu", seed=0)
