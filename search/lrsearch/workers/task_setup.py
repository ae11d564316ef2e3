"""Gets a worker ready to train a `Task`: its device, its checks and its first pack."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lrsearch.config.params import usual_values
from lrsearch.config.settings import Settings
from lrsearch.jobs.dispatcher import Death
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.training.devices import assign_devices, is_better_on_cores, usable_devices
from lrsearch.training.peak_range import find_peak_range, usual_rate
from lrsearch.training.staging import held, open_device
from lrsearch.workers.joining import Joining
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


def set_up_task(joining: Joining) -> WorkerSetup:
    assignment, notify, existing = joining.assignment, joining.notify, joining.existing
    devices = [assignment.device]
    if assignment.leads:
        devices = usable_devices(assignment.device, assignment.workers, notify)

    options = assignment.options or joining.settings.options
    task, settings = load_allowed_task(joining.settings, assignment.task, options)
    settings, first = joining.check_settings(settings), joining.first_settings
    results = len(Agenda(existing).search.results) if existing else 0

    if is_better_on_cores(assignment.device, task, settings.training):
        devices = assign_devices("cpu", assignment.workers)
    device, usual = devices[0], usual_values(first.run_params())
    task = held(task, open_device(device))
    for note in try_params(task, settings, device) if assignment.leads else ():
        notify(note)
    packs = Packs(task, settings, device, pack_limit(settings, results, assignment.workers or len(devices)))
    pack = packs.make(usual, wanted=1)
    is_known = existing and existing.definition.task.fingerprint is not None
    rehearsal = pack.rehearse(untrained_seeds(settings)[: 1 if is_known else None], test=not is_known)
    summary = summarise(task, first, pack, device, rehearsal.untrained)

    rate = usual_rate(task, settings.training, settings.seed, usual)
    study = joining.open(
        summary, rate, partial(find_peak_range, task, settings.training, device, settings.seed, usual)
    )
    check_task(study, summary, pack, device)
    left = joining.settle(study, summary)
    return WorkerSetup(
        study, packs, devices[: max(1, left)], rehearsal.epoch_seconds, joining.deaths, options
    )


def pack_limit(settings: Settings, results: int, workers: int) -> int:
    """The most runs worth packing, for one of a machine's `workers`. Memory may allow fewer."""
    named = len(settings.schedules.named)
    candidates = named + (settings.confirm.finalists + 2 if settings.trials else 0)
    limit = max(settings.size + named - results, candidates * settings.confirm.seeds)
    if settings.training.pack != "auto":
        return max(1, min(limit, settings.training.pack))
    if settings.trials:
        limit = min(limit, settings.size // LEAST_ROUNDS)
    return max(1, limit // workers)
