"""Carries a model and its optimizer's state to a finer grid, and pictures its hidden units."""

from typing import TypedDict

import torch
from torch import Tensor, nn

from lrsearch.errors import LrsearchError
from lrsearch.multiscale.task import Carried, Multiscale
from lrsearch.training.engines.base import Moments
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model
from lrsearch.training.task import Task

PICTURED_UNITS = 6
PICTURE_LEVELS = 9

_MOMENTS: dict[str, Carried] = {"momentum_buffer": "gradient", "exp_avg": "gradient", "exp_avg_sq": "square"}


class Picture(TypedDict):
    """A net's first hidden units at one moment of a run."""

    moment: str
    grid: int
    smoothness: float
    """Of all its units."""
    units: list[list[int]]
    """Each one's weights, row by row, as small whole numbers in proportion to its largest."""


def boosted(
    task: Task, multiscale: Multiscale, model: nn.Module, moments: Moments, grid: int
) -> tuple[nn.Module, Moments]:
    """`model` and its optimizer's state, on the finer `grid`."""
    boost, fine = multiscale.boost, new_model(multiscale.on_grid(task, grid), 0)
    wanted, weights = fine.state_dict(), model.state_dict()
    if wanted.keys() != weights.keys():
        raise LrsearchError(
            "Multiscale.model must give its tensors the same names on every grid; "
            f"only some have {', '.join(sorted(wanted.keys() ^ weights.keys()))}."
        )

    def carry(name: str, values: Tensor, kind: Carried) -> Tensor:
        if values.shape == wanted[name].shape:
            return values
        with users_code(f"boosting {name} to grid {grid}"):
            values = boost(name, values, grid, kind) if boost else values
        if not isinstance(values, Tensor) or values.shape != wanted[name].shape:
            got = tuple(values.shape) if isinstance(values, Tensor) else type(values).__name__
            raise LrsearchError(
                f"Multiscale.boost must give {name} the shape {tuple(wanted[name].shape)} on grid {grid}; "
                f"got {got}."
            )
        return values

    fine.load_state_dict({name: carry(name, values, "weights") for name, values in weights.items()})
    return fine, {
        name: {key: carry(name, own, _MOMENTS[key]) if key in _MOMENTS else own for key, own in state.items()}
        for name, state in moments.items()
        # State of another kind than a running mean cannot change its shape, and starts afresh.
        if weights[name].shape == wanted[name].shape or state.keys() <= {"step", *_MOMENTS}
    }


def smoothness(units: Tensor) -> float:
    """The correlation of neighbouring weights, as a mean over `units` (n, rows, columns). Noise has 0."""
    centred = units.double() - units.double().mean(dim=(1, 2), keepdim=True)
    down = (centred[:, 1:] * centred[:, :-1]).mean(dim=(1, 2))
    across = (centred[:, :, 1:] * centred[:, :, :-1]).mean(dim=(1, 2))
    # A flat unit is as smooth as can be.
    return float(((down + across) / 2 / centred.square().mean(dim=(1, 2))).nan_to_num(1).mean())


def picture(units: Tensor, moment: str) -> Picture:
    if not isinstance(units, Tensor) or units.ndim != 3 or units.shape[1] != units.shape[2]:
        got = tuple(units.shape) if isinstance(units, Tensor) else type(units).__name__
        raise LrsearchError(f"Multiscale.units must return a tensor (units, grid, grid); got {got}.")
    units = units.detach()
    shown = units[:PICTURED_UNITS].flatten(1)
    levels = torch.round(PICTURE_LEVELS * shown / shown.abs().amax(dim=1, keepdim=True)).nan_to_num(0)
    return Picture(
        moment=moment, grid=units.shape[1], smoothness=smoothness(units), units=levels.int().tolist()
    )
