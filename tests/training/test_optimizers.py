"""A task's own optimizer, and where each parameter goes."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn, optim
from torch.nn.functional import cross_entropy

from lrsearch.config import optimizers
from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.ladder import Ladder
from lrsearch.schedules import Schedule
from lrsearch.strategy.space import SearchSpace
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from lrsearch.training.peak_range import find_peak_range
from lrsearch.training.preflight import preflight
from lrsearch.training.routing import check_params, configured
from lrsearch.workers.tasks import try_params
from tests.support import grid_task
from tests.support.studies import Player
from tests.training.test_fingerprint import difference
from tests.training.toys import assert_same_weights, curve, finish, settings, toy_task, train_alone

SCHEDULE = Schedule("cosine", peak=0.02, warmup=0.1)


def grouped(model, decay=0.1, backbone=0.1):
    first, last = model[1], model[3]
    groups = [
        {"params": [first.weight], "lr": backbone, "weight_decay": decay},
        {"params": [last.weight], "weight_decay": decay},
        {"params": [first.bias, last.bias]},
    ]
    return optim.AdamW(groups, lr=1.0, betas=(0.8, 0.95), weight_decay=0)


@pytest.mark.parametrize(
    "make",
    [
        grouped,
        lambda model: optim.RMSprop(model.parameters(), centered=True),
        lambda model: optim.Adafactor(model.parameters()),
        lambda model: optim.Muon([model[1].weight, model[3].weight]),
        lambda model: optim.LBFGS(model.parameters(), max_iter=2),
        lambda model: optim.SGD(model.parameters(), lr=torch.tensor(0.5, dtype=torch.float64)),
    ],
)
def test_any_optimizer_trains_as_in_a_plain_loop_with_the_exported_scheduler(make):
    task, training = toy_task(optimizer=make), settings(shuffle=False)
    preflight(task, training, "cpu")
    _, trained = train_alone(task, training, RunSpec(SCHEDULE, 5, {}))

    model = new_model(task, 5)
    optimizer = make(model)
    scheduler = SCHEDULE.to_torch(optimizer, 3 * 7)
    for inputs, labels in 3 * list(zip(*(part.split(16) for part in task.train), strict=True)):

        def closure(inputs=inputs, labels=labels):
            model.zero_grad()
            loss = cross_entropy(model(inputs), labels)
            loss.backward()
            return loss

        optimizer.step(closure)
        scheduler.step()
    assert_same_weights(trained, model, 1e-6)


def test_it_resumes_from_a_checkpoint_with_its_groups_ratios(tmp_path):
    spec, pack = RunSpec(SCHEDULE, 0, {"decay": 0.3}), Pack(toy_task(optimizer=grouped), settings(), "cpu")
    run = pack.add(spec)
    pack.train_epoch()
    pack.checkpoint(run, tmp_path / "run.pt")
    finish(pack)
    pack.remove(run)
    resumed = pack.add(spec, tmp_path / "run.pt")
    assert len(resumed.history) == 1
    finish(pack)
    assert curve(resumed) == curve(run)


def test_a_sparse_optimizer_gets_sparse_gradients():
    tokens = torch.randint(12, (64, 1), generator=torch.Generator().manual_seed(0))
    pair = tokens, tokens[:, 0] % 4
    task = toy_task(lambda: nn.EmbeddingBag(12, 4, sparse=True), train=pair, validation=pair, test=None)
    task = replace(task, optimizer=lambda model: optim.SparseAdam(model.parameters()))
    assert train_alone(task, settings(), RunSpec(SCHEDULE.replace(peak=1), 0, {}))[0].history[-1].score == 1


@pytest.mark.parametrize("kind", [optim.Adam, optim.Adagrad])
def test_it_climbs_a_ladder(kind):
    task = replace(grid_task.task(), optimizer=lambda model: kind(model.parameters()))
    run, _ = train_alone(
        task, settings(epochs=6), RunSpec(SCHEDULE.replace(peak=0.1), 0, Ladder((2, 4, 8)).params())
    )
    assert run.history[-1].score > 0.75


def test_the_range_test_finds_its_rates_wherever_it_starts():
    tasks = (
        toy_task(optimizer=lambda model, lr=lr: optim.Adagrad(model.parameters(), lr)) for lr in (1e-4, 1)
    )
    first, second = (find_peak_range(task, settings(epochs=12), "cpu", 0) for task in tasks)
    assert first == second


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (optim.Adam, "lambda model"),
        (lambda model: [optim.Adam(model.parameters())], "got a list"),
        (lambda model: optim.Adam(nn.Linear(1, 1).parameters()), "the model that it is given"),
        (lambda model: optim.SGD(model.parameters(), lr=0), "above 0"),
        (lambda model: optim.Muon(model.parameters()), "2D"),
        (lambda model: optim.Rprop(model.parameters()), "ignores a change of its lr"),
    ],
)
def test_a_bad_one_is_refused_before_any_trial(make, message):
    with pytest.raises(LrsearchError, match=message):
        preflight(toy_task(optimizer=make), settings(), "cpu")


def test_a_searched_lr_is_refused_and_a_searched_ratio_is_not():
    def study(name):
        return Settings.read({"params": {name: [0.1, 2.0]}}).for_optimizer(grouped)

    assert try_params(toy_task(optimizer=grouped), study("backbone"), "cpu") == []
    with pytest.raises(LrsearchError, match=r"params\.lr would be ignored.*schedules\.peak"):
        try_params(
            toy_task(optimizer=lambda model, lr: optim.Adam(model.parameters(), lr)), study("lr"), "cpu"
        )


def test_an_engine_that_lacks_it_says_so():
    with pytest.raises(LrsearchError, match="that engine lacks the task's own optimizer"):
        Pack(toy_task(optimizer=grouped), settings(engine="packed"), "cpu")
    pack = Pack(replace(load_task("lenet", {}), optimizer=grouped), settings(), "cpu")
    assert (pack.engine_name, "the faster ones lack" in pack.notes[0]) == ("torch", True)


@pytest.mark.parametrize(
    ("edited", "part"),
    [
        (lambda model: grouped(model), None),
        (lambda model: grouped(model, decay=0.05), "optimizer"),
        (lambda model: grouped(model, backbone=0.2), "optimizer"),
        (lambda model: optim.AdamW(model.parameters()), "optimizer"),
    ],
)
def test_an_edit_to_it_is_noticed(edited, part):
    assert difference(toy_task(optimizer=grouped), toy_task(optimizer=edited)) == part


def test_a_parameter_reaches_each_function_that_names_it():
    seen = []

    class Loss(nn.Module):
        def forward(self, outputs, targets, shared):
            seen.append(("loss", shared))
            return cross_entropy(outputs, targets)

    def model(shared, widths):
        seen.append(("model", shared, tuple(widths)))
        widths.append(0)
        return nn.Sequential(nn.Flatten(), nn.Linear(36, 3))

    def optimizer(model, *, shared, weight_decay):
        seen.append(("optimizer", shared, weight_decay))
        return optim.Adam(model.parameters())

    task = replace(toy_task(), model=model, loss=Loss(), optimizer=optimizer)
    params = {"shared": 7, "widths": [1], "weight_decay": 0.5}
    pack = Pack(task, settings(weight_decay=0.1), "cpu", params=params)
    pack.add(RunSpec(SCHEDULE, 0, params))
    finish(pack)
    assert set(seen) == {("model", 7, (1,)), ("loss", 7), ("optimizer", 7, 0.5)}
    with pytest.raises(LrsearchError, match=r"params\.width would be ignored.*Did you mean 'widths'"):
        check_params(task, settings(), ["shared", "width"])
    with pytest.raises(LrsearchError, match="model needs widths"):
        check_params(task, settings(), ["shared"])


def test_a_models_reduction_is_not_the_default_losss():
    task = replace(toy_task(), model=lambda reduction: nn.Linear(16 // reduction, 2))
    bound, _ = configured(task, settings(), {"reduction": 4})
    assert (bound.model().in_features, bound.loss) == (4, cross_entropy)


def test_kernels_are_dropped_for_a_parameter_that_they_would_ignore():
    lenet = load_task("lenet", {})
    assert configured(lenet, settings(), {"batch_size": 64, "momentum": 0.5})[0].fused
    assert not configured(lenet, settings(), {"label_smoothing": 0.1})[0].fused


def test_the_edits_in_the_architecture_page_add_an_optimizer_and_a_setting(sqlite, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    [code] = re.findall(r"```python\n(SETTINGS.*?)```", page, re.DOTALL)
    added = {"SETTINGS": {}, "OPTIMIZERS": {}}
    exec(code, dict(vars(optimizers)), added)
    for table in ("SETTINGS", "OPTIMIZERS"):
        for name, entry in added[table].items():
            monkeypatch.setitem(getattr(optimizers, table), name, entry)

    searched = {"training.optimizer": "rmsprop", "training.alpha": {"low": 0.5, "high": 0.9}, "trials": 3}
    study = Player(sqlite, searched).play(lambda spec: spec.params["alpha"])
    assert "alpha" in SearchSpace.of(study.definition).distributions("cosine")
    slow, quick = (RunSpec(SCHEDULE, 0, {"alpha": alpha}) for alpha in (0.99, 0.5))
    training = study.settings.training
    assert curve(train_alone(toy_task(), training, slow)[0]) != curve(
        train_alone(toy_task(), training, quick)[0]
    )
    with pytest.raises(LrsearchError, match="that engine lacks the optimizer rmsprop"):
        Pack(toy_task(), training.model_copy(update={"engine": "packed"}), "cpu")
    with pytest.raises(LrsearchError, match="alpha would be ignored: sgd"):
        Settings.read({"training": {"alpha": 0.9}}).for_optimizer(None)
