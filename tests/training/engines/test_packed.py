import random
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from lrsearch.errors import LrsearchError
from lrsearch.training.engines import choice
from lrsearch.training.engines.base import EngineSetup
from lrsearch.training.engines.graphs import Recorder, host_waits_forbidden
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from tests.training.toys import (
    Awkward,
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

TASKS = {
    "mlp": lambda: toy_task(mlp, torch.float64),
    "batch norm": lambda: toy_task(norm_cnn, torch.float64),
    "awkward": lambda: replace(awkward_task(), model=lambda: Awkward().double()),
}


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
@pytest.mark.parametrize("name", TASKS)
def test_each_run_in_a_pack_of_8_matches_the_same_run_alone(name, optimizer, device):
    task = TASKS[name]()
    training = settings(epochs=4, batch_size=24, optimizer=optimizer, engine="packed")
    pack = Pack(task, training, device, most_runs=8)
    assert (pack.size, pack.updates) == (8, 20)
    families = ["cosine", "linear", "constant"]
    specs = [spec(n, 0.01 * (n + 1), 0.1 * n, 0.01 * (7 - n), families[n % 3]) for n in range(8)]
    runs = [pack.add(run_spec) for run_spec in specs[:3]]
    diverging = pack.add(spec(peak=100, weight_decay=1e100))
    runs += [pack.add(run_spec) for run_spec in specs[3:7]]

    pack.train_epoch()
    pack.train_epoch()
    assert diverging.diverged
    assert any(parameter.isnan().any() for parameter in pack.model(diverging).parameters())
    pack.remove(diverging)
    runs.append(pack.add(specs[7]))
    finish(pack)

    for run in runs:
        alone, model = train_alone(task, training.model_copy(update={"engine": "torch"}), run.spec, device)
        assert len(run.history) == 4
        torch.testing.assert_close(curve(run), curve(alone), rtol=0, atol=1e-5)
        assert_same_weights(pack.model(run), model, 1e-5)


def test_a_loss_that_refuses_nan_does_not_stop_the_neighbours(device):
    inputs, labels = blobs(100, 0)
    data = inputs, nn.functional.one_hot(labels).float()
    task = toy_task(
        lambda: nn.Sequential(mlp(), nn.Sigmoid()),
        train=data,
        validation=data,
        loss=nn.BCELoss(),
        metric=nn.BCELoss(),
        direction="minimize",
    )
    for engine in ("packed", "torch"):
        pack = Pack(task, settings(engine=engine), device, most_runs=2)
        runs = [pack.add(s) for s in [spec(peak=100, weight_decay=1e30), spec()][: pack.size]]
        finish(pack)
        assert [run.diverged for run in runs] == [True, False][: pack.size]


def test_dropout_differs_between_slots_and_steps_and_is_off_in_scoring(device):
    task = toy_task(dropout_mlp)
    pack = Pack(task, settings(engine="packed"), device, most_runs=2)
    first, second = pack.add(spec(peak=1e-12, momentum=0)), pack.add(spec(peak=1e-12, momentum=0))
    finish(pack)
    epochs = first.history + second.history
    assert len({epoch.loss for epoch in epochs}) == 6
    assert len({epoch.score for epoch in epochs}) == 1


class Wrapped(nn.Module):
    def __init__(self, change):
        super().__init__()
        self.net, self.change = mlp(), change
        self.register_buffer("total", torch.zeros(()))
        self.unregistered = torch.randn(3)

    def forward(self, inputs):
        return self.change(self, self.net(inputs))


def reassign(model, outputs):
    model.total = model.total + model.training
    return outputs


UNPACKABLE = {
    "data-dependent control flow": lambda: toy_task(
        lambda: Wrapped(lambda _, x: x if x.sum() > 0 else x + 1)
    ),
    "NumPy or `random`": lambda: toy_task(lambda: Wrapped(lambda _, x: x + random.random())),
    "buffers differ": lambda: toy_task(lambda: Wrapped(reassign)),
    "differ from those of the torch": lambda: toy_task(
        lambda: Wrapped(lambda m, x: x * m.unregistered.to(x))
    ),
    "training data is random": lambda: toy_task(train=Noisy(blobs(100, 0), lambda: torch.rand(()))),
}


@pytest.mark.parametrize("reason", UNPACKABLE)
def test_a_model_that_cannot_be_packed_falls_back_with_the_reason(reason, monkeypatch):
    task = UNPACKABLE[reason]()
    with pytest.raises(LrsearchError, match=reason):
        Pack(task, settings(engine="packed"), "cpu", most_runs=4)

    monkeypatch.setattr(choice, "engine_name", lambda *_: "packed")  # as on a GPU
    pack = Pack(task, settings(), "cpu", most_runs=4)
    run = pack.add(spec())
    finish(pack)
    assert (pack.engine_name, pack.size, len(run.history)) == ("torch", 1, 3)
    assert reason in pack.notes[0]


def test_the_check_catches_nan_that_crosses_slots(monkeypatch):
    step = PackedEngine._step

    def leaky(engine, rows):
        step(engine, rows)
        engine._flat += 0 * engine._flat.sum(dim=0)

    monkeypatch.setattr(PackedEngine, "_step", leaky)
    with pytest.raises(LrsearchError, match="weights differ"):
        Pack(toy_task(), settings(engine="packed"), "cpu", most_runs=2)


class Tape(TorchDispatchMode):
    """A CPU's stand-in for a CUDA graph: it records a step's operations, and replays them with no Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        outputs = operation(*args, **(kwargs or {}))
        self.calls.append((operation, args, kwargs or {}, outputs))
        return outputs

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, outputs in self.calls:
            results = operation(*tree_map_only(torch.Tensor, torch.Tensor.detach, args), **kwargs)
            for old, new in zip(tree_leaves(outputs), tree_leaves(results), strict=True):
                if old is not None and old.data_ptr() != new.data_ptr():
                    old.detach().copy_(new)


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_recorded_step_reads_nothing_back_and_serves_later_runs(optimizer):
    task = toy_task(norm_cnn)
    eager, taped = (PackedEngine(EngineSetup(task, optimizer, 20, torch.device("cpu"), 2)) for _ in range(2))
    rows, step = taped._step_for(20)
    with Tape() as tape:
        step()
    taped._steps[20] = rows, tape.replay
    names = {operation.overloadpacket.__name__ for operation, *_ in tape.calls}
    assert "convolution_backward" in names
    assert not names & {"_local_scalar_dense", "nonzero", "lift_fresh", "equal"}

    order, rates = torch.randperm(80).view(2, 40), torch.tensor([[0.1, 0.2], [0.03, 0.01]]).double()
    for engine in (eager, taped):
        for slot in range(2):
            engine.start(
                slot, new_model(task, slot + 5), {"momentum": 0.5 + slot / 4, "weight_decay": slot / 10}
            )
    assert torch.equal(taped.advance(order, rates), eager.advance(order, rates))
    assert torch.equal(taped.weights(), eager.weights())


@pytest.mark.gpu
def test_cuda_captures_twice_in_all_and_never_waits_inside_an_epoch(monkeypatch):
    captures = []
    capture, update = Recorder.capture, Pack._update

    def counted(*args, **kwargs):
        captures.append(1)
        return capture(*args, **kwargs)

    def watched(*args):
        with host_waits_forbidden():
            return update(*args)

    monkeypatch.setattr(Recorder, "capture", counted)
    monkeypatch.setattr(Pack, "_update", watched)
    pack = Pack(toy_task(norm_cnn), settings(), "cuda:0", most_runs=4)
    assert (pack.engine_name, pack.notes) == ("packed", [])
    first = pack.add(spec(0))
    pack.train_epoch()
    pack.remove(first)
    second = pack.add(spec(1))
    finish(pack)
    assert (len(second.history), len(captures)) == (3, 2)


@pytest.mark.gpu
def test_a_step_that_cannot_be_captured_falls_back_and_the_gpu_still_works():
    task = toy_task(dropout_mlp, prepare=lambda x: x * torch.tensor([2.0]).to(x.device))
    pack = Pack(task, settings(), "cuda:0", most_runs=4)
    run = pack.add(spec())
    finish(pack)
    assert (pack.engine_name, len(run.history)) == ("torch", 3)
    assert "cannot be packed" in pack.notes[0]
