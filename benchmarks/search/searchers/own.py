"""lrsearch's own search, through its job queue: all families, no confirmation."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

import lrsearch
from benchmarks.search.tasks.task import Diverged, Problem
from benchmarks.search.trainer import Answer, Pick, Trainer
from lrsearch.config.settings import Settings
from lrsearch.config.spaces import write_space
from lrsearch.errors import LrsearchError
from lrsearch.jobs.queue import Job, JobQueue
from lrsearch.records.carried import Carried
from lrsearch.records.definition import TaskSummary
from lrsearch.records.epochs import EpochResult
from lrsearch.records.trials import Outcome
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.carrying import starting_peaks
from lrsearch.strategy.sampling import Sampling

NAME = "benchmark"


def own_search(
    trainer: Trainer, budgets: Sequence[int], pack: int = 1, carried: Carried | None = None
) -> dict[int, Answer]:
    """Its plan depends on the budget, so each gets a study of its own."""
    return {budget: search(trainer.anew(), budget, pack, carried)[0] for budget in budgets}


def search(
    trainer: Trainer, budget: int, pack: int = 1, carried: Carried | None = None
) -> tuple[Answer, Carried | None]:
    """The answer, and what the study could pass on."""
    with searched_study(trainer, budget, pack, carried) as study:
        pick = _pick(str(study.database), trainer)
        return trainer.answer(pick), pick and Sampling(study.definition).to_carry(Agenda(study), NAME)


@contextmanager
def searched_study(
    trainer: Trainer, budget: int, pack: int = 1, carried: Carried | None = None
) -> Iterator[StoredStudy]:
    settings, summary = _settings(trainer, budget), _summary(trainer.problem, trainer.untrained())
    # The peaks are a guess that the user has not fixed.
    peaks = starting_peaks(carried, settings, summary) if carried else trainer.problem.peak
    with TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/studies.db")) as database:
        study = StoredStudy.create(database, NAME, settings, summary, peaks, carried)
        with JobQueue(study, "cpu", "benchmark") as queue:
            _work(queue, trainer, pack)
        yield study


def _settings(trainer: Trainer, budget: int) -> Settings:
    problem = trainer.problem
    searched = {name: write_space(space) for name, space in problem.params.items()}
    written = {
        "budget": budget,
        "seed": trainer.repeat,
        "training": {"epochs": problem.epochs, **searched},
        "confirm": {"seeds": 0},
    }
    # Only the signature is read: every task brings an optimizer that takes a weight decay.
    return Settings.read(written).for_optimizer(lambda model, weight_decay=0.0: None)


def _summary(problem: Problem, untrained: list[float]) -> TaskSummary:
    return TaskSummary(
        metric=problem.metric,
        direction=problem.direction,
        updates=problem.updates,
        fingerprint={},
        is_accuracy=problem.metric == "accuracy",
        untrained=untrained,
        own_optimizer=problem.optimizer,
    )


def _work(queue: JobQueue, trainer: Trainer, pack: int) -> None:
    """Up to `pack` runs at once, an epoch at a time, as that many equal workers would train them."""
    runs: list[Iterator[bool]] = []
    while True:
        jobs = queue.take(pack - len(runs), wait=True) if runs else queue.wait_for(pack)
        if not (runs := runs + [_train(job, trainer) for job in jobs]):
            return
        runs = [run for run in runs if next(run, False)]


def _train(job: Job, trainer: Trainer) -> Iterator[bool]:
    """Yields after each epoch but the last."""
    spec, problem = job.spec, trainer.problem
    params = {name: spec.params[name] for name in problem.params}
    more = {"updates": problem.updates // problem.epochs}
    try:
        for epoch in trainer.train(spec.schedule, params, spec.seed, spec.length):
            job.report(EpochResult(epoch.loss, epoch.score, epoch.averaged_score, 0.0, more))
            if job.should_stop():
                break
            if len(job.history) < (spec.length or problem.epochs):
                yield True
    except Diverged:
        job.finish(Outcome.DIVERGED)
    else:
        job.finish(replay=None if epoch.replay == spec.schedule else epoch.replay)


def _pick(storage: str, trainer: Trainer) -> Pick | None:
    try:
        best = lrsearch.best(NAME, storage)
    except LrsearchError:
        if trainer.best_finished():
            raise
        return None
    return Pick(best.schedule, {name: best.params[name] for name in trainer.problem.params})
