"""One run, in the calling process, through the same loop as every trial."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from lrsearch.config.runs import EpochResult, GridEpoch, RunSpec
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.outputs import WEIGHTS, write_output
from lrsearch.results.scores import ScoreFormat
from lrsearch.schedules import Schedule
from lrsearch.study.stored import StoredStudy
from lrsearch.training.devices import is_better_on_cores, usable_devices
from lrsearch.training.faults import users_code
from lrsearch.training.loop import Pack
from lrsearch.training.preflight import preflight
from lrsearch.training.runs import serialised
from lrsearch.training.staging import held, open_device
from lrsearch.workers.tasks import check_task, load_allowed_task, summarise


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
    dead: bool
    """Whether the model gives one answer to every example."""
    score_text: ScoreFormat

    @property
    def accuracy(self) -> float | None:
        """The score of the final weights, on the data that `scored_on` names."""
        return None if self.diverged else self.epochs[-1].accuracy

    def save(self, path: str | Path) -> None:
        """Write the weights, for `model.load_state_dict(torch.load(path))`."""
        if self.diverged:
            raise LrsearchError("The run diverged, so it has no weights worth saving.")
        write_output(Path(path), serialised(self.model.state_dict()), *WEIGHTS)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        plain = ("seed", "metric", "scored_on", "device", "engine", "diverged", "accuracy", "test_accuracy")
        return {
            "schedule": self.schedule.to_dict(),
            **{name: getattr(self, name) for name in plain},
            "dead": self.dead,
            "epochs": [asdict(epoch) for epoch in self.epochs],
        }


def train_once(
    settings: Settings,
    task_file: str | None,
    spec: RunSpec,
    requested: str,
    notify: Callable[[str], None],
    options: Mapping[str, Any],
    must_match: StoredStudy | None = None,
) -> Training:
    """`options` supplies any secrets that `settings` lacks."""
    [device] = usable_devices(requested, 1, notify)
    with _one_thread():
        task = load_allowed_task(settings, task_file, options)
        if is_better_on_cores(requested, task, settings.training):
            device = "cpu"
        task = held(task, open_device(device))
        notes = preflight(task, settings.training, device)
        pack = Pack(task, settings.training, device)
        if must_match:
            # What is overridden may differ. The task that the study's own settings make may not.
            own, stored, own_pack = task, must_match.settings, pack
            if stored.options != settings.options:
                own = held(load_allowed_task(stored, task_file, options), open_device(device))
            if own is not task or stored.training != settings.training:
                own_pack = Pack(own, stored.training, device)
            check_task(must_match, summarise(own, own_pack, device, []), own_pack, device)
            del own, own_pack
        untrained = pack.rehearse([spec.seed], test=True).untrained
        for note in notes + pack.notes:
            notify(note)
        with users_code("training"):
            run = pack.add(spec)
            while not run.finished:
                pack.train_epoch()
                if run.error:
                    raise run.error
                score_text = ScoreFormat([*(epoch.accuracy for epoch in run.history[-1:]), *untrained])
                if not run.diverged:
                    last, epoch = run.history[-1], f"{len(run.history)}/{settings.training.epochs}"
                    if isinstance(last, GridEpoch):
                        epoch += f", grid {last.grid}, {last.recognised:.1%} recognised"
                    loss = ScoreFormat([last.loss])(last.loss)
                    notify(f"Epoch {epoch}: loss {loss}, {task.metric_name} {score_text(last.accuracy)}")
            test_accuracy = pack.test(run)
        return Training(
            schedule=run.schedule,
            seed=spec.seed,
            metric=task.metric_name,
            scored_on=settings.training.scored_on,
            device=device,
            engine=pack.engine_name,
            epochs=run.history,
            diverged=run.diverged,
            dead=run.dead,
            score_text=score_text,
            test_accuracy=test_accuracy,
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
