from dataclasses import replace

import pytest
import torch

from lrsearch.multiscale.ladder import Ladder
from lrsearch.training.engines.choice import choose_engine
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from lrsearch_lenet.multiscale.task import multiscale_mlp
from tests.support.grid_task import on_ladder
from tests.training.toys import assert_same_weights, curve, finish, settings, spec, train_alone

ENGINES = ["torch", "fused"]
LADDER = Ladder((8, 16, 32), coarse=0.5, factor=0.5)


def started(task, grid, **training):
    engine = choose_engine(task, settings(**training), torch.device("cpu"), 1).engine
    engine.grid = grid
    engine.start(0, new_model(task.multiscale.on_grid(task, grid), 0), {"momentum": 0.9, "weight_decay": 0.0})
    return engine


def sweep(engine, rate):
    engine.advance(torch.arange(96)[None], torch.full((1, 6), rate, dtype=torch.float64))


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("grids", [(8, 16), (16, 32), (8, 32)])
def test_a_boost_changes_no_output_beyond_rounding(clothes, name, grids):
    task = multiscale_mlp(clothes)
    engine = started(task, grids[0], engine=name)
    sweep(engine, 0.5)
    before = engine.predict(task.validation, engine.weights())
    engine._boost(grids[1])
    assert engine.model(0).hidden.in_features == grids[1] ** 2
    assert before.std(dim=1).min() > 1e-3
    torch.testing.assert_close(engine.predict(task.validation, engine.weights()), before, rtol=0, atol=2e-6)


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_boost_leaves_the_optimizer_as_if_it_had_been_on_the_fine_grid_all_along(clothes, name, optimizer):
    # Images with no fine detail, and a rate of 0, give both grids the same errors to average.
    task = multiscale_mlp(clothes)
    blocky = task.train[0][:, ::4, ::4].repeat_interleave(4, 1).repeat_interleave(4, 2)
    task = replace(task, train=(blocky, task.train[1]))
    late, early = (started(task, 8, engine=name, optimizer=optimizer) for _ in range(2))
    early._boost(32)
    sweep(early, 0.0)
    sweep(late, 0.0)
    late._boost(32)
    for engine in (early, late):
        sweep(engine, 0.01)
    assert_same_weights(late.model(0), early.model(0), 1e-5)


@pytest.mark.parametrize(
    ("outputs", "optimizer", "batch_size", "peak"),
    [("sigmoid", "sgd", 1, 0.02), ("softmax", "sgd", 7, 0.1), ("sigmoid", "adamw", 16, 0.003)],
)
def test_fused_matches_torch_through_both_boosts(clothes, outputs, optimizer, batch_size, peak):
    task = multiscale_mlp(clothes, train=60, outputs=outputs)
    training = {"epochs": 4, "optimizer": optimizer, "batch_size": batch_size}
    (run, model), (fused, fused_model) = (
        train_alone(task, settings(engine=name, **training), on_ladder(spec(peak=peak), LADDER))
        for name in ENGINES
    )
    assert [epoch.more["grid"] for epoch in fused.history] == [8, 16, 32, 32]
    assert [e.loss for e in fused.history] == pytest.approx([e.loss for e in run.history], rel=1e-5)
    assert_same_weights(fused_model, model, 2e-5)


@pytest.mark.parametrize("epochs_before", [1, 2, 3])
def test_a_fused_run_resumes_exactly_on_either_side_of_a_boost(clothes, tmp_path, epochs_before):
    task, training = multiscale_mlp(clothes), settings(epochs=4, optimizer="adamw")
    run_spec = on_ladder(spec(peak=0.01), LADDER)
    pack, other = Pack(task, training, "cpu"), Pack(task, training, "cpu")
    run = pack.add(run_spec)
    for _ in range(epochs_before):
        pack.train_epoch()
    pack.checkpoint(run, tmp_path / "run.pt")
    resumed = other.add(run_spec, tmp_path / "run.pt")
    assert resumed.history == run.history
    finish(pack)
    finish(other)
    assert curve(resumed) == curve(run)
    assert_same_weights(other.model(resumed), pack.model(run))
    assert other.attachments() == pack.attachments()
    assert [picture["grid"] for picture in other.attachments()["pictures"]] == [8, 16, 32, 32]
    assert resumed.history[-1].more["cpu_seconds"] > resumed.history[epochs_before - 1].more["cpu_seconds"]


@pytest.mark.parametrize("outputs", ["softmax", "sigmoid"])
def test_a_diverged_run_does_not_harm_the_next(clothes, outputs):
    task, healthy = multiscale_mlp(clothes, outputs=outputs), on_ladder(spec(), LADDER)
    pack = Pack(task, settings(), "cpu")
    wild = pack.add(on_ladder(spec(peak=1000, weight_decay=100), LADDER))
    finish(pack)
    assert wild.diverged
    pack.remove(wild)
    run = pack.add(healthy)
    finish(pack)
    assert curve(run) == curve(train_alone(task, settings(), healthy)[0])
