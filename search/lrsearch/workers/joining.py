"""A worker's way into a study. The task is checked before anything is written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lrsearch.config.params import usual_values
from lrsearch.config.settings import Settings
from lrsearch.jobs.dispatcher import Death
from lrsearch.schedules import PEAK, Range
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.housekeeping import check_idle, set_aside
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.training.devices import assign_devices, is_better_on_cores, usable_devices
from lrsearch.training.peak_range import find_peak_range
from lrsearch.training.staging import held, open_device
from lrsearch.training.task import Task
from lrsearch.workers.assignment import Assignment
from lrsearch.workers.packs import Packs
from lrsearch.workers.tasks import check_task, load_allowed_task, summarise, try_params, untrained_seeds

LEAST_ROUNDS = 8
"""By default, a machine's packs together hold at most this part of the budget, so that the search learns."""


@dataclass(frozen=True)
class WorkerSetup:
    """What a worker needs to begin."""

    study: StoredStudy
    packs: Packs
    devices: list[str]
    """This worker's, and then those of the workers that are to start next."""
    epoch_seconds: float
    deaths: list[Death]
    options: dict[str, Any] = field(repr=False)

    @property
    def device(self) -> str:
        return self.devices[0]


def join(assignment: Assignment, notify: Callable[[str], None]) -> WorkerSetup:
    database, name = Database(assignment.storage), assignment.name
    devices = [assignment.device]
    if assignment.leads:
        devices = usable_devices(assignment.device, assignment.workers, notify)

    found: StoredStudy | None
    if assignment.settings is None:
        found = database.patiently(lambda: StoredStudy.open(database, name), notify)
        settings = found.settings
    else:
        found = database.patiently(lambda: StoredStudy.find(database, name), notify)
        settings = Settings.read(assignment.settings)
    database.check_writable()
    # Optuna refuses tables of another version, which is best learnt before the task has been loaded.
    database.patiently(lambda: tables.has_tables(database) and database.storage, notify)
    existing = None if assignment.fresh else found
    if found and not existing:
        database.patiently(lambda: check_idle(found, "set aside"), notify)

    options = assignment.options or settings.options
    task, settings = load_allowed_task(settings, assignment.task, options)
    results = 0
    if existing:
        existing.definition.check_settings(existing.name, settings)
        database.patiently(existing.refresh, notify)
        results = len(Agenda(existing).search.results)

    if is_better_on_cores(assignment.device, task, settings.training):
        devices = assign_devices("cpu", assignment.workers)
    device = devices[0]
    task = held(task, open_device(device))
    for note in try_params(task, settings, device) if assignment.leads else ():
        notify(note)
    packs = Packs(task, settings, device, pack_limit(settings, results, assignment.workers or len(devices)))
    pack = packs.make(usual_values(settings.run_params()), wanted=1)
    is_known = existing and existing.definition.task.fingerprint is not None
    rehearsal = pack.rehearse(untrained_seeds(settings)[: 1 if is_known else None], test=not is_known)
    summary = summarise(task, settings, pack, device, rehearsal.untrained)

    if existing:
        study = existing
    else:
        peak = _peak(settings, task, device, notify)
        if found:
            notify(f"The earlier study is kept as {database.patiently(lambda: set_aside(found), notify)!r}.")
        study = database.patiently(
            lambda: StoredStudy.create(database, name, settings, summary, peak), notify
        )
    check_task(study, summary, pack, device)
    if assignment.leads:
        asked = settings if assignment.settings else None
        database.patiently(lambda: study.adjust(asked, assignment.insisted, summary), notify)
    database.patiently(study.refresh, notify)

    agenda = Agenda(study)
    left = agenda.search_left + agenda.confirmation_left
    if assignment.leads and not left:
        notify(f"Nothing was trained: the study {study.name!r} is done, and this is its stored answer.")
    deaths = [Death(*death) for death in assignment.deaths]
    return WorkerSetup(study, packs, devices[: max(1, left)], rehearsal.epoch_seconds, deaths, options)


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
        return Range(max(PEAK.low or 0, min(peaks) / 10), min(PEAK.high or 0, 3 * max(peaks)), log=True)
    found = find_peak_range(
        task, settings.training, device, settings.seed, usual_values(settings.run_params())
    )
    notify(f"The range test chose peaks from {found.low:.2g} to {found.high:.2g}.")
    return found
