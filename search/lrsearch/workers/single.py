"""One run, in the calling process, through the same loop as every trial."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn

from lrsearch.config.params import usual_values
from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.integrations.first_run import first_run
from lrsearch.integrations.loop import Loop
from lrsearch.jobs.checkpoints import checkpoint_root
from lrsearch.outputs import WEIGHTS, write_output
from lrsearch.records.accuracy import AccuracyNames, with_accuracy
from lrsearch.records.epochs import EpochResult
from lrsearch.results.scores import ScoreFormat
from lrsearch.schedules import Schedule
from lrsearch.store.study import StoredStudy
from lrsearch.training.devices import assign_devices, is_better_on_cores, usable_devices
from lrsearch.training.faults import users_code
from lrsearch.training.loop import Pack
from lrsearch.training.preflight import preflight
from lrsearch.training.runs import serialised
from lrsearch.training.staging import held, open_device
from lrsearch.training.task import Task
from lrsearch.workers.loops.from_file import load_loop, showing_only
from lrsearch.workers.loops.setup import check_behaviour
from lrsearch.workers.loops.worker import ENGINE
from lrsearch.workers.tasks import check_task, load_allowed_task, summarise


@dataclass(frozen=True)
class Training(AccuracyNames):
    """The outcome of `lrsearch.train`."""

    schedule: Schedule
    seed: int
    metric: str
    scored_on: str
    device: str
    engine: str
    params: dict[str, Any]
    epochs: list[SimpleNamespace]
    """Each one's figures, as attributes."""
    diverged: bool
    test_score: float | None
    model: nn.Module | None
    """A loop keeps its own."""
    dead: bool
    """Whether the model gives one answer to every example."""
    score_text: ScoreFormat

    @property
    def score(self) -> float | None:
        """The score of the final weights, on the data that `scored_on` names."""
        return None if self.diverged else self.epochs[-1].score

    def save(self, path: str | Path) -> None:
        """Write the weights, for `model.load_state_dict(torch.load(path))`."""
        if self.diverged:
            raise LrsearchError("The run diverged, so it has no weights worth saving.")
        if self.model is None:
            raise LrsearchError("A loop keeps its model to itself. Save it from within the function.")
        write_output(Path(path), serialised(self.model.state_dict()), *WEIGHTS)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        plain = (
            "seed",
            "params",
            "metric",
            "scored_on",
            "device",
            "engine",
            "diverged",
            "dead",
            "score",
            "test_score",
        )
        data = {"schedule": self.schedule.to_dict(), **{name: getattr(self, name) for name in plain}}
        return with_accuracy(data, self.metric) | {"epochs": [vars(epoch) for epoch in self.epochs]}


def train_once(
    settings: Settings,
    task_file: str | None,
    make_spec: Callable[[Settings], RunSpec],
    requested: str,
    notify: Callable[[str], None],
    options: Mapping[str, Any],
    must_match: StoredStudy | None = None,
) -> Training:
    """`options` supplies any secrets that `settings` lacks."""
    [device] = usable_devices(requested, 1, notify)
    with _one_thread():
        task, settings = load_allowed_task(settings, task_file, options)
        spec = make_spec(settings)
        if is_better_on_cores(requested, task, settings.training):
            device = "cpu"
        task = held(task, open_device(device))
        if must_match:
            _check_against(
                must_match,
                task if must_match.settings.options == settings.options else None,
                task_file,
                options,
                device,
            )
        notes = preflight(task, settings.training, device, spec.params)
        pack = Pack(task, settings.training, device, params=spec.params)
        untrained = pack.rehearse([spec.seed], test=True).untrained
        for note in notes + pack.notes:
            notify(note)
        with users_code("training"):
            run = pack.add(spec)
            while not run.finished:
                pack.train_epoch()
                if run.error:
                    raise run.error
                score_text = ScoreFormat([*(epoch.score for epoch in run.history[-1:]), *untrained])
                if not run.diverged:
                    last, epoch = (
                        run.history[-1],
                        f"{len(run.history)}/{spec.length or settings.training.epochs}",
                    )
                    epoch += "".join(f", {k} {v:.3g}" for k, v in last.more.items() if k != "updates")
                    loss = ScoreFormat([last.loss])(last.loss)
                    notify(f"Epoch {epoch}: loss {loss}, {task.metric_name} {score_text(last.score)}")
            test_score = pack.test(run)
        return Training(
            schedule=run.schedule,
            seed=spec.seed,
            metric=task.metric_name,
            scored_on=settings.training.scored_on,
            device=device,
            engine=pack.engine_name,
            params=(must_match.settings.chosen(spec.params) if must_match else {})
            | settings.chosen(spec.params),
            epochs=[
                SimpleNamespace(**with_accuracy(each.figures(), task.metric_name)) for each in run.history
            ],
            diverged=run.diverged,
            dead=run.dead,
            score_text=score_text,
            test_score=test_score,
            model=pack.model(run),
        )


def train_loop_once(
    settings: Settings,
    file: str | None,
    spec: RunSpec,
    requested: str,
    notify: Callable[[str], None],
    must_match: StoredStudy | None = None,
) -> Training:
    metric, [device] = settings.metric or "score", assign_devices(requested, 1)

    def hear(result: EpochResult) -> bool:
        where = f"{result.more['step']}/{result.more['total_steps']}"
        notify(f"Step {where}: {metric} {ScoreFormat([result.score])(result.score)}")
        return False

    with _one_thread(), showing_only(device), users_code("running its loop"):
        loop = load_loop(settings, file)
        if must_match:
            stored = Loop(loop.function, must_match.settings, checkpoint_root())
            check_behaviour(must_match, stored, first_run(stored, must_match.definition.task.short_length))
        run = loop.run_aside(spec, hear=hear)
    return Training(
        schedule=run.feedback.schedule,
        seed=spec.seed,
        metric=metric,
        scored_on=settings.training.scored_on,
        device=device,
        engine=ENGINE,
        params=dict(spec.params),
        epochs=[SimpleNamespace(**with_accuracy(each.figures(), metric)) for each in run.history],
        diverged=run.diverged,
        dead=False,
        score_text=ScoreFormat(each.score for each in run.reports[-1:]),
        test_score=None,
        model=None,
    )


def _check_against(
    study: StoredStudy, task: Task | None, task_file: str | None, options: Mapping[str, Any], device: str
) -> None:
    """What is overridden may differ. The task that the study's own settings make may not."""
    settings = study.definition.first_settings
    task = task or held(load_allowed_task(settings, task_file, options)[0], open_device(device))
    pack = Pack(task, settings.training, device, params=usual_values(settings.run_params()))
    check_task(study, summarise(task, settings, pack, device, []), pack, device)


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in a worker: more threads would sum in another order, and a trial would not repeat exactly."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
