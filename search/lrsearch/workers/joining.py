"""A worker's way into a study. Everything is checked before anything is written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lrsearch.config.settings import Settings
from lrsearch.config.spaces import point_in
from lrsearch.results.standing import Standing
from lrsearch.schedules import Range
from lrsearch.schedules.parameters import TINY
from lrsearch.study import tables
from lrsearch.study.database import Database
from lrsearch.study.stored import StoredStudy
from lrsearch.training.devices import assign_devices, is_better_on_cores, usable_devices
from lrsearch.training.loop import Pack
from lrsearch.training.peak_range import find_peak_range
from lrsearch.training.preflight import preflight
from lrsearch.training.staging import held, open_device
from lrsearch.training.task import Task
from lrsearch.workers.assignment import Assignment, Death
from lrsearch.workers.tasks import check_task, load_allowed_task, summarise, untrained_seeds

LEAST_ROUNDS = 8
"""By default, a machine's packs together hold at most this part of the budget, so that the search learns."""


@dataclass(frozen=True)
class Post:
    """What a worker needs to begin."""

    study: StoredStudy
    pack: Pack
    devices: list[str]
    """This worker's, and then those of the workers that are to start next."""
    epoch_seconds: float
    deaths: list[Death]
    options: dict[str, Any] = field(repr=False)

    @property
    def device(self) -> str:
        return self.devices[0]


def join(assignment: Assignment, notify: Callable[[str], None]) -> Post:
    database, name = Database(assignment.storage), assignment.name
    devices = [assignment.device]
    if assignment.leads:
        devices = usable_devices(assignment.device, assignment.workers, notify)

    existing: StoredStudy | None
    if assignment.settings is None:
        existing = database.patiently(lambda: StoredStudy.open(database, name), notify)
        settings = existing.settings
    else:
        existing = database.patiently(lambda: StoredStudy.find(database, name), notify)
        settings = Settings.read(assignment.settings)
    database.check_writable()
    # Optuna refuses tables of another version, which is best learnt before the task has been loaded.
    database.patiently(lambda: tables.has_tables(database) and database.storage, notify)
    results = 0
    if existing:
        existing.header.check_settings(existing.name, settings)
        database.patiently(existing.refresh, notify)
        results = len(Standing(existing).search.results)

    options = assignment.options or settings.options
    task = load_allowed_task(settings, assignment.task, options)
    if is_better_on_cores(assignment.device, task, settings.training):
        devices = assign_devices("cpu", assignment.workers)
    device = devices[0]
    task = held(task, open_device(device))
    for note in preflight(task, settings.training, device) if assignment.leads else ():
        notify(note)
    most_runs = pack_limit(settings, results, assignment.workers or len(devices))
    pack = Pack(task, settings.training, device, most_runs)
    is_known = existing and existing.header.task.fingerprint is not None
    rehearsal = pack.rehearse(untrained_seeds(settings)[: 1 if is_known else None], test=not is_known)
    summary = summarise(task, pack, device, rehearsal.untrained)

    if existing:
        study = existing
    else:
        peak = _peak(settings, task, device, notify)
        study = database.patiently(
            lambda: StoredStudy.create(database, name, settings, summary, peak), notify
        )
    check_task(study, summary, pack, device)
    if study.header.task.fingerprint is None:
        database.patiently(lambda: study.adopt_task(summary), notify)
    if assignment.settings:
        database.patiently(lambda: study.adjust(settings, assignment.insisted), notify)
    database.patiently(study.refresh, notify)

    standing = Standing(study)
    if assignment.leads and not standing.search_left + standing.confirmation_left:
        notify(f"Nothing was trained: the study {study.name!r} is done, and this is its stored answer.")
    devices = devices[: max(1, standing.search_left + standing.confirmation_left)]
    deaths = [Death(*death) for death in assignment.deaths]
    return Post(study, pack, devices, rehearsal.epoch_seconds, deaths, options)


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
    if isinstance(settings.schedules.peak, float | Range):
        return settings.schedules.peak
    if not settings.trials and not settings.schedules.peak:  # Should it get some, they start from these.
        peaks = [schedule.peak for schedule in settings.schedules.named.values()]
        return Range(max(TINY, min(peaks) / 10), min(1000, 3 * max(peaks)), log=True)
    training = settings.training
    momentum, weight_decay = point_in(training.momentum), point_in(training.weight_decay)
    found = find_peak_range(task, training, device, momentum, weight_decay, settings.seed)
    notify(f"The range test chose peaks from {found.low:.2g} to {found.high:.2g}.")
    return found
