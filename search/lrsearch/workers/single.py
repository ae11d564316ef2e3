"""One run, in the calling process, through the same loop as every trial."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from lrsearch.config.runs import EpochResult, GridEpoch, RunSpec
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Schedule
from lrsearch.study.stored import StoredStudy
from lrsearch.training.devices import assign_devices, is_better_on_cores
from lrsearch.training.loop import Pack
from lrsearch.training.preflight import preflight
from lrsearch.training.runs import serialised
from lrsearch.workers.tasks import load_allowed_task, summarise


@dataclass(frozen=True)
class Training:
    """The outcome of `lrsearch.train`."""

    schedule: Schedule
    seed: int
    metric: str
    scored_on: str
    device: str
    engine: str
    epochs: list[EpochResult]
    diverged: bool
    test_accuracy: float | None
    model: nn.Module

    @property
    def accuracy(self) -> float | None:
        """The score of the final weights, on the data that `scored_on` names."""
        return None if self.diverged else self.epochs[-1].accuracy

    def save(self, path: str | Path) -> None:
        """Write the weights, for `model.load_state_dict(torch.load(path))`."""
        if self.diverged:
            raise LrsearchError("The run diverged, so it has no weights worth saving.")
        try:
            Path(path).write_bytes(serialised(self.model.state_dict()))
        except OSError as error:
            raise LrsearchError(f"Cannot write {path}: {error.strerror}.") from None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        plain = ("seed", "metric", "scored_on", "device", "engine", "diverged", "accuracy", "test_accuracy")
        return {
            "schedule": self.schedule.to_dict(),
            **{name: getattr(self, name) for name in plain},
            "epochs": [asdict(epoch) for epoch in self.epochs],
        }


def train_once(
    settings: Settings,
    task_file: str | None,
    spec: RunSpec,
    requested: str,
    notify: Callable[[str], None],
    must_match: StoredStudy | None = None,
) -> Training:
    [device] = assign_devices(requested, 1)
    with _one_thread():
        task = load_allowed_task(settings, task_file)
        if is_better_on_cores(requested, task, settings.training):
            device = "cpu"
        preflight(task, settings.training, device)
        pack = Pack(task, settings.training, device)
        if must_match:
            must_match.header.check_task(must_match.name, summarise(task, pack))
        for note in pack.notes:
            notify(note)
        run = pack.add(spec)
        while not run.finished:
            pack.train_epoch()
            if not run.diverged:
                last, epoch = run.history[-1], f"{len(run.history)}/{settings.training.epochs}"
                if isinstance(last, GridEpoch):
                    epoch += f", grid {last.grid}, {last.recognised:.1%} recognised"
                notify(f"Epoch {epoch}: loss {last.loss:.4f}, {task.metric_name} {last.accuracy:.4f}")
        return Training(
            schedule=run.schedule,
            seed=spec.seed,
            metric=task.metric_name,
            scored_on=settings.training.scored_on,
            device=device,
            engine=pack.engine_name,
            epochs=run.history,
            diverged=run.diverged,
            test_accuracy=pack.test(run),
            model=pack.model(run),
        )


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in a worker: more threads would sum in another order, and a trial would not repeat exactly."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
