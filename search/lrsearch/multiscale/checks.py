"""The first check and the fingerprint of a task's coarse grids."""

from itertools import combinations, pairwise

import torch
from torch import nn

from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.boosting import boosted, picture
from lrsearch.multiscale.task import Multiscale
from lrsearch.training import fingerprint
from lrsearch.training.arguments import outputs_first
from lrsearch.training.data import read, spread
from lrsearch.training.engines.base import Moments
from lrsearch.training.faults import users_code
from lrsearch.training.models import new_model, prepared
from lrsearch.training.preflight import preflight
from lrsearch.training.randomness import seeded
from lrsearch.training.scoring import one_number
from lrsearch.training.sketches import digest
from lrsearch.training.task import Task

_COUNTED_EXAMPLES = 256


def check_grids(task: Task, multiscale: Multiscale, training: TrainingSettings, device: str) -> None:
    for grid in multiscale.grids[:-1]:
        try:
            preflight(multiscale.on_grid(task, grid), training.model_copy(update={"data": "split"}), device)
        except LrsearchError as error:
            raise LrsearchError(f"On grid {grid}: {error}") from None
    for coarse, fine in combinations(multiscale.grids, 2):
        model, _ = _new_and_boosted(task, multiscale, coarse, fine)
        if multiscale.units:
            with users_code("showing its hidden units"):
                picture(multiscale.units(model), "")
    try:
        with seeded(0), users_code("counting examples"), torch.no_grad():
            inputs, targets = (part.cpu() for part in read(task.train, spread(task.train, _COUNTED_EXAMPLES)))
            outputs = new_model(task, 0).eval()(prepared(task, inputs))
            one_number(outputs_first(multiscale.recognised)(outputs, targets))
    except LrsearchError as error:
        raise LrsearchError(f"Multiscale.recognised, which works as a metric does, failed. {error}") from None


def measure_grids(task: Task, multiscale: Multiscale, device: torch.device) -> fingerprint.Measures:
    yield "grids", digest(list(multiscale.grids))
    yield from fingerprint.fingerprint(
        multiscale.counting(multiscale.on_grid(task, multiscale.grids[-1])), device
    )["metric"].items()
    for coarse, fine in pairwise(multiscale.grids):
        for part, measures in fingerprint.fingerprint(multiscale.on_grid(task, coarse), device).items():
            if part != "data":
                yield from ((f"grid {coarse}, {part}, {name}", measure) for name, measure in measures.items())
        model, moments = _new_and_boosted(task, multiscale, coarse, fine)
        carried = [*model.parameters(), *(values for state in moments.values() for values in state.values())]
        yield f"boost to {fine} {fingerprint.draws()}", fingerprint.measure_tensors(carried)


def _new_and_boosted(task: Task, multiscale: Multiscale, coarse: int, fine: int) -> tuple[nn.Module, Moments]:
    """With made-up running means, so that every kind of boost is tried."""
    model = new_model(multiscale.on_grid(task, coarse), 0)
    moments = {
        name: {"exp_avg": parameter.detach(), "exp_avg_sq": parameter.detach().square()}
        for name, parameter in model.named_parameters()
    }
    return boosted(task, multiscale, model, moments, fine)
