"""A model and its data."""

from collections.abc import Callable, Sized
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer
from torch.utils.data import Dataset, IterableDataset

from lrsearch.errors import OWN_LOOP, LrsearchError, unknown_name
from lrsearch.training.extension import Extension

if TYPE_CHECKING:
    from lrsearch.multiscale.task import Multiscale
    from lrsearch.training.engines.base import MakeEngine

type Data = tuple[Tensor, Tensor] | Dataset[Any]

_NO_EXTENSION = Extension()


def accuracy(outputs: Tensor, targets: Tensor) -> float:
    """The share of labels at which the output is largest. Negative ones are padding, and do not count."""
    answers = outputs.argmax(dim=class_dimensions(outputs, targets)[0])
    return int((answers == targets).sum()) / int((targets >= 0).sum())


def class_dimensions(outputs: Tensor, targets: Tensor) -> list[int]:
    """Where the shapes allow the classes to be: second, as torch's losses have them, or last."""
    shape = outputs.shape
    places = dict.fromkeys([1, outputs.ndim - 1] if outputs.ndim > 1 else [])
    fitting = [at for at in places if shape[at] > 1 and targets.shape == shape[:at] + shape[at + 1 :]]
    if not fitting:
        raise LrsearchError(
            "The default metric, accuracy, needs one output per class and one label per example; got outputs "
            f"{tuple(outputs.shape)} and targets {tuple(targets.shape)}. For anything else, give the Task "
            'a loss, a metric and its direction, such as loss=mse_loss, metric=l1_loss, direction="minimize".'
        )
    return fitting


@dataclass(frozen=True, kw_only=True)
class Task:
    """What a study trains. Its `model`, `loss` and `optimizer` each get the `[params]` that they name."""

    model: Callable[..., nn.Module]
    """Makes a new model. torch's generator is seeded for the run before each call."""
    train: Data
    """`(inputs, targets)` tensors, or a map-style dataset of `(input, target)` pairs."""
    validation: Data
    """Scores every trial."""
    test: Data | None = None
    """Reported by confirmation and `train`. It decides nothing."""
    optimizer: Callable[..., Optimizer] | None = None
    """Makes a model's optimizer, in place of the study file's. Its highest `lr` follows the schedule."""
    loss: Callable[..., Tensor] = cross_entropy
    """The mean loss of a batch, from outputs and targets."""
    metric: Callable[[Tensor, Tensor], float | Tensor] = accuracy
    """The score of a whole data set, from outputs and targets."""
    direction: Literal["maximize", "minimize"] | None = None
    """Whether a larger or a smaller metric is better. Any metric but the default needs it."""
    prepare: Callable[[Tensor], Tensor] | None = None
    """Applied to each batch of inputs on the device, so that images can be stored as bytes."""
    fused: MakeEngine | None = None
    """Makes a CPU engine written for this very model, loss and `prepare`."""
    fused_pack: MakeEngine | None = None
    """The same for a pack of runs on CUDA."""
    multiscale: Multiscale | None = None
    """Lets a run begin on a coarser grid."""
    _fused_for: tuple[object, ...] = field(default=(), repr=False)

    def __new__(cls, *positional: object, **given: object) -> Self:
        """People look for a trainer's options here, such as a collate function or clipping."""
        known = [each.name for each in fields(cls) if not each.name.startswith("_")]
        for name in given.keys() - {each.name for each in fields(cls)}:
            raise LrsearchError(f"{unknown_name('field of Task', name, known)} {OWN_LOOP}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        if isinstance(self.model, nn.Module):
            raise LrsearchError(
                "Task.model must make a new model for each run: pass a class or a function, such as "
                f"model=lambda: {type(self.model).__name__}(...), not a model that is already built."
            )
        is_class = isinstance(self.optimizer, type) and issubclass(self.optimizer, Optimizer)
        if is_class or isinstance(self.optimizer, Optimizer | str):
            raise LrsearchError(
                "Task.optimizer must make a new optimizer for each run's model, as in "
                "optimizer=lambda model: torch.optim.Adam(model.parameters())."
            )
        for name in ("model", "loss", "metric", "prepare", "optimizer"):
            value = getattr(self, name)
            if not callable(value) and (name not in ("prepare", "optimizer") or value is not None):
                raise LrsearchError(f"Task.{name} must be a function; got {value!r}.")
            if isinstance(value, type) and name != "model":
                raise LrsearchError(f"Task.{name} must be a function, not a class: write {value.__name__}().")
        if self.direction is None and self.metric is not accuracy:
            raise LrsearchError(
                f'Say which way {self.metric_name} is better: direction="maximize" or direction="minimize".'
            )
        if self.direction == "minimize" and self.metric is accuracy:
            raise LrsearchError(
                'direction="minimize" would search for the worst accuracy. Give the metric to minimise too, '
                "such as metric=cross_entropy."
            )
        if self.direction not in (None, "maximize", "minimize"):
            raise LrsearchError(unknown_name("Task.direction", str(self.direction), ("maximize", "minimize")))
        if not isinstance(self.multiscale, Extension | None):
            raise LrsearchError(f"Task.multiscale must be an lrsearch.Multiscale; got {self.multiscale!r}.")
        _check_data("train", self.train)
        _check_data("validation", self.validation)
        if self.test is not None:
            _check_data("test", self.test)
        self._drop_outdated_kernels()

    def _drop_outdated_kernels(self) -> None:
        """Kernels would ignore a part that `dataclasses.replace` has changed, so such a copy has none."""
        parts = (self.model, self.loss, self.prepare, self.multiscale)
        if self._fused_for and self._fused_for != parts:
            vars(self).update(fused=None, fused_pack=None)
        vars(self).update(_fused_for=parts if self.fused or self.fused_pack else ())

    def keeping_kernels(self, **changes: Any) -> Task:
        """A changed copy that the same kernels can train."""
        return replace(self, _fused_for=(), **changes)

    @property
    def extension(self) -> Extension:
        return self.multiscale or _NO_EXTENSION

    def with_model_params(self, model: Callable[..., nn.Module], values: dict[str, Any]) -> Task:
        """With `model` in place of its own, which differs by these keywords."""
        return replace(
            self, model=model, multiscale=self.multiscale and self.multiscale.with_model_params(values)
        )

    @property
    def goal(self) -> Literal["maximize", "minimize"]:
        """`direction`, with its default filled in."""
        return self.direction or "maximize"

    @property
    def metric_name(self) -> str:
        """What to call the metric in tables and on axes."""
        metric = self.metric.func if isinstance(self.metric, partial) else self.metric
        name: str = getattr(metric, "__name__", type(metric).__name__)
        return name if name.isidentifier() else "metric"


def _check_data(name: str, data: object) -> None:
    rule = f"Task.{name} must be a tuple of two tensors, (inputs, targets), or a map-style Dataset"
    if isinstance(data, tuple):
        if len(data) != 2 or not all(isinstance(part, Tensor) for part in data):
            kinds = ", ".join(type(part).__name__ for part in data[:4])
            raise LrsearchError(f"{rule}; got ({kinds}). torch.as_tensor converts arrays and lists.")
        if any(part.ndim == 0 for part in data) or len(data[0]) != len(data[1]):
            raise LrsearchError(
                f"Task.{name} needs one target for each input, along the first dimension; "
                f"got inputs {tuple(data[0].shape)} and targets {tuple(data[1].shape)}."
            )
        count = len(data[0])
    elif isinstance(data, Dataset) and isinstance(data, Sized) and not isinstance(data, IterableDataset):
        count = len(data)
    else:
        raise LrsearchError(
            f"{rule} (a torch.utils.data.Dataset with __len__ and __getitem__); got {type(data).__name__}. "
            + OWN_LOOP
        )
    if count == 0:
        raise LrsearchError(f"Task.{name} needs at least one example; it is empty.")
