"""The task `multiscale-mlp`."""

from functools import partial
from pathlib import Path

from torch.nn.functional import cross_entropy

from lrsearch.errors import LrsearchError
from lrsearch.multiscale.task import Multiscale
from lrsearch.training.engines.base import Engine, EngineSetup
from lrsearch.training.task import Task, accuracy
from lrsearch_lenet.multiscale import images, model
from lrsearch_lenet.options import one_of, whole
from lrsearch_lenet.tasks import TRAINING_IMAGES
lazy from lrsearch_lenet.multiscale.engine import FusedPerceptron


def multiscale_mlp(
    file: str | None = None,
    train: int | None = None,
    validation: int | None = None,
    split_seed: int = 0,
    outputs: str = "softmax",
    metric: str = "accuracy",
) -> Task:
    """A perceptron on grids of 8, 16 and 32, for Fashion-MNIST or for the `images` and `labels` in `file`.

    `train` and `validation` count examples. `outputs` is "softmax" or "sigmoid", and `metric` is "accuracy"
    or "recognised".
    """
    sigmoid = one_of("outputs", outputs, ("softmax", "sigmoid")) == "sigmoid"
    by_rule = one_of("metric", metric, ("accuracy", "recognised")) == "recognised"
    if file is not None and not (isinstance(file, str) and file.lower().endswith(".npz")):
        raise LrsearchError(f"options.file must be the path of an .npz file; got {file!r}.")
    data, test = images.fashion() if file is None else (images.read_npz(Path(file)), None)

    count = len(data[1])
    if train is None:
        train = TRAINING_IMAGES if file is None else count * 3 // 5
    train = whole("train", train, 1)
    if validation is None:
        validation = count - TRAINING_IMAGES if file is None else max(1, (count - train) // 2)
    training, scoring, rest = images.split(
        data, train, whole("validation", validation, 1), whole("split_seed", split_seed, 0)
    )

    perceptron = partial(model.perceptron, classes=int(data[1].max()) + 1)
    recognised = partial(model.recognised, sigmoid=sigmoid)
    return Task(
        model=partial(perceptron, model.FINEST),
        train=training,
        validation=scoring,
        test=test or (rest if len(rest[1]) else None),
        loss=model.sigmoid_cross_entropy if sigmoid else cross_entropy,
        metric=recognised if by_rule else accuracy,
        direction="maximize",
        prepare=partial(model.coarsen, grid=model.FINEST),
        fused=partial(_fused, sigmoid=sigmoid),
        multiscale=Multiscale(
            grids=model.GRIDS,
            model=perceptron,
            prepare=model.coarsen,
            boost=model.boost,
            recognised=recognised,
            units=model.hidden_units,
        ),
    )


def _fused(setup: EngineSetup, *, sigmoid: bool) -> Engine:
    return FusedPerceptron(setup, sigmoid=sigmoid)
