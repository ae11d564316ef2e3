import io

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lrsearch.errors import LrsearchError
from lrsearch.schedules import FAMILIES, Schedule
from tests.schedules.strategies import quick, replayable, schedules

recorded = st.sampled_from([(1,), (1, 0.5)])


def sgd(*rates):
    return torch.optim.SGD([{"params": [torch.zeros(1)], "lr": rate} for rate in rates])


def run(scheduler, updates):
    """Each group's rate at each update."""
    used = []
    for _ in range(updates):
        used.append([float(group["lr"]) for group in scheduler.optimizer.param_groups])
        assert used[-1] == [float(rate) for rate in scheduler.get_last_lr()]
        scheduler.optimizer.step()
        scheduler.step()
    return used


@pytest.mark.parametrize("family", FAMILIES)
@settings(quick, max_examples=10)
@given(data=st.data(), steps=st.integers(1, 30))
def test_groups_keep_their_ratios_and_the_last_rate_holds(family, data, steps):
    schedule = data.draw(schedules(family, multipliers=recorded))
    scheduler = schedule.to_torch(sgd(4.0, 1.0, 0.0), steps)
    assert isinstance(scheduler, torch.optim.lr_scheduler.LRScheduler)
    rates = schedule.rates(steps).tolist()
    assert run(scheduler, steps + 3) == [[rate, rate / 4, 0] for rate in rates + rates[-1:] * 3]


@pytest.mark.parametrize("family", FAMILIES)
@settings(quick, max_examples=8)
@given(data=st.data(), stop=st.integers(0, 22))
def test_it_resumes_at_any_step_in_any_order(family, data, stop):
    schedule = data.draw(schedules(family, multipliers=recorded))
    original = schedule.to_torch(sgd(1.0, 0.3), 20)
    run(original, stop)
    checkpoint = io.BytesIO()
    torch.save({"optimizer": original.optimizer.state_dict(), "scheduler": original.state_dict()}, checkpoint)
    expected = run(original, 5)

    for order in ("make optimizer scheduler", "make scheduler optimizer", "optimizer make scheduler"):
        saved = torch.load(io.BytesIO(checkpoint.getvalue()), weights_only=True)
        parts = {"optimizer": sgd(1.0, 0.3)}
        for action in order.split():
            if action == "make":
                parts["scheduler"] = schedule.to_torch(parts["optimizer"], 20)
            else:
                parts[action].load_state_dict(saved[action])
        assert run(parts["scheduler"], 5) == expected


def test_a_tensor_rate_is_updated_in_place():
    rate = torch.tensor(1.0, dtype=torch.float64)
    schedule = replayable("cosine")
    scheduler = schedule.to_torch(sgd(rate), 10)
    start = scheduler.state_dict()
    assert run(scheduler, 10) == schedule.rates(10)[:, None].tolist()
    scheduler.load_state_dict(start)
    assert scheduler.optimizer.param_groups[0]["lr"] is rate
    assert rate == schedule.rates(10)[0]


def test_an_optimizer_without_a_rate_is_refused():
    with pytest.raises(LrsearchError, match="must be positive, got 0"):
        replayable("cosine").to_torch(sgd(0.0, 0.0), 10)


def test_a_schedule_that_waits_for_feedback_is_refused():
    with pytest.raises(LrsearchError, match="depend on validation scores"):
        Schedule("plateau", peak=0.1).to_torch(sgd(1.0), 10)
