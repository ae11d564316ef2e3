"""Checks a packed engine against the torch engine before any trial depends on it."""

import math
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor, nn

from lrsearch.config.optimizers import SETTINGS
from lrsearch.training.data import read, spread
from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.engines.packed import CannotPack
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.models import new_model
from lrsearch.training.randomness import seeded

# Wide enough for TF32 convolutions and for AdamW's first step, which is the sign of a rounded gradient.
# A wrong step is off by about its own size.
_TOLERANCE = 0.1
_RATE = 0.01
_PARAMS = {name: setting.default for name, setting in SETTINGS.items()}


def check_against_torch(engine: Engine, setup: EngineSetup) -> None:
    """Raise CannotPack unless one step of `engine`, beside a slot full of NaN, matches the torch engine's."""
    reference = TorchEngine(replace(setup, slots=1))
    poisoned = new_model(setup.task, 0)
    for parameter in poisoned.parameters():
        parameter.detach().fill_(math.nan)
    for slot in range(1, setup.slots):
        engine.start(slot, poisoned, _PARAMS)
    got = _one_step(engine, setup, setup.slots, seed=0)
    expected, again = (_one_step(reference, setup, 1, seed) for seed in (0, 1))
    for name, values in expected.items():
        # With dropout no two steps agree, so allow what the torch engine differs from itself.
        allowed = _TOLERANCE * values.abs().sum() + 3 * (again[name] - values).abs().sum()
        if not (got[name] - values).abs().sum() <= allowed:
            raise CannotPack(f"after one step its {name} differ from those of the torch engine")


def _one_step(engine: Engine, setup: EngineSetup, slots: int, seed: int) -> dict[str, Tensor]:
    """What slot 0 predicts at first, and how a step changes it."""
    task, batch_size = setup.task, setup.batch_size
    order = spread(task.train, batch_size).expand(slots, -1)
    rates = torch.full((slots, 1), _RATE, dtype=torch.float64)
    with seeded(seed, setup.device):
        # Not the template's seed, so that anything random that the slots wrongly share shows up.
        model = new_model(task, 1)
        before = _values(model)
        engine.start(0, model, _PARAMS)
        outputs = engine.predict(read(task.train, spread(task.train, 4 * batch_size)), engine.weights())
        engine.advance(order, rates)
    changes = {name: values - before[name] for name, values in _values(engine.model(0)).items()}
    return changes | {"outputs": _comparable([outputs[0].cpu()])}


def _values(model: nn.Module) -> dict[str, Tensor]:
    return {"weights": _comparable(model.parameters()), "buffers": _comparable(model.buffers())}


def _comparable(tensors: Iterable[Tensor]) -> Tensor:
    """All the values in one row, without the infinities that masks hold."""
    values = torch.cat([torch.zeros(0), *(tensor.detach().flatten().double() for tensor in tensors)])
    return values.nan_to_num(math.nan, posinf=0, neginf=0)
