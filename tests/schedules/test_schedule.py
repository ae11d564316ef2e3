"""A schedule as a value: its text, its copies, and bad input."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest

from lrsearch.errors import LrsearchError
from lrsearch.schedules import Schedule, find_family


def test_names_come_in_any_spelling():
    assert find_family(" One-Cycle ").name == "one_cycle"
    parsed = Schedule.parse(" WSD : Peak = 1e-1, Curve=SQRT, ")
    assert parsed == Schedule("wsd", peak=0.1, curve="sqrt")


def test_text_is_exact_and_the_label_is_short():
    schedule = Schedule("cosine", peak=0.123456, floor=1 / 30, stairs=1234, multipliers=[1, 1, 0.5])
    assert schedule.label() == "cosine:peak=0.123,floor=0.0333,stairs=1234,multipliers=1x2:0.5"
    assert (
        str(schedule) == f"cosine:peak=0.123456,warmup=0,floor={1 / 30},end=1,stairs=1234,multipliers=1x2:0.5"
    )


def test_numpy_numbers_become_plain_ones():
    schedule = Schedule("constant", peak=np.float32(0.5), stairs=np.int64(3), multipliers=np.ones(1))
    assert schedule.to_json() == (
        '{"family": "constant", "peak": 0.5, "warmup": 0.0, "stairs": 3, "multipliers": [1.0]}'
    )


def test_a_schedule_cannot_be_changed():
    schedule = Schedule("cosine", peak=0.1)
    with pytest.raises(dataclasses.FrozenInstanceError):
        schedule.peak = 1
    schedule.shape["floor"] = 0.5
    assert schedule.shape == {"floor": 0, "end": 1}


def test_replace():
    schedule = Schedule("cosine", peak=0.1, floor=0.2, stairs=3, multipliers=[2])
    assert schedule.replace(peak=1, stairs=None, multipliers=()) == Schedule("cosine", peak=1, floor=0.2)
    assert schedule.replace(family="step") == Schedule("step", peak=0.1, stairs=3, multipliers=[2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cosin:peak=0.1", "Did you mean 'cosine'"),
        ("", "Unknown schedule family ''"),
        ("cosine", "needs a peak rate"),
        ("cosine:0.1", "'0.1' has no '='"),
        ("cosine:peek=0.1", "Did you mean 'peak'"),
        ("cosine:peak=0.1,self=1", "Unknown cosine parameter 'self'"),
        ("cosine:peak=0.1,PEAK=0.2", "peak is given twice"),
        ("cosine:peak=0", "peak must be a number from 1e-12 to 1000, got 0.0"),
        ("cosine:peak=nan", "got nan"),
        ("cosine:peak=inf", "got inf"),
        ("cosine:peak=1/0", "got '1/0'"),
        ("cosine:peak=0.1,warmup=500", "warmup must be a number from 0 to 1, got 500"),
        ("cosine:peak=0.1,floor=low", "cosine.floor must be a number from 0 to 1, got 'low'"),
        ("cosine:peak=0.1,stairs=2.5", "stairs must be a whole number"),
        ("cosine:peak=0.1,multipliers=1:-1", "A multiplier must be"),
        pytest.param("cosine:peak=0.1,multipliers=" + "1x1e6:" * 20 + "1", "got 20,000,001", id="too many"),
        ("cosine:peak=0.1,multipliers=1x0", "count must be a whole number"),
        ("wsd:peak=0.1,curve=liner", "Did you mean 'linear'"),
        ("wsd:peak=0.1,curve=2", "must be one of linear, cosine, sqrt, square, got 2"),
    ],
)
def test_bad_text_names_the_cause(text, message):
    with pytest.raises(LrsearchError, match=message):
        Schedule.parse(text)


@pytest.mark.parametrize(
    "settings",
    [{"peak": True}, {"peak": "low"}, {"peak": None}, {"peak": 10**400}, {"multipliers": 0.5}, {"power": 2}],
)
def test_bad_values_are_refused(settings):
    with pytest.raises(LrsearchError, match=next(iter(settings))):
        Schedule("cosine", **({"peak": 0.1} | settings))


@pytest.mark.parametrize(
    "text", ["{", "[]", "{}", '{"family": 3}', '{"family": "rex", "peak": 1, "Peak": 2}']
)
def test_bad_json_is_refused(text):
    with pytest.raises(LrsearchError):
        Schedule.from_json(text)


@pytest.mark.parametrize("steps", [0, -1, 2.5, True, None])
def test_a_bad_length_is_refused(steps):
    with pytest.raises(LrsearchError, match="total_steps must be a whole number"):
        Schedule("cosine", peak=0.1).rates(steps)


def test_nothing_but_to_torch_imports_torch():
    script = """
import sys
from lrsearch.schedules import Schedule
from lrsearch.schedules.export import Tuning, export
export(Schedule("cosine", peak=0.1), Tuning(optimizer="sgd", epochs=2, total_steps=10), "torch")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
