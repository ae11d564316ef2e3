"""What holds for every family, at any valid parameters."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lrsearch.schedules import FAMILIES, Choice, Range, Schedule
from tests.schedules.strategies import lengths, quick, schedules

pytestmark = [
    pytest.mark.parametrize("family", FAMILIES),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
multipliers = st.lists(st.sampled_from([1.0, 0.1]) | st.floats(1e-6, 10), min_size=1, max_size=6)


@quick
@given(data=st.data(), steps=lengths)
def test_rates_start_positive_reach_the_peak_and_stay_within_it(family, data, steps):
    schedule = data.draw(schedules(family))
    rates = schedule.rates(steps)
    assert (rates.shape, rates.dtype) == ((steps,), np.float64)
    assert rates[0] > 0
    assert rates.min() >= 0
    assert rates.max() == schedule.peak


@quick
@given(data=st.data(), steps=lengths)
def test_warmup_rises_linearly_into_the_same_curve(family, data, steps):
    plain = data.draw(schedules(family, warmup=st.just(0), stairs=st.none()))
    rising = data.draw(st.integers(0, 50))
    rates = plain.replace(warmup=rising / (rising + steps)).rates(rising + steps)
    assert np.array_equal(rates[rising:], plain.rates(steps))
    assert np.allclose(np.diff(rates[: rising + 1], prepend=0), rates[0], rtol=1e-9, atol=0)


def test_no_warmup_is_zero_warmup(family):
    assert Schedule(family, peak=0.1) == Schedule(family, peak=0.1, warmup=0)
    assert Schedule(family, peak=0.1) == Schedule(family, peak=0.1, warmup=None)


@quick
@given(data=st.data(), epochs=st.integers(1, 30), updates=st.integers(1, 20))
def test_stairs_hold_the_rate_that_stepping_once_an_epoch_gives(family, data, epochs, updates):
    schedule = data.draw(schedules(family, stairs=st.none()))
    held = schedule.replace(stairs=epochs).rates(epochs * updates)
    assert np.array_equal(held, np.repeat(schedule.rates(epochs), updates))


@quick
@given(data=st.data(), recorded=multipliers, updates=st.integers(1, 40))
def test_multipliers_replay_the_training_loop_bit_for_bit(family, data, recorded, updates):
    schedule = data.draw(schedules(family))
    steps = len(recorded) * updates
    epochs = np.split(schedule.rates(steps), len(recorded))
    trained = np.concatenate([rates * multiplier for rates, multiplier in zip(epochs, recorded, strict=True)])
    replay = schedule.replace(multipliers=recorded)
    assert np.array_equal(replay.rates(steps), trained)
    assert replay.controller() is None


@quick
@given(data=st.data())
def test_a_schedule_survives_every_form(family, data):
    schedule = data.draw(schedules(family, multipliers=st.just(()) | multipliers))
    copies = [
        Schedule.parse(str(schedule)),
        Schedule.parse(str(schedule).upper().replace(",", " , ").replace("=", " = ")),
        Schedule.from_json(schedule.to_json()),
        pickle.loads(pickle.dumps(schedule)),
        eval(repr(schedule)),
    ]
    assert {*copies} == {schedule}
    assert json.loads(schedule.to_json()) == schedule.to_dict()
    assert Schedule.parse(schedule.label()).peak == pytest.approx(schedule.peak, rel=5e-3)


def test_the_default_search_is_valid(family):
    assert FAMILIES[family].curve.__doc__
    for name, parameter in FAMILIES[family].parameters.items():
        search = parameter.search
        assert not isinstance(search, Range) or search.integer == parameter.integer
        ends = (
            ()
            if search is None
            else search.options
            if isinstance(search, Choice)
            else (search.low, search.high)
        )
        for value in (parameter.default, *ends):
            assert parameter.check(name, value) == value
