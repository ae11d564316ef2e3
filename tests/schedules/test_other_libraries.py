"""The tables of docs/schedules.md, followed to the letter, give the rates of the real libraries."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler as stock

from lrsearch.schedules import Schedule

PAGE = (Path(__file__).parents[2] / "docs" / "schedules.md").read_text("utf-8")
MODULES = {
    "PyTorch": "torch.optim.lr_scheduler",
    "timm": "timm.scheduler",
    "Transformers": "transformers.optimization",
}
N, WARMUP, PEAK = 120, 10, 0.3
WARM = {"num_warmup_steps": WARMUP}
RUN = WARM | {"num_training_steps": WARMUP + N}
CYCLE = {"base_lr": 0.03, "max_lr": PEAK, "step_size_up": 10, "step_size_down": 30}
TIMM_WSD = {"t_initial": N, "decay_t": 30, "warmup_t": WARMUP}
# Words of the tables that are not arguments.
SHORTHAND = {"N": N, "up": 10, "down": 30, "milestone": 50}

# Their name and arguments, then what the row must say. Our schedule is made from those words alone.
CASES = {
    "PyTorch": [
        ("ConstantLR", {"factor": 1}, "`constant`"),
        ("LinearLR", {"start_factor": 1, "end_factor": 0.1, "total_iters": 90},
         "`linear`; `floor` = end_factor/start_factor; `end` = total_iters/N"),
        ("ExponentialLR", {"gamma": 0.97}, "`exponential`; `factor` = gamma; `every` = 1/N"),
        ("StepLR", {"step_size": 7, "gamma": 0.9}, "`step`; `factor` = gamma; `every` = step_size/N"),
        ("MultiStepLR", {"milestones": [50], "gamma": 0.5},
         "`multi_step`; `factor` = gamma; `first` = milestone/N; `second=1`"),
        ("PolynomialLR", {"total_iters": 60}, "`polynomial`; `end` = total_iters/N; `power=1`"),
        ("CosineAnnealingLR", {"T_max": N}, "`cosine`; `end` = T_max/N"),
        ("CosineAnnealingWarmRestarts", {"T_0": N // 7 + 1, "T_mult": 2},
         "`cosine_restarts`; `growth` = T_mult", {"cycles": 2, "extra": 66 / 72}),
        ("CyclicLR", CYCLE, "`cyclic`; `rise` = up/(up + down); `floor` = base_lr/max_lr"),
        ("CyclicLR", CYCLE | {"mode": "triangular2"},
         "`cyclic`; `rise` = up/(up + down); `floor` = base_lr/max_lr; `shrink=0.5`"),
        ("CyclicLR", CYCLE | {"mode": "exp_range", "gamma": 0.97},
         "`cyclic`; `rise` = up/(up + down); `floor` = base_lr/max_lr; `fade` = gamma^N"),
        ("OneCycleLR", {"max_lr": PEAK, "total_steps": N}, "`one_cycle`"),
        ("OneCycleLR",
         {"max_lr": PEAK, "total_steps": N, "pct_start": 0.25, "div_factor": 10, "final_div_factor": 50,
          "three_phase": True, "anneal_strategy": "linear"},
         "`one_cycle`; `rise` = pct_start; `start` = 1/div_factor; `floor` = start/final_div_factor; "
         "`phases=3`; `curve=linear`"),
        ("LambdaLR", {"lr_lambda": lambda step: 1 / (1 + step)},
         "`constant`", {"multipliers": 1 / np.arange(1, N + 1)}),
        ("MultiplicativeLR", {"lr_lambda": lambda step: 0.9},
         "`constant`", {"multipliers": 0.9 ** np.arange(N)}),
    ],
    "timm": [
        ("CosineLRScheduler", {"t_initial": 90, "lr_min": 0.03, "warmup_t": WARMUP, "warmup_prefix": True},
         "`cosine`; `end` = t_initial/N", {"floor": 0.1}),
        ("CosineLRScheduler", {"t_initial": 8, "cycle_mul": 2, "cycle_decay": 0.5, "cycle_limit": 4},
         "`cosine_restarts`; `cycles` = cycle_limit; `growth` = cycle_mul; `shrink` = cycle_decay"),
        ("PolyLRScheduler", {"t_initial": 90}, "`polynomial`; `end` = t_initial/N; `power=0.5`"),
        ("TanhLRScheduler", {"t_initial": N}, "`tanh`"),
        ("TanhLRScheduler", {"t_initial": N, "lb": -2, "ub": 4}, "`tanh`; `lower` = lb; `upper` = ub"),
        ("StepLRScheduler", {"decay_t": 25, "decay_rate": 0.5, "warmup_t": WARMUP},
         "`step`; `factor` = decay_rate; `every` = decay_t/N"),
        ("MultiStepLRScheduler", {"decay_t": [50], "decay_rate": 0.5, "warmup_t": WARMUP},
         "`multi_step`; `factor` = decay_rate; `first` = (milestone − 1)/N; `second=1`"),
        ("WSDLRScheduler", TIMM_WSD | {"lr_min": 0.03},
         "`wsd`; `cooldown` = decay_t/N; `curve=sqrt`", {"floor": 0.1}),
        ("WSDLRScheduler", TIMM_WSD | {"decay_fn": "cosine"},
         "`wsd`; `cooldown` = decay_t/N", {"curve": "cosine"}),
        ("WSDLRScheduler", TIMM_WSD | {"decay_fn": "power", "decay_power": 2},
         "`wsd`; `cooldown` = decay_t/N; `curve=square`"),
        ("WSDLRScheduler", TIMM_WSD | {"stable_fn": "rsqrt", "stable_timescale": 20},
         "`wsd`; `cooldown` = decay_t/N; `curve=sqrt`; `sag` = N/stable_timescale"),
    ],
    "Transformers": [
        ("get_constant_schedule", {}, "`constant`"),
        ("get_constant_schedule_with_warmup", WARM, "`constant`"),
        ("get_linear_schedule_with_warmup", RUN, "`linear`"),
        ("get_polynomial_decay_schedule_with_warmup", RUN, "`polynomial`; `power=1`", {"floor": 1e-7 / PEAK}),
        ("get_cosine_schedule_with_warmup", RUN, "`cosine`"),
        ("get_cosine_with_min_lr_schedule_with_warmup", RUN | {"min_lr_rate": 0.1},
         "`cosine`; `floor` = min_lr_rate"),
        ("get_cosine_with_min_lr_schedule_with_warmup_lr_rate", RUN | {"min_lr_rate": 0.1},
         "`cosine`; `floor` = min_lr_rate"),
        ("get_cosine_with_hard_restarts_schedule_with_warmup", RUN | {"num_cycles": 4},
         "`cosine_restarts`; `cycles` = num_cycles"),
        ("get_inverse_sqrt_schedule", WARM | {"timescale": 25}, "`inverse_power`; `speed` = N/timescale"),
        ("get_wsd_schedule", RUN | {"num_decay_steps": 30, "min_lr_ratio": 0.1},
         "`wsd`; `cooldown` = num_decay_steps/N; `floor` = min_lr_ratio; `curve=cosine`"),
        ("get_wsd_schedule", RUN | {"num_decay_steps": 30, "decay_type": "1-sqrt"},
         "`wsd`; `cooldown` = num_decay_steps/N; `curve=sqrt`"),
        ("get_wsd_schedule", RUN | {"num_decay_steps": 30, "decay_type": "linear"},
         "`wsd`; `cooldown` = num_decay_steps/N"),
    ],
}  # fmt: skip
STALLS = {"mode": "max", "factor": 0.5, "cooldown": 2, "min_lr": PEAK / 100}
PLATEAUS = {
    "PyTorch": ("ReduceLROnPlateau", STALLS, "`plateau`; `pause` = cooldown; `patience=10`", {"factor": 0.5}),
    "timm": (
        "PlateauLRScheduler",
        {"decay_rate": 0.5, "patience_t": 3, "cooldown_t": 2, "lr_min": PEAK / 100},
        "`plateau`; `factor` = decay_rate; `patience` = patience_t; `pause` = cooldown_t",
        {},
    ),
    "Transformers": (
        "get_reduce_on_plateau_schedule",
        STALLS,
        "`plateau`; `pause` = cooldown; `patience=10`",
        {"factor": 0.5},
    ),
}
COMBINED = {"SequentialLR", "ChainedScheduler"}
NO_EQUAL = {"get_greedy_schedule", "get_adafactor_schedule"}


def rows(library):
    """Each of the library's names in the first column, and its whole row."""
    table = re.search(rf"### {library}.*?\|---\|\n(.*?)\n\n", PAGE, re.DOTALL)[1]
    return {name: row for row in table.splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[1])}


def follow(library, name, arguments, words):
    """The settings that these words of the row come to."""
    family, *phrases = words.split("; ")
    for phrase in (family, *phrases):
        assert phrase in rows(library)[name]
    settings = {"family": family.strip("`")}
    for phrase in phrases:
        key, value = (part.strip(" `") for part in phrase.split("="))
        formula = value.replace("^", "**").replace("−", "-")
        settings[key] = value if phrase.endswith("`") else eval(formula, SHORTHAND | settings | arguments)
    return settings


def make(library, name, arguments):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=PEAK, momentum=0.9)
    return getattr(import_module(MODULES[library]), name)(optimizer, **arguments)


def their_rates(scheduler, steps):
    rates = []
    for step in range(steps):
        if not isinstance(scheduler, stock.LRScheduler):
            scheduler.step(step)  # timm's are told the step.
        elif step:
            scheduler.step()
        rates.append(scheduler.optimizer.param_groups[0]["lr"])
        scheduler.optimizer.step()
    return np.array(rates)


@pytest.mark.parametrize(
    ("library", "case"), [pytest.param(key, case, id=case[0]) for key in CASES for case in CASES[key]]
)
def test_a_row_gives_their_rates_after_warmup(library, case):
    name, arguments, words, *more = case
    warmup = arguments.get("num_warmup_steps", arguments.get("warmup_t", 0))
    theirs = their_rates(make(library, name, arguments), warmup + N)[warmup:]
    # The two rows that say that the highest rate falls short of the one given.
    peak = theirs.max() if name == "TanhLRScheduler" or "`fade`" in words else PEAK
    settings = follow(library, name, arguments, words) | {"peak": peak, "warmup": warmup / (warmup + N)}
    ours = Schedule.from_dict(settings | dict(*more)).rates(warmup + N)[warmup:]
    if "one update ahead" in rows(library)[name]:
        ours, theirs = ours[1:], theirs[:-1]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.filterwarnings("ignore:PlateauLRScheduler is deprecated")
@pytest.mark.parametrize("library", PLATEAUS)
def test_a_plateau_row_gives_their_rates(library):
    name, arguments, words, more = PLATEAUS[library]
    theirs = make(library, name, arguments)
    settings = follow(library, name, arguments, words) | more | {"peak": PEAK, "floor": 0.01}
    controller = Schedule.from_dict(settings).controller()
    for epoch, score in enumerate(1 + np.random.default_rng(0).normal(0, 0.01, 200), start=1):
        theirs.step(epoch, score) if library == "timm" else theirs.step(score)
        rate = PEAK * controller.observe(score)
        assert rate == pytest.approx(theirs.optimizer.param_groups[0]["lr"], rel=1e-9)
    assert rate == PEAK * 0.01


def test_multipliers_do_what_a_chained_scheduler_does():
    """`SequentialLR`, the other half of the row, is in test_families.py."""
    decay = make("PyTorch", "ExponentialLR", {"gamma": 0.97})
    chain = stock.ChainedScheduler([decay, stock.ConstantLR(decay.optimizer, 0.25, 30)])
    ours = Schedule("exponential", peak=PEAK, factor=0.97, every=1 / N, multipliers=[0.25, 1, 1, 1])
    np.testing.assert_allclose(ours.rates(N), their_rates(chain, N), rtol=1e-9)


@pytest.mark.parametrize("library", MODULES)
def test_every_row_is_tested(library):
    tested = {case[0] for case in [*CASES[library], PLATEAUS[library]]}
    assert set(rows(library)) - COMBINED - NO_EQUAL == tested
