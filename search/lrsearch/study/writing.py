"""Every write to a trial. Each is safe to repeat, and none can touch a trial that has ended."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from optuna.trial import TrialState, create_trial

from lrsearch.config.runs import EpochResult, Picture, RunSpec
from lrsearch.passwords import hide_known_secrets
from lrsearch.schedules import Schedule
from lrsearch.study import tables
from lrsearch.study.database import Database
from lrsearch.study.roster import WorkerEntry
from lrsearch.study.space import SearchSpace
from lrsearch.study.trials import RUINED, Outcome

LONGEST_FAILURE = 4000


@dataclass(frozen=True)
class Report:
    """A running trial's epochs so far."""

    trial_id: int
    history: Sequence[EpochResult]
    stored: int = 0
    """How many of them an earlier report has stored."""
    pruner_notes: dict[str, Any] | None = None


@dataclass(frozen=True)
class Ending:
    """How a run ended, if it gave a result."""

    outcome: Outcome
    replay: Schedule | None = None
    """The schedule as trained, where a controller or a boost changed it."""
    test_accuracy: float | None = None
    pictures: Sequence[Picture] = ()


def start_trial(
    database: Database, study_id: int, job: str, spec: RunSpec, space: SearchSpace | None, worker: WorkerEntry
) -> int:
    """Store a running trial whole, in one transaction, and return its id. The caller holds the lock."""
    attributes = {
        "job": job,
        "schedule": str(spec.schedule),
        "seed": spec.seed,
        "momentum": spec.momentum,
        "weight_decay": spec.weight_decay,
        "worker": worker.number,
        "device": worker.device,
        "engine": worker.engine,
        "started": time.time(),
    }
    if spec.ladder:
        attributes["ladder"] = asdict(spec.ladder)
    template = create_trial(
        state=TrialState.RUNNING,
        params=space.parameters(spec) if space else None,
        distributions=space.distributions_of(spec) if space else None,
        user_attrs=attributes,
    )
    return database.storage.create_new_trial(study_id, template)


def report_epochs(database: Database, reports: Sequence[Report]) -> set[int]:
    """Store the reports of the trials that are still running, and return those trials' ids."""
    return tables.update_running(database, {report.trial_id: _update(report) for report in reports})


def _update(report: Report) -> tables.Update:
    history = report.history
    new = enumerate(history[report.stored :], start=report.stored + 1)
    names = [field.name for field in fields(history[0] if history else EpochResult)]
    curves = {name: [getattr(result, name) for result in history] for name in names}
    notes = {"pruner_notes": report.pruner_notes} if report.pruner_notes else {}
    return tables.Update(
        {epoch: result.averaged_accuracy for epoch, result in new},
        {"history": curves | {"updated": time.time()}} | notes,
    )


def end_trial(database: Database, trial_id: int, history: Sequence[EpochResult], ending: Ending) -> None:
    """Give a trial its result. A ruined one is stored as pruned with no value: it can never be the best."""
    attributes = {
        ending.outcome.value: ending.outcome in RUINED or None,
        "replay": ending.replay and str(ending.replay),
        "test_accuracy": ending.test_accuracy,
        "pictures": ending.pictures or None,
    }
    for key, value in attributes.items():
        if value is not None:
            database.storage.set_trial_user_attr(trial_id, key, value)
    state, values = TrialState.PRUNED, None
    if ending.outcome is Outcome.FINISHED:
        state, values = TrialState.COMPLETE, [history[-1].accuracy]
    elif ending.outcome is Outcome.PRUNED:
        values = [history[-1].averaged_accuracy]
    # On SQLite, Optuna checks the state and writes it in two steps, between which a reaper could slip.
    with database.lock():
        database.storage.set_trial_state_values(trial_id, state, values)


def fail_trial(database: Database, trial_id: int, kind: Outcome, message: str) -> None:
    """End a trial without a result, which opens its job again. The caller holds the lock."""
    failure = {"kind": kind.value, "message": hide_known_secrets(message)[-LONGEST_FAILURE:]}
    database.storage.set_trial_user_attr(trial_id, "failure", failure)
    database.storage.set_trial_state_values(trial_id, TrialState.FAIL)
