import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.boosting import picture, smoothness
from lrsearch.multiscale.ladder import Ladder
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loop import Pack
from lrsearch.training.preflight import preflight
from tests.support.grid_task import on_ladder, task
from tests.training.test_fingerprint import difference
from tests.training.toys import assert_same_weights, curve, finish, settings, spec, toy_task, train_alone

GRIDS = (2, 4, 8)


def climbing(family="cosine", **ladder):
    return on_ladder(spec(family=family), Ladder(**{"grids": GRIDS} | ladder))


def with_scales(**changes):
    return replace(task(), multiscale=replace(task().multiscale, **changes))


@pytest.mark.parametrize(
    ("ladder", "grids"),
    [
        ({"coarse": 0.5}, [2, 2, 4, 4, 8, 8, 8, 8]),
        ({"coarse": 0.0}, [2, 4, 8, 8, 8, 8, 8, 8]),
        ({"coarse": 1.0}, [2, 2, 2, 2, 4, 4, 4, 8]),
        ({"coarse": 1.0, "recognised": 0.1}, [2, 4, 8, 8, 8, 8, 8, 8]),
        ({"coarse": 0.5, "stop": 0.1}, [2, 2, 4, 4, 8]),
        ({"grids": (2, 8), "at": (0.75,)}, [2, 2, 2, 2, 2, 2, 8, 8]),
    ],
)
def test_a_run_moves_on_by_its_rules_and_always_ends_on_the_finest_grid(ladder, grids):
    run, model = train_alone(task(), settings(epochs=8), climbing(**ladder))
    assert [epoch.more["grid"] for epoch in run.history] == grids
    assert (model[0].in_features, run.diverged) == (8, False)


def test_a_ladder_of_one_grid_is_plain_training():
    plain, plain_model = train_alone(replace(task(), multiscale=None), settings(), spec())
    direct, model = train_alone(task(), settings(), climbing(grids=(8,)))
    assert (curve(direct), direct.schedule) == (curve(plain), plain.schedule)
    assert_same_weights(model, plain_model)


@pytest.mark.parametrize("family", ["cosine", "plateau"])
def test_the_recorded_schedule_holds_the_boosts_factors_and_replays_without_doubling_them(family):
    first = climbing(family, factor=0.5)
    run, model = train_alone(task(), settings(epochs=4), first)
    assert run.schedule.multipliers[:3] == (1, 0.5, 0.25)
    _, again = train_alone(task(), settings(epochs=4), replace(first, schedule=run.schedule))
    assert_same_weights(again, model)
    assert curve(train_alone(task(), settings(epochs=4), climbing(family))[0])[1] != curve(run)[1]


@pytest.mark.parametrize("epochs_before", [1, 2, 3])
def test_resumes_exactly_but_not_on_another_ladder(tmp_path, epochs_before):
    training, run_spec = settings(epochs=4), climbing(factor=0.5)
    pack = Pack(task(), training, "cpu")
    run = pack.add(run_spec)
    for _ in range(epochs_before):
        pack.train_epoch()
    pack.checkpoint(run, tmp_path / "run.pt")
    finish(pack)
    model = pack.model(run)
    pack.remove(run)
    resumed = pack.add(run_spec, tmp_path / "run.pt")
    assert len(resumed.history) == epochs_before
    finish(pack)
    assert_same_weights(pack.model(resumed), model)
    pack.remove(resumed)
    assert not pack.add(climbing(factor=0.6), tmp_path / "run.pt").history


def test_without_shuffling_every_epoch_takes_the_examples_in_order():
    seen = []

    def loss(outputs, targets):
        seen.extend([targets] * (len(targets) <= 16))  # The larger samples are no batches.
        return torch.nn.functional.cross_entropy(outputs, targets)

    toy = toy_task(loss=loss)
    train_alone(toy, settings(epochs=2, shuffle=False), spec())
    assert torch.equal(torch.cat(seen)[-200:], toy.train[1].repeat(2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grids": (8, 4)}, "rising whole numbers"),
        ({"boost": None}, r"must give 0.weight the shape \(8, 4\) on grid 4; got \(8, 2\)"),
        ({"boost": lambda *_: 1 / 0}, "(?s)boosting 0.weight to grid 4.*ZeroDivisionError"),
        ({"prepare": lambda signals, grid: signals}, "On grid 2: The task failed"),
        ({"recognised": lambda outputs, targets: outputs}, "Multiscale.recognised"),
        ({"units": lambda model: model[0].weight}, r"\(units, grid, grid\)"),
    ],
)
def test_a_faulty_task_is_refused_before_any_trial(changes, message):
    with pytest.raises(LrsearchError, match=message):
        preflight(with_scales(**changes), settings(), "cpu")


def test_ladders_and_engines_that_the_task_lacks_are_refused():
    for bad_task, grids, message in [(toy_task(), GRIDS, "has none"), (task(), (2, 4), "end on the last")]:
        with pytest.raises(LrsearchError, match=message):
            Settings.read({"multiscale": {"grids": list(grids)}}).technique.check_task(bad_task)
    with pytest.raises(LrsearchError, match="never packed"):
        Pack(task(), settings(engine="packed"), "cpu")


def test_the_fingerprint_covers_the_boost_and_is_unchanged_without_grids():
    own, plain = fingerprint(task()), fingerprint(replace(task(), multiscale=None))
    assert own == plain | {"grids": own["grids"]}
    assert "grids" not in plain
    halved = with_scales(boost=lambda *given: task().multiscale.boost(*given) / 2)
    assert difference(task(), halved) == "grids"
    assert difference(task(), with_scales(prepare=lambda inputs, grid: inputs[:, :grid])) == "grids"


def test_smoothness_runs_from_a_chessboard_through_noise_to_a_ramp():
    ramp = (torch.arange(32.0)[:, None] + torch.arange(32.0))[None]
    noise = torch.randn(32, 32, 32, generator=torch.Generator().manual_seed(0))
    assert [smoothness(units) for units in (ramp % 2, noise, ramp)] == pytest.approx([-1, 0, 0.97], abs=0.02)
    assert picture(torch.tensor([[[3.0, -1], [0, 2]]]), "now")["units"] == [[9, -3, 0, 6]]


def test_the_manuals_task_trains():
    page = (Path(__file__).parents[2] / "docs" / "multiscale.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    images = torch.rand(48, 1, 32, 32, generator=torch.Generator().manual_seed(0))
    data = images, torch.arange(48) % 10
    own = names["make_task"](data, data)
    preflight(own, settings(), "cpu")
    run, _ = train_alone(own, settings(), climbing(grids=(8, 16, 32)))
    assert [epoch.more["grid"] for epoch in run.history] == [8, 16, 32]
