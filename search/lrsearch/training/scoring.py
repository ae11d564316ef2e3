"""Applies a task's metric to the runs of an engine, each apart from the others."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

from lrsearch.errors import LrsearchError
from lrsearch.training.arguments import outputs_first
from lrsearch.training.data import Reader, hold, read, spread
from lrsearch.training.engines.base import Engine
from lrsearch.training.faults import described, users_code
from lrsearch.training.models import loss_on
from lrsearch.training.randomness import CPU, seeded
from lrsearch.training.task import Data, Task, accuracy, class_dimensions

_ROUNDING = 1e-6
_PROBED_EXAMPLES = 64
_TRIED_EXAMPLES = 4
GIVES_NAN = "The data that scores a task must not give NaN, but its outputs or targets hold one."


@dataclass(frozen=True)
class Score:
    value: float
    """NaN if an output is, whatever the metric would make of that, or if there is an `error`."""
    ignores_input: bool = False
    """The model gave one answer to all the examples, though they ask for different ones."""
    error: BaseException | None = None
    """What the metric raised."""
    has_nan_output: bool = False

    def checked(self) -> float:
        if self.error:
            raise self.error
        return self.value


class Scorer:
    """Scores one data set."""

    def __init__(self, task: Task, data: Data, batch_size: int, device: torch.device) -> None:
        self._task = task
        self._metric = outputs_first(task.metric)
        self._device = device
        self._counting: tuple[int, Tensor] | None = None
        with users_code("reading the data that scores it"):
            self._data = hold(data, device)
            if isinstance(self._data, tuple):
                self._targets = self._data[1].cpu()
            else:
                # Under the seed of `outputs`, so that a random crop's target still belongs to its input.
                with seeded(0, device):
                    batches = Reader(self._data, device).in_order(batch_size)
                    self._targets = torch.cat([targets.cpu() for _, targets in batches])

    def scores(self, engine: Engine, weights: Tensor, slots: Collection[int]) -> dict[int, Score]:
        with seeded(0, self._device):
            outputs = engine.predict(self._data, weights)
        return self._judged(outputs, slots)

    def predict_some(self, engine: Engine, count: int) -> Tensor:
        with seeded(0, self._device):
            return engine.predict(read(self._data, spread(self._data, count)), engine.weights()).cpu()

    def try_metric(self, engine: Engine) -> None:
        """On all the targets, at the price of a few outputs, which are repeated."""
        some = self.predict_some(engine, _TRIED_EXAMPLES)
        outputs = some[:, torch.arange(len(self._targets)) % some.shape[1]]
        if self._judged(outputs, [0])[0].error:  # Perhaps only because they repeat.
            self.scores(engine, engine.weights(), [0])[0].checked()

    def _judged(self, outputs: Tensor, slots: Collection[int]) -> dict[int, Score]:
        lost = outputs.isnan().reshape(len(outputs), -1).any(dim=1).tolist()
        scores = dict.fromkeys(slots, Score(math.nan, has_nan_output=True))
        sound = [slot for slot in slots if not lost[slot]]
        if self._task.metric is accuracy:
            found = self._accuracies(outputs)
            return scores | {slot: found[slot] for slot in sound}
        outputs = outputs.cpu()
        return scores | {slot: self._score(outputs[slot]) for slot in sound}

    def _score(self, outputs: Tensor) -> Score:
        alike = are_alike(outputs) and self._examples_differ(self._targets)
        try:
            # A copy, as a metric may write to its arguments.
            return Score(one_number(self._metric(outputs, self._targets.clone())), alike)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            return Score(math.nan, error=error)

    def _accuracies(self, outputs: Tensor) -> list[Score]:
        """Counted on the device, for the whole pack at once."""
        targets = self._targets.to(outputs.device)
        if self._counting is None:
            dimension, counted = _how_to_count(self._task, outputs[0], self._targets)
            self._counting = dimension, counted.to(outputs.device)
        dimension, counted = self._counting
        labels = targets.flatten()[counted]
        answers = outputs.argmax(dim=1 + dimension).flatten(1)[:, counted]
        hits, alike = (answers == labels).sum(dim=1).tolist(), (answers == answers[:, :1]).all(dim=1).tolist()
        differ = any(alike) and self._examples_differ(labels)
        return [Score(n / len(labels), same and differ) for n, same in zip(hits, alike, strict=True)]

    def _examples_differ(self, targets: Tensor) -> bool:
        return not (are_alike(targets) or (isinstance(self._data, tuple) and are_alike(self._data[0])))


def are_alike(rows: Tensor) -> bool:
    """Whether all rows are the same, but for rounding."""
    tolerance = _ROUNDING * float(rows[0].abs().nan_to_num(0, 0, 0).max()) if rows.is_floating_point() else 0
    # The last alone nearly always settles it.
    return all(torch.allclose(some, rows[:1], rtol=0, atol=tolerance) for some in (rows[-1:], rows))


def one_number(score: object) -> float:
    try:
        return float(score)  # type: ignore[arg-type]
    except TypeError, ValueError, RuntimeError:
        raise LrsearchError(f"Task.metric must return one number; got {described(score)}.") from None


def _how_to_count(task: Task, outputs: Tensor, targets: Tensor) -> tuple[int, Tensor]:
    """The classes' dimension, and the places of the labels that are no padding, as the loss has them."""

    def slopes(labels: Tensor) -> Tensor:
        # On the CPU: on a GPU, a label that the loss refuses would end the process.
        blank = torch.zeros(len(labels), *outputs.shape[1:], dtype=outputs.dtype, requires_grad=True)
        return torch.autograd.grad(loss_on(task, CPU)(blank, labels.clone()), blank)[0]

    def is_heeded(gradient: Tensor) -> Tensor:
        """However the loss was told of its `ignore_index`, such a label favours no class over another."""
        return gradient.amin(dim=dimension) < gradient.amax(dim=dimension)

    dimension, *others = class_dimensions(outputs, targets)
    by_row = targets.reshape(len(targets), -1)
    extremes = torch.stack([by_row.amin(dim=1).argmin(), by_row.amax(dim=1).argmax()])
    counted, labels = (
        targets >= 0,
        targets[torch.cat([extremes, spread((targets, targets), _PROBED_EXAMPLES)])],
    )
    with suppress(Exception), torch.enable_grad(), seeded(0):
        gradient = slopes(labels)
        dimension = max([dimension, *others], key=lambda at: int((gradient.argmin(dim=at) == labels).sum()))
        heeded = labels[is_heeded(gradient)]
        for label in set(labels.flatten().tolist()) - set(heeded.tolist()) if len(heeded) else ():
            # By itself, since a loss may only have passed it over for harder examples.
            if not is_heeded(slopes(torch.full_like(labels, label))).any():
                counted &= targets != label
    if not counted.any():
        raise LrsearchError("Accuracy has nothing to count: every label that scores the task is padding.")
    return dimension, counted.flatten().nonzero()[:, 0]
