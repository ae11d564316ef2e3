"""A worker's way into a study. Everything is checked before anything is written."""

from collections.abc import Callable
from dataclasses import dataclass

from lrsearch.config.settings import Settings
from lrsearch.config.spaces import point_in
from lrsearch.results.standing import Standing
from lrsearch.schedules import Range
from lrsearch.study.database import Database
from lrsearch.study.stored import StoredStudy
from lrsearch.training.devices import assign_devices, is_better_on_cores
from lrsearch.training.loop import Pack
from lrsearch.training.peak_range import find_peak_range
from lrsearch.training.preflight import preflight
from lrsearch.training.task import Task
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.tasks import load_allowed_task, summarise

LEAST_ROUNDS = 8
"""By default, a machine's packs together hold at most this part of the budget, so that the search learns."""


@dataclass(frozen=True)
class Post:
    """What a worker needs to begin."""

    study: StoredStudy
    pack: Pack
    devices: list[str]
    """This worker's, and then those of the workers that are to start next."""

    @property
    def device(self) -> str:
        return self.devices[0]


def join(assignment: Assignment, notify: Callable[[str], None]) -> Post:
    database, name = Database(assignment.storage), assignment.name
    devices = (
        assign_devices(assignment.device, assignment.workers) if assignment.leads else [assignment.device]
    )

    existing: StoredStudy | None
    if assignment.settings is None:
        existing = database.patiently(lambda: StoredStudy.open(database, name), notify)
        settings = existing.settings
    else:
        existing = database.patiently(lambda: StoredStudy.find(database, name), notify)
        settings = Settings.read(assignment.settings)
    results = 0
    if existing:
        existing.header.check_settings(existing.name, settings)
        database.patiently(existing.refresh, notify)
        results = len(Standing(existing).search.results)

    task = load_allowed_task(settings, assignment.task)
    if is_better_on_cores(assignment.device, task, settings.training):
        devices = assign_devices("cpu", assignment.workers)
    device = devices[0]
    if assignment.leads:
        preflight(task, settings.training, device)
    most_runs = pack_limit(settings, results, assignment.workers or len(devices))
    pack = Pack(task, settings.training, device, most_runs)
    summary = summarise(task, pack)

    if existing:
        study = existing
    else:
        peak = _peak(settings, task, device, notify)
        study = database.patiently(
            lambda: StoredStudy.create(database, name, settings, summary, peak), notify
        )
    study.header.check_task(study.name, summary)
    if assignment.settings:
        database.patiently(lambda: study.adjust(settings, assignment.insisted), notify)
    database.patiently(study.refresh, notify)

    standing = Standing(study)
    return Post(study, pack, devices[: max(1, standing.search_left + standing.confirmation_left)])


def pack_limit(settings: Settings, results: int, workers: int) -> int:
    """The most runs worth packing, for one of a machine's `workers`. Memory may allow fewer."""
    named = len(settings.schedules.named)
    candidates = named + (settings.confirm.finalists + 2 if settings.trials else 0)
    limit = max(settings.trials + named - results, candidates * settings.confirm.seeds)
    if settings.training.pack != "auto":
        return max(1, min(limit, settings.training.pack))
    if settings.trials:
        limit = min(limit, settings.trials // LEAST_ROUNDS)
    return max(1, limit // workers)


def _peak(settings: Settings, task: Task, device: str, notify: Callable[[str], None]) -> float | Range:
    if settings.schedules.peak != "auto":
        return settings.schedules.peak
    training = settings.training
    momentum, weight_decay = point_in(training.momentum), point_in(training.weight_decay)
    found = find_peak_range(task, training, device, momentum, weight_decay, settings.seed)
    notify(f"The range test chose peaks from {found.low:.2g} to {found.high:.2g}.")
    return found
