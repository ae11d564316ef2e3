import io
import math
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector
from torch.utils.data import TensorDataset

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.engines.choice import engine_name
from lrsearch.training.loading import load_task
from tests.lenet.fused.parity import NAMES, advance, started, task_named, trained
from tests.training.toys import settings

OPTIMIZERS = ["sgd", "adamw"]


def shuffled(count):
    return torch.randperm(50_000, generator=torch.Generator().manual_seed(1))[:count]


def flat(model):
    return parameters_to_vector(model.parameters()).detach().double()


@pytest.mark.parametrize(("optimizer", "rate", "decay"), [("sgd", 0.01, 0.01), ("adamw", 0.001, 0.5)])
@pytest.mark.parametrize("name", NAMES)
def test_a_short_run_matches_torch_optim(name, optimizer, rate, decay):
    task, order, rates = task_named(name), shuffled(4 * 20 + 3), [rate * k for k in (1, 0.5, 0, 2, 1)]
    engine = started(task, trained(name), 20, optimizer, momentum=0.8, weight_decay=decay)
    loss = advance(engine, order[:40], rates[:2]) + advance(engine, order[40:], rates[2:])

    reference, expected = trained(name).double(), 0.0
    if optimizer == "sgd":
        rule = torch.optim.SGD(reference.parameters(), momentum=0.8, weight_decay=decay)
    else:
        rule = torch.optim.AdamW(reference.parameters(), betas=(0.8, 0.999), weight_decay=decay)
    for rows, rule.param_groups[0]["lr"] in zip(order.split(20), rates, strict=True):
        rule.zero_grad()
        mean = cross_entropy(reference(task.train[0][rows].double() / 255), task.train[1][rows])
        mean.backward()
        rule.step()
        expected += mean.item() * len(rows)

    assert loss == pytest.approx(expected, rel=1e-4)
    moved = (flat(reference) - flat(trained(name))).norm()
    assert (flat(engine.model(0)) - flat(reference)).norm() < 1e-3 * moved


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", NAMES)
def test_a_restored_run_continues_exactly(name, optimizer):
    task, order, rates = task_named(name), shuffled(100), [0.01] * 5
    whole = started(task, trained(name), 10, optimizer, 0.9, 0.01)
    advance(whole, order[:50], rates)
    saved = io.BytesIO()
    state = whole.state(0)
    whole.predict((task.test[0][:5], task.test[1][:5]), whole.weights() / 2)
    loss = advance(whole, order[50:], rates)
    torch.save(state, saved)

    resumed = started(task, task.model(), 10, optimizer, 0.9, 0.01)
    resumed.restore(0, torch.load(io.BytesIO(saved.getvalue()), weights_only=True))
    assert advance(resumed, order[50:], rates) == loss
    assert torch.equal(resumed.weights(), whole.weights())


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", NAMES)
def test_a_diverged_run_leaves_no_trace_on_the_next(name, optimizer):
    task, order = task_named(name), shuffled(21)
    used = started(task, trained(name), 7, optimizer, 0.9)
    assert math.isnan(advance(used, order, [math.inf] * 3))
    used.start(0, trained(name), {"momentum": 0.9, "weight_decay": 0.0})
    fresh = started(task, trained(name), 7, optimizer, 0.9)
    assert advance(used, order, [0.01] * 3) == advance(fresh, order, [0.01] * 3)
    assert torch.equal(used.weights(), fresh.weights())


@pytest.mark.parametrize("parameter", range(10))
@pytest.mark.parametrize("name", NAMES)
def test_one_nan_anywhere_reaches_the_loss(name, parameter, device):
    model = trained(name)
    list(model.parameters())[parameter].detach().view(-1)[-1] = math.nan
    assert math.isnan(advance(started(task_named(name, device), model, 1), shuffled(1), [0.0]))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_idle_momentum_decays_to_zero_and_not_through_denormals(optimizer):
    model, smallest_normal = trained("lenet"), torch.finfo(torch.float32).tiny
    torch.nn.init.zeros_(model.dense3.weight)  # No gradient reaches the layers below.
    engine = started(task_named("lenet"), model, 1, optimizer, momentum=0.5)
    state = engine.state(0)
    state["arrays"][1], state["arrays"][2] = 1.0, smallest_normal
    engine.restore(0, state)
    for rows in shuffled(150).split(10):
        advance(engine, rows, [0.0] * 10)
        sizes = engine.state(0)["arrays"].abs()
        assert sizes[sizes > 0].min() >= smallest_normal
    assert not engine.state(0)["arrays"][1, :150].any()


@pytest.mark.parametrize("name", NAMES)
def test_predict_scores_a_mean_of_weights(name):
    task, first, second = task_named(name), trained(name), task_named(name).model()
    engine = started(task, first, 8)
    mean = (engine.weights() + started(task, second, 8).weights()) / 2
    torch.nn.utils.vector_to_parameters(((flat(first) + flat(second)) / 2).float(), second.parameters())
    images, labels = (tensor[:66:2] for tensor in task.test)
    torch.testing.assert_close(engine.predict((images, labels), mean)[0], second(task.prepare(images)))


def test_the_engine_reads_the_training_data_it_is_given():
    task = task_named("lenet")
    subset = replace(task, train=tuple(tensor[100:110] for tensor in task.train))
    engine = started(subset, trained("lenet"), 10)
    expected = advance(started(task, trained("lenet"), 10), torch.arange(100, 110), [0.0])
    assert advance(engine, torch.arange(10), [0.0]) == expected
    with pytest.raises(IndexError, match="10 training images"):
        advance(engine, torch.arange(1, 11), [0.0])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda images, labels: (images / 255, labels), "not torch.float32 images"),
        (lambda images, labels: (images[..., :20], labels), r"\(4, 1, 28, 20\)"),
        (lambda images, labels: (images, labels + 10), "not the label 10"),
        (TensorDataset, "not a TensorDataset"),
    ],
)
def test_data_that_the_kernels_cannot_read_is_refused(spoil, message):
    task = task_named("lenet")
    with pytest.raises(LrsearchError, match=message):
        started(replace(task, train=spoil(*(tensor[:4] for tensor in task.train))), task.model(), 4)


@pytest.mark.parametrize("part", ["validation", "test"])
def test_data_that_the_kernels_cannot_score_is_refused_at_the_start(part, device):
    task = task_named("lenet", device)
    images, labels = getattr(task, part)
    with pytest.raises(LrsearchError, match=r"not torch\.float32 images"):
        started(replace(task, **{part: (images[:4] / 255, labels[:4])}), task.model(), 4)


@pytest.mark.parametrize("name", ["lenet", "multiscale-mlp"])
@pytest.mark.parametrize(
    ("change", "engine"),
    [
        ({"loss": torch.nn.CrossEntropyLoss(label_smoothing=0.1)}, "torch"),
        ({"prepare": lambda images: images / 128}, "torch"),
        ({"model": torch.nn.Flatten}, "torch"),
        ({"test": None}, "fused"),
    ],
)
def test_kernels_are_used_only_for_what_they_compute(name, change, engine):
    task = replace(load_task(name, {}), **change)
    assert engine_name(replace(task), settings(), torch.device("cpu")) == engine


def test_more_than_one_slot_is_refused():
    task = task_named("lenet")
    with pytest.raises(LrsearchError, match="one run at a time"):
        task.fused(EngineSetup(task, "sgd", 8, torch.device("cpu"), slots=2))
