"""The scheduler among parameter groups, checkpoints and other schedulers: ours, and an exported copy."""

import copy
import gc
import io

import pytest
import torch
from torch.optim import lr_scheduler as stock

from lrsearch.schedules import Schedule
from lrsearch.schedules.export import Tuning, export

SCHEDULE = Schedule("cosine", peak=0.1, warmup=0.2)
STEPS = 10
RATES = SCHEDULE.rates(STEPS).tolist()
ORDERS = ["make optimizer scheduler", "make scheduler optimizer", "optimizer make scheduler"]


@pytest.fixture(scope="module", params=["to_torch", "exported"])
def ours(request):
    if request.param == "to_torch":
        return lambda optimizer, steps=STEPS: SCHEDULE.to_torch(optimizer, steps)
    file = {}
    exec(export(SCHEDULE, Tuning(optimizer="sgd", epochs=1, total_steps=STEPS), "torch"), file)
    return file["make_scheduler"]


class Recorder(torch.optim.SGD):
    """Notes each group's rate where it counts: inside the update."""

    def step(self):
        self.used = [float(group["lr"]) for group in self.param_groups]


def group(lr=None):
    return {"params": [torch.zeros(1)]} | ({} if lr is None else {"lr": lr})


def sgd(*rates, **defaults):
    return Recorder([group(rate) for rate in rates], **defaults)


def run(scheduler, updates):
    used = []
    for _ in range(updates):
        scheduler.optimizer.step()
        used.append(scheduler.optimizer.used)
        scheduler.step()
    return used


def in_ratios(rates, *ratios):
    return [pytest.approx([rate * ratio for ratio in ratios], rel=1e-12) for rate in rates]


def save(scheduler):
    file = io.BytesIO()
    torch.save({"optimizer": scheduler.optimizer.state_dict(), "scheduler": scheduler.state_dict()}, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def resume(saved, optimizer, make, order):
    parts = {"optimizer": optimizer}
    for action in order.split():
        if action == "make":
            parts["scheduler"] = make(optimizer)
        else:
            parts[action].load_state_dict(copy.deepcopy(saved[action]))
    return parts["scheduler"]


def rising(optimizer):
    return stock.LinearLR(optimizer, 0.1, total_iters=4)


def decay(optimizer):
    return stock.ExponentialLR(optimizer, 0.9)


COMBINATIONS = {
    "alone": lambda o, ours: ours(o),
    "second": lambda o, ours: stock.SequentialLR(o, [rising(o), ours(o)], [4]),
    "first": lambda o, ours: stock.SequentialLR(o, [ours(o), decay(o)], [STEPS]),
    "first, cut short": lambda o, ours: stock.SequentialLR(o, [ours(o), decay(o)], [5]),
    "between": lambda o, ours: stock.SequentialLR(o, [rising(o), ours(o, 6), decay(o)], [4, 10]),
    "twice": lambda o, ours: stock.SequentialLR(o, [ours(o, 6), ours(o)], [6]),
    "chained first": lambda o, ours: stock.ChainedScheduler([ours(o), decay(o)]),
    "chained last": lambda o, ours: stock.ChainedScheduler([decay(o), ours(o)]),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("number", [float, torch.tensor])
@pytest.mark.parametrize("combination", COMBINATIONS)
def test_resuming_at_any_step_gives_the_unbroken_run(ours, combination, number, order):
    def make(optimizer):
        return COMBINATIONS[combination](optimizer, ours)

    def fresh():
        return sgd(number(0.1), number(0.03))

    unbroken = run(make(fresh()), 18)
    original = make(fresh())
    for stop in range(18):
        assert run(resume(save(original), fresh(), make, order), 18 - stop) == unbroken[stop:], stop
        run(original, 1)


@pytest.mark.parametrize("order", [ORDERS[0], ORDERS[2]])
def test_a_run_made_longer_takes_its_new_rates_at_once(ours, order):
    original = ours(sgd(1.0))
    run(original, STEPS)
    longer = resume(save(original), sgd(1.0), lambda optimizer: ours(optimizer, 30), order)
    assert run(longer, 2) == in_ratios(SCHEDULE.rates(30)[STEPS : STEPS + 2], 1)


@pytest.mark.parametrize("first", [0.0, 1e-4])
def test_the_highest_group_takes_the_rates_wherever_it_stands(ours, first):
    assert run(ours(sgd(first, 1e-3, 5e-4)), STEPS) == in_ratios(RATES, first / 1e-3, 1, 0.5)


@pytest.mark.parametrize(("lr", "ratio"), [(0.2, 0.1), (None, 0.5), (0.0, 0), (20.0, 1)])
@pytest.mark.parametrize("rebuilt", [False, True])
def test_an_added_group_follows_from_its_first_update(ours, lr, ratio, rebuilt):
    scheduler = ours(optimizer := sgd(0.5, 2.0, lr=1.0))
    run(scheduler, 4)
    optimizer.add_param_group(group(lr))
    if rebuilt:
        state, scheduler = scheduler.state_dict(), ours(optimizer)
        scheduler.load_state_dict(state)
    assert run(scheduler, 5) == in_ratios(RATES[4:9], 0.25, 1, ratio)
    assert scheduler.get_last_lr() == in_ratios(RATES[9:], 0.25, 1, ratio)[0]
    assert run(ours(optimizer), STEPS) == in_ratios(RATES, 0.25, 1, ratio)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("updates_since", [0, 2])
@pytest.mark.parametrize(("lr", "ratio"), [(0.1, 0.1), (10.0, 1)])
def test_a_run_with_an_added_group_resumes(ours, lr, ratio, updates_since, order):
    original = ours(sgd(1.0))
    run(original, 4)
    original.optimizer.add_param_group(group(lr))
    run(original, updates_since)
    resumed = resume(save(original), sgd(1.0, lr), ours, order)
    assert run(resumed, 4) == in_ratios(RATES[4 + updates_since :][:4], 1, ratio)


def test_a_group_may_be_added_again_after_the_scheduler_is_loaded(ours):
    original = ours(sgd(1.0))
    original.optimizer.add_param_group(group(0.1))
    run(original, 4)
    resumed = resume(save(original), sgd(1.0), ours, "make scheduler")
    resumed.optimizer.add_param_group(group(0.1))
    assert run(resumed, 6) == in_ratios(RATES[4:], 1, 0.1)


def test_a_group_may_be_added_before_the_schedulers_turn(ours):
    scheduler = COMBINATIONS["second"](sgd(1.0), ours)
    expected = run(COMBINATIONS["second"](sgd(1.0), ours), 12)
    run(scheduler, 2)
    scheduler.optimizer.add_param_group(group(0.1))
    assert run(scheduler, 10) == in_ratios([rate for [rate] in expected[2:]], 1, 0.1)


def test_a_group_is_adopted_though_the_update_was_skipped(ours):
    """As a `GradScaler` does after an overflow."""
    scheduler = ours(sgd(1.0))
    run(scheduler, 4)
    scheduler.optimizer.add_param_group(group(0.1))
    scheduler.step()
    assert run(scheduler, 5) == in_ratios(RATES[5:], 1, 0.1)


def test_groups_added_without_an_lr_take_a_tensor_default_as_it_was_typed(ours):
    scheduler = ours(sgd(None, lr=torch.tensor(1.0, dtype=torch.float64)))
    for added in range(3):
        assert run(scheduler, 2) == in_ratios(RATES[2 * added :][:2], *[1] * (added + 1))
        scheduler.optimizer.add_param_group(group())


def test_a_discarded_scheduler_leaves_the_optimizer_alone(ours):
    ours(optimizer := sgd(1.0))
    gc.collect()
    optimizer.add_param_group(group(0.5))
    optimizer.step()
    assert optimizer.used[1] == 0.5


def test_an_optimizer_that_takes_no_hooks_is_scheduled(ours):
    class Wrapper(torch.optim.Optimizer):
        def __init__(self, inner):
            self.param_groups, self.defaults = inner.param_groups, inner.defaults

        def step(self):
            self.used = [group["lr"] for group in self.param_groups]

    assert run(ours(Wrapper(sgd(1.0))), STEPS) == in_ratios(RATES, 1)


def as_first_released(state):
    """The same state, with only the keys that the first release saved."""
    if "_schedulers" in state:
        return state | {"_schedulers": [as_first_released(child) for child in state["_schedulers"]]}
    return {key: value for key, value in state.items() if key != "rates_of_others"}


@pytest.mark.parametrize("order", ORDERS)
def test_a_state_of_the_first_release_goes_on_at_the_rates_it_had(ours, order):
    last = [RATES[4], RATES[4] * 10]
    state = {"ratios": [1.0, 10.0], "base_lrs": [0.1, 1.0], "last_epoch": 4, "_step_count": 5}
    state |= {"_is_initial": False, "_get_lr_called_within_step": False, "_last_lr": last}
    optimizer = sgd(0.1, 1.0).state_dict()
    for saved, rate in zip(optimizer["param_groups"], last, strict=True):
        saved.update(initial_lr=saved["lr"], lr=rate)
    resumed = resume({"optimizer": optimizer, "scheduler": state}, sgd(0.1, 1.0), ours, order)
    resumed.optimizer.add_param_group(group(0.5))
    assert run(resumed, 6) == in_ratios(RATES[4:], 1, 10, 5)


@pytest.mark.parametrize("order", ORDERS[:2])
@pytest.mark.parametrize("combination", COMBINATIONS)
def test_a_state_of_the_first_release_resumes_among_other_schedulers(ours, combination, order):
    def make(optimizer):
        return COMBINATIONS[combination](optimizer, ours)

    unbroken = run(make(sgd(0.1)), 14)
    original = make(sgd(0.1))
    for stop in range(14):
        saved = save(original)
        saved["scheduler"] = as_first_released(saved["scheduler"])
        assert run(resume(saved, sgd(0.1), make, order), 14 - stop) == unbroken[stop:], stop
        run(original, 1)


def test_the_length_may_be_text_but_must_be_whole(ours):
    assert run(ours(sgd(1.0), "1e1"), STEPS) == in_ratios(RATES, 1)
    for steps in (0, 2.5):
        with pytest.raises(ValueError, match="total_steps must be a whole number"):
            ours(sgd(1.0), steps)
