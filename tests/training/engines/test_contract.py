"""What every engine promises, checked on LeNet and real images against a hand-written loop."""

import io
import math
from dataclasses import replace

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from lrsearch.training.data import hold
from lrsearch.training.engines.choice import choose_engine
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from tests.training.toys import curve, finish, settings, spec

BATCH = 16
ORDER = torch.randperm(64, generator=torch.Generator().manual_seed(0))[:39]  # the last batch is short
RATES = {"sgd": [0.01, 0.03, 0.02], "adamw": [1e-3, 3e-3, 2e-3]}
ENGINES = [
    ("torch", "cpu"),
    ("packed", "cpu"),
    ("fused", "cpu"),
    pytest.param(("torch", "cuda:0"), marks=pytest.mark.gpu),
    pytest.param(("packed", "cuda:0"), marks=pytest.mark.gpu),
    pytest.param(("fused", "cuda:0"), marks=pytest.mark.gpu),
]


@pytest.fixture(scope="module")
def task():
    lenet = load_task("lenet", {})
    images, labels = lenet.train
    return replace(lenet, train=(images[:64], labels[:64]), validation=(images[64:101], labels[64:101]))


@pytest.fixture(params=["sgd", "adamw"])
def optimizer(request):
    return request.param


class Driver:
    """Drives the last slot of an engine."""

    def __init__(self, task, name, device, optimizer):
        self.task, self.device = task, device
        self.training = settings(engine=name, optimizer=optimizer, batch_size=BATCH)
        self.rates = RATES[optimizer]
        held = replace(task, train=hold(task.train, torch.device(device)))
        chosen = choose_engine(held, self.training, torch.device(device), most_runs=2)
        assert chosen.name == name
        self.engine, self.slots, self.slot = chosen.engine, chosen.slots, chosen.slots - 1
        self.start()

    def start(self, seed=1):
        self.engine.start(self.slot, new_model(self.task, seed), {"momentum": 0.8, "weight_decay": 0.05})

    def advance(self, order=ORDER, rates=None):
        rates = torch.tensor([rates or self.rates] * self.slots, dtype=torch.float64)
        return float(self.engine.advance(order.repeat(self.slots, 1), rates)[self.slot])

    def weights(self):
        return vector(self.engine.model(self.slot))

    def predict(self, weights):
        return self.engine.predict(self.task.validation, weights)[self.slot].cpu()


@pytest.fixture(params=ENGINES, ids="-".join)
def driver(request, task, optimizer):
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield Driver(task, *request.param, optimizer)


def vector(model):
    return parameters_to_vector(model.parameters()).detach()


def assert_same(driver, got, expected):
    tolerance = 0 if driver.device == "cpu" else 1e-4
    torch.testing.assert_close(got, expected, rtol=tolerance, atol=tolerance)


def test_updates_follow_torch_optim(driver, task, optimizer):
    model = new_model(task, 1)
    start = vector(model)
    if optimizer == "sgd":
        plain = torch.optim.SGD(model.parameters(), momentum=0.8, weight_decay=0.05)
    else:
        plain = torch.optim.AdamW(model.parameters(), betas=(0.8, 0.999), weight_decay=0.05)
    total = 0
    for rows, rate in zip(ORDER.split(BATCH), driver.rates, strict=True):
        loss = task.loss(model(task.prepare(task.train[0][rows])), task.train[1][rows])
        plain.param_groups[0]["lr"] = rate
        plain.zero_grad()
        loss.backward()
        plain.step()
        total += loss.item() * len(rows)

    assert driver.advance() == pytest.approx(total, rel=1e-4)
    assert (driver.weights() - vector(model)).norm() < 1e-3 * (vector(model) - start).norm()


def test_spans_can_be_cut_anywhere(driver):
    driver.advance()
    whole = driver.weights()
    driver.start()
    driver.advance(ORDER[:BATCH], driver.rates[:1])
    driver.advance(ORDER[BATCH:], driver.rates[1:])
    assert_same(driver, driver.weights(), whole)


def test_a_mean_of_weights_predicts_as_the_mean_model_and_disturbs_nothing(driver, task):
    first, first_vector = driver.engine.weights().clone(), driver.weights()
    driver.advance()
    trained = driver.weights()
    mean = new_model(task, 0)
    torch.nn.utils.vector_to_parameters((first_vector + trained) / 2, mean.parameters())

    outputs = driver.predict((first + driver.engine.weights()) / 2)

    torch.testing.assert_close(outputs, mean(task.prepare(task.validation[0])), atol=1e-4, rtol=1e-4)
    assert torch.equal(driver.weights(), trained)


def test_state_is_a_safe_copy_from_which_training_continues(driver):
    driver.advance()
    state = driver.engine.state(driver.slot)
    driver.advance()
    unbroken = driver.weights()
    file = io.BytesIO()
    torch.save(state, file)
    file.seek(0)

    driver.start(seed=2)
    driver.engine.restore(driver.slot, torch.load(file, weights_only=True))
    driver.advance()
    assert_same(driver, driver.weights(), unbroken)


def test_divergence_shows_and_leaves_no_trace_in_the_next_run(driver):
    driver.advance()
    clean = driver.weights()
    driver.advance(rates=[1e30] * 3)
    assert not math.isfinite(driver.advance()) or not driver.engine.weights()[driver.slot].isfinite().all()

    driver.start()
    driver.advance()
    assert_same(driver, driver.weights(), clean)


def test_the_loop_resumes_a_run_where_it_stopped(driver, task, tmp_path):
    pack = Pack(task, driver.training, driver.device)
    unbroken = pack.add(spec(peak=driver.rates[0]))
    pack.train_epoch()
    pack.checkpoint(unbroken, tmp_path / "run.pt")
    finish(pack)
    pack.remove(unbroken)

    resumed = pack.add(unbroken.spec, resume=tmp_path / "run.pt")
    assert resumed.history == unbroken.history[:1]
    finish(pack)
    assert_same(driver, curve(resumed), curve(unbroken))
