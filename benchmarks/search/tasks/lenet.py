"""LeNet on a part of Fashion-MNIST, by SGD with momentum, on the product's own loop and fused engine."""

from functools import cache

import lrsearch
from benchmarks.search.tasks.task import EPOCHS, Diverged, Epoch, Params, Problem, Task, Training
from lrsearch.config.runs import RunSpec
from lrsearch.config.training import TrainingSettings
from lrsearch.schedules import Range, Schedule
from lrsearch.training.loop import Pack
from lrsearch_lenet.tasks import lenet

IMAGES, VALIDATION_IMAGES, BATCH_SIZE = 4_096, 2_500, 64


@cache
def _smaller_lenet() -> lrsearch.Task:
    whole = lenet()
    return whole.keeping_kernels(
        train=tuple(part[:IMAGES] for part in whole.train),
        validation=tuple(part[:VALIDATION_IMAGES] for part in whole.validation),
    )


def train(schedule: Schedule, params: Params, seed: int, epochs: int) -> Training:
    settings = TrainingSettings.read({"epochs": epochs, "batch_size": BATCH_SIZE}).for_optimizer(None)
    pack = Pack(_smaller_lenet(), settings, "cpu")
    run = pack.add(RunSpec(schedule, seed, params))
    while not run.finished:
        pack.train_epoch()
        if run.error:
            raise run.error
        if run.diverged or run.dead:
            raise Diverged
        last = run.history[-1]
        yield Epoch(last.loss, last.score, last.averaged_score, run.schedule)

    def test() -> float:
        if (score := pack.test(run)) is None:
            raise Diverged
        return score

    return test


TASK = Task(
    name="lenet",
    problem=Problem(
        metric="accuracy",
        direction="maximize",
        optimizer="SGD",
        peak=Range(1e-3, 1.0, log=True),
        params={"weight_decay": Range(1e-5, 1e-2, log=True)},
        updates=EPOCHS * IMAGES // BATCH_SIZE,
    ),
    train=train,
    trivial_score=0.1,
)
