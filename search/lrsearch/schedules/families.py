"""Every schedule family, one function each.

A function takes `t`, the progress after warmup at each tick: 0, 1/n, ..., (n - 1)/n. It returns heights, the
first positive and none negative, which `lay_out` scales so that the highest is the peak rate. Exported files
carry a copy of the function and of those it calls, so it may use only NumPy and other functions.
"""

from dataclasses import replace

import numpy as np

from lrsearch.schedules.family import family
from lrsearch.schedules.parameters import TINY, Choice, Parameter, Range
from lrsearch.schedules.plateau import PlateauController
from lrsearch.schedules.timeline import Array

FLOOR = Parameter("The rate it falls to, as a fraction of the peak", 0.0, 0, 1)
END = Parameter("When the floor is reached; it holds from then on", 1.0, TINY, 1)
DROP = Parameter("What each drop multiplies the rate by", 0.1, TINY, 1, search=Range(0.1, 0.5, log=True))
CYCLES = Parameter(
    "How many whole cycles the run has", 3, 1, 300, integer=True, search=Range(2, 4, integer=True)
)
EXTRA = Parameter("How much of one more cycle follows them", 0.0, 0, 1)
SHRINK = Parameter("Each cycle's height over that of the one before", 1.0, TINY, 1, search=Range(0.3, 1.0))
COOLDOWN_CURVES = ("linear", "cosine", "sqrt", "square")


def half_cosine(x: Array) -> Array:
    """From 1 at x = 0 to 0 at x = 1."""
    wave: Array = np.cos(np.pi * x)
    return (1 + wave) / 2


def completed(count: Array) -> Array:
    """Round down, but never because rounding error left a whole number just short."""
    return np.floor(count + 1e-9)


@family()
def constant(t: Array) -> Array:
    """1"""
    return np.ones_like(t)


@family(
    speed=Parameter("Length of the run in time scales", 30.0, 0, 1e9, search=Range(2.0, 100.0, log=True)),
    power=Parameter("0.5 is inverse square root, 1 inverse time", 0.5, 0, 10, search=Range(0.5, 1.5)),
)
def inverse_power(t: Array, speed: float, power: float) -> Array:
    """(1 + speed t) ^ -power"""
    return (1 + speed * t) ** -power


@family(
    factor=Parameter("What the rate is multiplied by", 0.03, TINY, 1, search=Range(0.005, 0.3, log=True)),
    every=Parameter("The time in which that happens", 1.0, TINY, 1),
    floor=FLOOR,
)
def exponential(t: Array, factor: float, every: float, floor: float) -> Array:
    """max(factor ^ (t / every), floor)"""
    return np.maximum(factor ** (t / every), floor)


@family(factor=DROP, every=Parameter("The time between drops", 0.4, TINY, 1, search=Range(0.2, 0.45)))
def step(t: Array, factor: float, every: float) -> Array:
    """factor ^ (whole part of t / every)"""
    return factor ** completed(t / every)


@family(
    factor=DROP,
    first=Parameter("When the rate first drops", 0.5, 0, 1, search=Range(0.4, 0.8)),
    second=Parameter("When it drops again; 1 is never", 0.75, 0, 1, search=Range(0.8, 0.95)),
    third=Parameter("A third drop", 1.0, 0, 1),
    fourth=Parameter("A fourth drop", 1.0, 0, 1),
)
def multi_step(t: Array, factor: float, first: float, second: float, third: float, fourth: float) -> Array:
    """factor ^ (how many of the milestones t has reached)"""
    reached = 1 + completed(t[:, None] - np.array([first, second, third, fourth]))
    drops: Array = reached.sum(axis=1)
    return factor**drops


@family(floor=FLOOR, end=END)
def linear(t: Array, floor: float, end: float) -> Array:
    """floor + (1 - floor) (1 - t / end)"""
    return polynomial(t, 1.0, floor, end)


@family(
    power=Parameter("Above 1 it falls early, below 1 late", 2.0, 0.01, 100, search=Range(0.5, 2.5, log=True)),
    floor=FLOOR,
    end=END,
)
def polynomial(t: Array, power: float, floor: float, end: float) -> Array:
    """floor + (1 - floor) (1 - t / end) ^ power"""
    return floor + (1 - floor) * np.maximum(1 - t / end, 0) ** power


@family(floor=FLOOR, end=END)
def cosine(t: Array, floor: float, end: float) -> Array:
    """floor + (1 - floor) (1 + cos(pi t / end)) / 2"""
    return floor + (1 - floor) * half_cosine(np.minimum(t / end, 1))


# Cycles are counted, not given a length, so that a searched run always ends annealed.
@family(
    cycles=CYCLES,
    extra=EXTRA,
    growth=Parameter("Each cycle's length over that of the one before", 1.0, 1, 10, search=Range(1.0, 2.0)),
    shrink=replace(SHRINK, search=None),
    floor=FLOOR,
)
def cosine_restarts(t: Array, cycles: int, extra: float, growth: float, shrink: float, floor: float) -> Array:
    """floor + (1 - floor) shrink ^ k (1 + cos(pi x)) / 2, at fraction x of cycle k"""
    numbers = np.arange(cycles + 2)
    starts = np.append(0, np.cumsum(growth ** numbers[:-1]))
    position = np.interp(t * np.interp(cycles + extra, numbers, starts), starts, numbers)
    cycle = completed(position)
    return floor + (1 - floor) * shrink**cycle * half_cosine(position - cycle)


@family(
    cycles=replace(CYCLES, high=1e6),
    extra=EXTRA,
    rise=Parameter("The part of a cycle spent rising", 0.5, 0.001, 0.999),
    shrink=SHRINK,
    fade=Parameter("What a smooth decay leaves of the height by the end", 1.0, TINY, 1),
    floor=replace(FLOOR, default=0.02, low=TINY),
)
def cyclic(
    t: Array, cycles: int, extra: float, rise: float, shrink: float, fade: float, floor: float
) -> Array:
    """floor + (1 - floor) shrink ^ k fade ^ t triangle(x), at fraction x of cycle k"""
    position = t * (cycles + extra)
    cycle = completed(position)
    triangle = np.interp(position - cycle, [0, rise, 1], [0, 1, 0])
    return floor + (1 - floor) * shrink**cycle * fade**t * triangle


@family(
    rise=Parameter("When the peak is reached", 0.3, 0, 1, search=Range(0.05, 0.4)),
    start=Parameter("The first rate, as a fraction of the peak", 0.04, TINY, 1),
    floor=replace(FLOOR, default=4e-6),
    curve=Parameter("The shape of each phase", "cosine", options=("cosine", "linear")),
    phases=Parameter("3 returns to the start as fast as it rose, then goes on down", 2, 2, 3, integer=True),
)
def one_cycle(t: Array, rise: float, start: float, floor: float, curve: str, phases: int) -> Array:
    """From start up to 1 at rise, then down to floor at the last update"""
    top = max(round(rise * len(t)) - 1, 1)
    corners = [top * phase for phase in range(phases)]
    corners.append(max(len(t) - 1, corners[-1] + 1))
    position = np.interp(np.arange(len(t)), corners, range(phases + 1))
    if curve == "cosine":
        position = np.floor(position) + 1 - half_cosine(position % 1)
    levels = [start, 1, floor] if phases == 2 else [start, 1, start, floor]
    heights: Array = np.interp(position, range(phases + 1), levels)
    return heights


@family(
    lower=Parameter("The further below 0, the later the fall", -7.0, -100, 0, search=Range(-7.0, -2.0)),
    upper=Parameter("The further above 0, the longer the tail", 3.0, 0, 100),
    floor=FLOOR,
)
def tanh(t: Array, lower: float, upper: float, floor: float) -> Array:
    """floor + (1 - floor) (1 - tanh(lower + (upper - lower) t)) / 2"""
    wave: Array = np.tanh(lower + (upper - lower) * t)
    return floor + (1 - floor) * 0.5 * (1 - wave)


@family(
    cooldown=Parameter("The last part, spent falling", 0.2, 1e-6, 1, search=Range(0.15, 0.7)),
    curve=Parameter("Its shape", "linear", options=COOLDOWN_CURVES, search=Choice(COOLDOWN_CURVES[:3])),
    sag=Parameter("Multiplies the whole curve by (1 + sag t) ^ -0.5", 0.0, 0, 1e9),
    floor=FLOOR,
    end=END,
)
def wsd(t: Array, cooldown: float, curve: str, sag: float, floor: float, end: float) -> Array:
    """Warmup-stable-decay: 1, then at fraction x of the cooldown 1 - x, a cosine, 1 - x^0.5 or 1 - x^2"""
    x = np.clip((t / end - (1 - cooldown)) / cooldown, 0, 1)
    falls = {"linear": 1 - x, "cosine": half_cosine(x), "sqrt": 1 - np.sqrt(x), "square": 1 - x**2}
    fall: Array = falls[curve]
    return floor + (1 - floor) * fall * inverse_power(t, sag, 0.5)


@family(
    bend=Parameter("0 is linear; towards 1 it falls later", 0.5, 0, 1, search=Range(0.3, 0.9)), floor=FLOOR
)
def rex(t: Array, bend: float, floor: float) -> Array:
    """Reflected exponential: floor + (1 - floor) (1 - t) / (1 - bend t)"""
    return floor + (1 - floor) * (1 - t) / (1 - bend * t)


# A short run seldom stalls outright, so the search lets small gains count as a plateau.
@family(
    PlateauController,
    factor=DROP,
    patience=Parameter(
        "Stalled epochs to sit out", 1, 0, 1e6, integer=True, search=Range(0, 2, integer=True)
    ),
    threshold=Parameter("A smaller relative gain is a stall", 1e-4, 0, 1, search=Range(1e-3, 1e-2, log=True)),
    pause=Parameter("Epochs after a drop that do not count as stalled", 0, 0, 1e6, integer=True),
    floor=replace(FLOOR, default=1e-3, low=TINY),
)
def plateau(t: Array, **feedback: float) -> Array:
    """1, times factor whenever the validation score has stalled for more than patience epochs"""
    return np.ones_like(t)


@family(
    at_0=Parameter("Height at the start; the highest point becomes the peak", 1.0, TINY, 100),
    at_25=Parameter("Height a quarter of the way", 1.0, 0, 100, search=Range(0.3, 2.0, log=True)),
    at_50=Parameter("Height halfway", 0.6, 0, 100, search=Range(0.15, 2.0, log=True)),
    at_75=Parameter("Height three quarters of the way", 0.4, 0, 100, search=Range(0.05, 1.0, log=True)),
    at_100=Parameter("Height at the end", 0.0, 0, 100, search=Range(0.0, 0.1)),
)
def spline(t: Array, at_0: float, at_25: float, at_50: float, at_75: float, at_100: float) -> Array:
    """A smooth cubic through five evenly spaced heights that never overshoots them"""
    knots = np.array([at_0, at_25, at_50, at_75, at_100])
    rises = np.diff(knots)
    before, after = np.append(rises[0], rises), np.append(rises, rises[-1])
    # The harmonic mean of a knot's two slopes, and level at a turn, keeps each piece between its ends.
    slopes = np.divide(2 * before * after, before + after, out=np.zeros(5), where=before * after > 0)
    piece, x = (4 * t).astype(int), 4 * t % 1
    left, right = knots[piece], knots[piece + 1]
    heights: Array = (1 - x) ** 2 * (left + (2 * left + slopes[piece]) * x)
    heights += x**2 * (right + (2 * right - slopes[piece + 1]) * (1 - x))
    return heights
