"""Each family against an independent definition: PyTorch's where it has one."""

import math

import numpy as np
import pytest
import torch
from scipy.interpolate import PchipInterpolator
from torch.optim import lr_scheduler as stock

from lrsearch.schedules import FAMILIES, Schedule

STEPS, PEAK = 120, 0.3


def warmed_up(optimizer):
    warmup = stock.LinearLR(optimizer, start_factor=1 / 13, total_iters=12)
    return stock.SequentialLR(optimizer, [warmup, stock.CosineAnnealingLR(optimizer, 108)], [12])


PYTORCH = {
    "constant:": lambda o: stock.ConstantLR(o, factor=1),
    "constant:multipliers=0.25:1x3": lambda o: stock.ConstantLR(o, factor=0.25, total_iters=30),
    "constant:warmup=0.1": lambda o: stock.LinearLR(o, start_factor=1 / 13, total_iters=12),
    "exponential:factor=0.97,every=1/120": lambda o: stock.ExponentialLR(o, 0.97),
    "step:factor=0.5,every=12/120": lambda o: stock.StepLR(o, 12, 0.5),
    "step:factor=0.9,every=7/120": lambda o: stock.StepLR(o, 7, 0.9),
    "multi_step:": lambda o: stock.MultiStepLR(o, [60, 90]),
    "multi_step:first=0.7,second=0.1,third=0.3,fourth=0.3": lambda o: stock.MultiStepLR(o, [12, 36, 36, 84]),
    "linear:floor=0.1,end=0.75": lambda o: stock.LinearLR(o, 1, 0.1, 90),
    "polynomial:power=2.5,end=0.5": lambda o: stock.PolynomialLR(o, 60, 2.5),
    "polynomial:power=0.5": lambda o: stock.PolynomialLR(o, STEPS, 0.5),
    "cosine:": lambda o: stock.CosineAnnealingLR(o, STEPS),
    "cosine:floor=0.1": lambda o: stock.CosineAnnealingLR(o, STEPS, eta_min=0.03),
    "cosine:warmup=0.1": warmed_up,
    "cosine_restarts:cycles=10,floor=0.1": lambda o: stock.CosineAnnealingWarmRestarts(o, 12, eta_min=0.03),
    "cosine_restarts:cycles=4,growth=2": lambda o: stock.CosineAnnealingWarmRestarts(o, 8, 2),
    "cosine_restarts:cycles=2,extra=0.75,growth=2": lambda o: stock.CosineAnnealingWarmRestarts(o, 20, 2),
    "cyclic:floor=0.1,cycles=2,extra=0.5": lambda o: stock.CyclicLR(o, 0.03, PEAK, 24),
    "cyclic:floor=0.1,rise=0.25,shrink=0.5": lambda o: stock.CyclicLR(o, 0.03, PEAK, 10, 30, "triangular2"),
    "one_cycle:": lambda o: stock.OneCycleLR(o, PEAK, STEPS),
    "one_cycle:curve=linear,rise=0.1": lambda o: stock.OneCycleLR(
        o, PEAK, STEPS, pct_start=0.1, anneal_strategy="linear"
    ),
    "one_cycle:phases=3,start=0.1,floor=0.001": lambda o: stock.OneCycleLR(
        o, PEAK, STEPS, three_phase=True, div_factor=10, final_div_factor=100
    ),
}


def sgd():
    return torch.optim.SGD([torch.zeros(1)], lr=PEAK, momentum=0.9)


def pytorch_rates(make):
    optimizer = sgd()
    scheduler = make(optimizer)
    rates = []
    for _ in range(STEPS):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return np.array(rates)


@pytest.mark.parametrize("text", PYTORCH)
def test_rates_equal_pytorch(text):
    schedule = Schedule.parse(f"{text},peak={PEAK}")
    expected = pytorch_rates(PYTORCH[text])
    np.testing.assert_allclose(schedule.rates(STEPS), expected, rtol=1e-9)
    np.testing.assert_allclose(schedule.replace(stairs=STEPS).rates(STEPS * 7), expected.repeat(7), rtol=1e-9)


def test_a_fading_cycle_equals_pytorch_with_its_highest_rate_as_the_peak():
    expected = pytorch_rates(lambda o: stock.CyclicLR(o, 0.03, PEAK, 20, mode="exp_range", gamma=0.99))
    schedule = Schedule("cyclic", peak=expected.max(), floor=0.1, fade=0.99**STEPS)
    np.testing.assert_allclose(schedule.rates(STEPS), expected, rtol=1e-9)


@pytest.mark.parametrize(("mode", "sign"), [("max", 1), ("min", -1)])
@pytest.mark.parametrize(("patience", "pause"), [(0, 0), (1, 2), (3, 1)])
def test_plateau_equals_pytorch(mode, sign, patience, pause):
    metrics = 1 + sign * np.random.default_rng(0).normal(0.001, 0.01, 80).cumsum()
    metrics[5] = math.nan
    optimizer = sgd()
    reference = stock.ReduceLROnPlateau(
        optimizer, mode, 0.5, patience, 0.005, cooldown=pause, min_lr=PEAK / 100
    )
    schedule = Schedule(
        "plateau", peak=PEAK, factor=0.5, patience=patience, threshold=0.005, pause=pause, floor=0.01
    )
    controller = schedule.controller()
    for metric in metrics:
        reference.step(metric)
        multiplier = controller.observe(sign * metric)
        assert PEAK * multiplier == pytest.approx(optimizer.param_groups[0]["lr"])
    assert multiplier == 0.01


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("inverse_power:speed=4,power=1", [1, 1 / 2, 1 / 3, 1 / 4]),
        ("rex:", [1, 6 / 7, 2 / 3, 2 / 5]),
        ("tanh:lower=0,upper=4", [1 - math.tanh(x) for x in range(4)]),
        ("wsd:cooldown=0.5,floor=0.2", [1, 1, 1, 0.6]),
        ("wsd:cooldown=0.75,curve=cosine", [1, 1, 0.75, 0.25]),
        ("wsd:cooldown=0.5,curve=sqrt", [1, 1, 1, 1 - 0.5**0.5]),
        ("wsd:cooldown=1,curve=square,end=0.5", [1, 0.75, 0, 0]),
        ("wsd:cooldown=0.5,sag=4", [1, 2**-0.5, 3**-0.5, 0.25]),
        ("cosine_restarts:cycles=2,shrink=0.5", [1, 0.5, 0.5, 0.25]),
        ("spline:at_0=1,at_25=4,at_50=2,at_75=3", [0.25, 1, 0.5, 0.75]),
    ],
)
def test_what_pytorch_lacks_has_the_values_of_its_formula(text, expected):
    np.testing.assert_allclose(Schedule.parse(f"{text},peak=1").rates(4), expected)


def test_the_spline_is_a_monotone_cubic():
    knots = {"at_0": 0.2, "at_25": 1, "at_50": 0.7, "at_75": 0.1, "at_100": 0.05}
    expected = PchipInterpolator(range(0, 101, 25), list(knots.values()))(range(100))
    inner = slice(25, 76)  # SciPy picks other slopes at the two ends.
    np.testing.assert_allclose(Schedule("spline", peak=1, **knots).rates(100)[inner], expected[inner])


def test_the_cosine_baseline_searches_no_shape():
    assert not any(parameter.search for parameter in FAMILIES["cosine"].parameters.values())


def book_cosine(epoch, warmup):
    if epoch < warmup:
        return 0.3 * (epoch + 1) / (warmup + 1)
    return 0.01 + 0.29 * (1 + math.cos(math.pi * (min(epoch, 20) - warmup) / (20 - warmup))) / 2


TEXTBOOK = {
    "constant:peak=0.3,stairs=30": lambda t: 0.3,
    "inverse_power:peak=0.1,speed=30,power=0.5,stairs=30": lambda t: 0.1 / math.sqrt(t + 1),
    "exponential:peak=2,factor=0.9,every=1/30,floor=0.005,stairs=30": lambda t: max(2 * 0.9**t, 0.01),
    "multi_step:peak=0.5,factor=0.5,first=0.5,second=1,stairs=30": lambda t: 0.5 * 0.5 ** (t // 15),
    "cosine:peak=0.3,floor=1/30,end=20/30,stairs=30": lambda t: book_cosine(t, 0),
    "cosine:peak=0.3,warmup=5/30,floor=1/30,end=15/25,stairs=30": lambda t: book_cosine(t, 5),
}


@pytest.mark.parametrize("text", TEXTBOOK)
def test_the_textbook_schedules(text):
    expected = np.repeat([TEXTBOOK[text](epoch) for epoch in range(30)], 235)
    np.testing.assert_allclose(Schedule.parse(text).rates(30 * 235), expected, rtol=1e-12)


def test_exponential_stops_at_its_floor():
    rates = Schedule("exponential", peak=2, factor=0.9, every=1 / 60, floor=0.005).rates(60)
    np.testing.assert_allclose(rates, [max(2 * 0.9**t, 0.01) for t in range(60)])
