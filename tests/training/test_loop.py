import math
import random
import resource
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.swa_utils import update_bn
from torch.utils.data import TensorDataset

from lrsearch.errors import LrsearchError
from lrsearch.schedules import Schedule
from lrsearch.training.batch_norm import calibration_rows
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from lrsearch.training.task import accuracy
from tests.training.toys import (
    Noisy,
    assert_same_weights,
    awkward_task,
    blobs,
    curve,
    dropout_mlp,
    finish,
    mlp,
    norm_cnn,
    settings,
    spec,
    toy_task,
    train_alone,
)

BY_LOSS = {"metric": cross_entropy, "direction": "minimize"}
PLATEAU = replace(spec(), schedule=Schedule("plateau", peak=0.05, patience=0, threshold=0.5))


def random_task():
    noisy = Noisy(blobs(100, 0), lambda: torch.rand(()) + np.random.rand() + random.random())
    return toy_task(dropout_mlp, train=noisy, **BY_LOSS)


@pytest.mark.parametrize("make", [mlp, norm_cnn])
def test_an_epoch_equals_a_hand_written_one(make):
    task, run_spec = toy_task(make, torch.float64, **BY_LOSS), spec(peak=0.2)
    pack = Pack(task, settings(epochs=2, batch_size=13), "cpu")  # 8 batches, so a snapshot after each
    run = pack.add(run_spec)
    inputs, labels = task.train
    model = new_model(task, run_spec.seed)
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=1e-3)
    orders = []
    for rates in run_spec.schedule.rates(pack.updates).reshape(2, 8):
        orders.append(run.epoch_order(100))
        total, snapshots = 0, []
        for rows, rate in zip(orders[-1].split(13), rates, strict=True):
            loss = cross_entropy(model.train()(inputs[rows]), labels[rows])
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(rows)
            snapshots.append(parameters_to_vector(model.parameters()).detach())
        averaged = deepcopy(model)
        vector_to_parameters(torch.stack(snapshots).mean(0), averaged.parameters())
        update_bn(inputs[calibration_rows(task, 13)].split(13), averaged)
        scores = [
            cross_entropy(m.eval()(task.validation[0]), task.validation[1]).item() for m in (model, averaged)
        ]

        pack.train_epoch()
        assert curve(run)[-1] == pytest.approx((total / 100, *scores))
    assert run.finished
    assert not torch.equal(*orders)
    assert pack.test(run) == pytest.approx(cross_entropy(model(task.test[0]), task.test[1]).item())
    assert_same_weights(pack.model(run), model, 1e-12)


def test_a_run_depends_only_on_its_spec_and_leaves_the_generators_alone():
    task = random_task()
    alone, _ = train_alone(task, settings(), spec(1))
    torch.manual_seed(123)
    state, python_state = torch.get_rng_state(), random.getstate()
    pack = Pack(task, settings(), "cpu")
    curves = []
    for seed in (2, 1):
        run = pack.add(spec(seed))
        finish(pack)
        pack.test(run)
        pack.remove(run)
        curves.append(curve(run))
    assert curves[0] != curves[1] == curve(alone)
    assert torch.equal(torch.get_rng_state(), state)
    assert random.getstate() == python_state


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
@pytest.mark.parametrize("make", [random_task, lambda: toy_task(norm_cnn), awkward_task])
def test_a_resumed_run_equals_an_unbroken_one(make, optimizer, tmp_path):
    task, training = make(), settings(epochs=6, optimizer=optimizer)
    unbroken, model = train_alone(task, training, PLATEAU)
    for _ in range(6):
        pack = Pack(task, training, "cpu")
        run = pack.add(PLATEAU, resume=tmp_path / "run.pt")
        pack.train_epoch()
        pack.checkpoint(run, tmp_path / "run.pt")
    assert curve(run) == curve(unbroken)
    assert run.schedule == unbroken.schedule
    assert_same_weights(pack.model(run), model)
    assert [path.name for path in tmp_path.iterdir()] == ["run.pt"]


@pytest.mark.parametrize("fault", ["truncated", "pickle", "seed", "engine", "epochs", "model"])
def test_a_checkpoint_that_will_not_do_means_starting_again(fault, tmp_path):
    path = tmp_path / "run.pt"
    writer = Pack(
        toy_task(dropout_mlp if fault == "model" else mlp),
        settings(engine="packed" if fault == "engine" else "torch", epochs=5 if fault == "epochs" else 3),
        "cpu",
    )
    run = writer.add(spec(seed=int(fault == "seed")))
    writer.train_epoch()
    writer.checkpoint(run, path)
    if fault == "truncated":
        path.write_bytes(path.read_bytes()[:-100])
    if fault == "pickle":
        torch.save(torch.load(path) | {"more": random.Random()}, path)

    pack = Pack(toy_task(), settings(), "cpu")
    run = pack.add(spec(), resume=path)
    assert run.history == []
    finish(pack)
    assert curve(run) == curve(train_alone(toy_task(), settings(), spec())[0])


@pytest.mark.parametrize("changes", [{}, BY_LOSS])
def test_what_a_controller_did_replays_exactly(changes):
    task, training = toy_task(**changes), settings(epochs=6)
    run, model = train_alone(task, training, PLATEAU)
    controller, sign = PLATEAU.schedule.controller(), -1 if changes else 1
    expected = (1, *(controller.observe(sign * epoch.score) for epoch in run.history[:-1]))
    assert run.schedule.multipliers == expected
    assert expected[-1] < 1
    assert_same_weights(train_alone(task, training, replace(PLATEAU, schedule=run.schedule))[1], model)


def test_a_diverging_run_stops_within_the_epoch(monkeypatch):
    spans = []
    advance = TorchEngine.advance
    monkeypatch.setattr(TorchEngine, "advance", lambda *args: spans.append(1) or advance(*args))
    pack = Pack(toy_task(), settings(batch_size=4), "cpu")
    run = pack.add(spec(peak=100, weight_decay=1e30))
    pack.train_epoch()
    assert (run.diverged, run.finished, run.history, pack.test(run)) == (True, True, [], None)
    assert len(spans) == 1


def test_a_finite_explosion_is_divergence():
    task = toy_task(lambda: nn.Sequential(nn.Flatten(), nn.Linear(36, 3)), torch.float64)
    run, model = train_alone(task, settings(), spec(peak=10, weight_decay=1, family="constant"))
    assert run.diverged
    assert parameters_to_vector(model.parameters()).isfinite().all()


def test_a_large_loss_is_not_divergence():
    task = toy_task(loss=lambda outputs, labels: 1e6 + cross_entropy(outputs, labels))
    assert not train_alone(task, settings(), spec())[0].diverged


def test_a_metric_that_is_not_finite_is_divergence():
    scores = iter([0.5, 0.5, math.inf, 0.5])
    run, _ = train_alone(toy_task(metric=lambda *_: next(scores), direction="maximize"), settings(), spec())
    assert (run.diverged, len(run.history)) == (True, 1)


def test_frozen_and_unused_parameters_stay_and_tied_ones_stay_tied():
    task = awkward_task()
    run, model = train_alone(task, settings(), spec(weight_decay=0.1))
    start = new_model(task, 0)
    assert run.history[-1].loss < run.history[0].loss
    assert_same_weights(model.frozen, start.frozen)
    assert_same_weights(model.unused, start.unused)
    assert model.head.weight is model.embedding.weight


@pytest.mark.parametrize("wrap", [tuple, lambda data: TensorDataset(*data)])
def test_all_data_trains_on_validation_too_and_scores_on_test(wrap):
    task = toy_task(validation=wrap(blobs(60, 1)))
    pack = Pack(task, settings(data="all"), "cpu")
    run = pack.add(spec())
    finish(pack)
    assert pack.updates == 3 * 10
    assert run.history[-1].score == pack.test(run) == accuracy(pack.model(run)(task.test[0]), task.test[1])


def test_test_data_may_not_steer_the_rate():
    with pytest.raises(LrsearchError, match="from the test data"):
        Pack(toy_task(), settings(data="all"), "cpu").add(PLATEAU)


def test_a_batch_larger_than_the_data_and_no_test_data(device):
    pack = Pack(toy_task(test=None), settings(batch_size=1000), device)
    run = pack.add(spec())
    finish(pack)
    assert (pack.updates, len(run.history), pack.test(run)) == (3, 3, None)
    assert run.history[0].score == run.history[0].averaged_score
    with pytest.raises(ValueError, match="full"):
        pack.add(spec())


def test_a_checkpoint_that_does_not_fit_on_the_disk_is_an_os_error_and_keeps_the_last(tmp_path):
    pack, path = Pack(toy_task(), settings(), "cpu"), tmp_path / "run.pt"
    run = pack.add(spec())
    pack.checkpoint(run, path)
    saved, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    pack.train_epoch()
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            pack.checkpoint(run, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_a_run_without_the_signal_trains_alike_and_leaves_its_neighbour_its_own():
    task = toy_task(metric=cross_entropy, direction="minimize")
    pack = Pack(task, settings(engine="packed"), "cpu", most_runs=2)
    judged, spared = (pack.add(spec(), signal=signal) for signal in (True, False))
    finish(pack)
    for first, second in zip(judged.history, spared.history, strict=True):
        assert second.averaged_score == second.score == pytest.approx(first.score)
        assert first.averaged_score != first.score
