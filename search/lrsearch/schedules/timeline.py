"""From a family's curve to a rate for every update. Exported files carry a copy of `lay_out`."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def lay_out(
    curve: Callable[[Array], Array],
    total_steps: int,
    peak: float,
    warmup: float = 0.0,
    stairs: int | None = None,
    multipliers: Sequence[float] = (1.0,),
) -> Array:
    """One rate per update: a linear warmup, then the curve over what is left of the run."""
    ticks = min(stairs or total_steps, total_steps)  # how many rates the run takes in turn
    rising = min(round(warmup * ticks), ticks - 1)
    heights = curve(np.arange(ticks - rising) / (ticks - rising))
    heights = heights / heights.max()  # reach the peak even if the curve's top falls between two ticks
    ramp = heights[0] * np.arange(1, rising + 1) / (rising + 1)
    step = np.arange(total_steps)
    rates: Array = peak * np.concatenate([ramp, heights])[step * ticks // total_steps]
    rates *= np.array(multipliers)[step * len(multipliers) // total_steps]
    return rates
