"""Every write to a trial. Each is safe to repeat, and none can touch a trial that has ended."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import TrialState, create_trial

from lrsearch.config.runs import RunSpec
from lrsearch.passwords import hide_known_secrets
from lrsearch.records.epochs import EpochResult, as_curves
from lrsearch.records.trials import RUINED, Outcome
from lrsearch.schedules import Schedule
from lrsearch.store import tables
from lrsearch.store.database import Database
from lrsearch.store.roster import WorkerEntry

LONGEST_FAILURE = 4000


@dataclass(frozen=True)
class Report:
    """A running trial's new epochs."""

    trial_id: int
    epochs: Sequence[EpochResult]
    stored: int = 0
    """How many came before them."""
    pruner_notes: dict[str, Any] | None = None


@dataclass(frozen=True)
class Ending:
    """How a run ended, if it gave a result."""

    outcome: Outcome
    replay: Schedule | None = None
    """The schedule as trained, where a controller changed it."""
    test_score: float | None = None
    attachments: Mapping[str, Any] = field(default_factory=dict)
    pruner_notes: Mapping[str, Any] = field(default_factory=dict)


def start_trial(
    database: Database,
    study_id: int,
    job: str,
    spec: RunSpec,
    searched: Mapping[str, tuple[Any, BaseDistribution]],
    worker: WorkerEntry,
) -> int:
    """Store a running trial whole, in one transaction, and return its id. The caller holds the lock."""
    attributes = {
        **spec.params,
        "params": list(spec.params),
        "job": job,
        "schedule": str(spec.schedule),
        "seed": spec.seed,
        **({"short_length": spec.length} if spec.length else {}),
        "worker": worker.number,
        "device": worker.device,
        "engine": worker.engine,
        "started": time.time(),
    }
    template = create_trial(
        state=TrialState.RUNNING,
        params={name: value for name, (value, _) in searched.items()},
        distributions={name: distribution for name, (_, distribution) in searched.items()},
        user_attrs=attributes,
    )
    return database.storage.create_new_trial(study_id, template)


def report_epochs(database: Database, reports: Sequence[Report]) -> set[int]:
    """Append the reports of the trials that are still running, and return those trials' ids."""
    return tables.update_running(database, {report.trial_id: _update(report) for report in reports})


def _update(report: Report) -> tables.Update:
    new = dict(enumerate(report.epochs, start=report.stored + 1))
    return tables.Update(
        {int(result.more.get("step", epoch)): result.averaged_score for epoch, result in new.items()},
        {epoch: result.figures() | {"updated": time.time()} for epoch, result in new.items()},
        {"pruner_notes": report.pruner_notes} if report.pruner_notes else {},
    )


def end_trial(database: Database, trial_id: int, history: Sequence[EpochResult], ending: Ending) -> None:
    """Give a trial its result. A short or ruined one is pruned with no value, so it is never the best."""
    attributes = {
        "history": {**as_curves(epoch.figures() for epoch in history), "updated": time.time()},
        ending.outcome.value: ending.outcome in RUINED or None,
        "replay": ending.replay and str(ending.replay),
        "test_score": ending.test_score,
        "attachments": ending.attachments or None,
        "pruner_notes": ending.pruner_notes or None,
        "its value": _pruned_value(history) if ending.outcome is Outcome.PRUNED else None,
    }
    given = {key: value for key, value in attributes.items() if value is not None}
    tables.update_running(database, {trial_id: tables.Update({}, None, given)})
    state, values = TrialState.PRUNED, None
    if ending.outcome is Outcome.FINISHED:
        state, values = TrialState.COMPLETE, [history[-1].score]
    elif ending.outcome is Outcome.PRUNED:
        values = [history[-1].averaged_score]
    # On SQLite, Optuna checks the state and writes it in two steps, between which a reaper could slip.
    with database.lock():
        database.storage.set_trial_state_values(trial_id, state, values)


def _pruned_value(history: Sequence[EpochResult]) -> str | None:
    """For those who see it in Optuna beside the final scores of other trials."""
    last = history[-1]
    if last.score == last.averaged_score:
        return None
    signal = f"the pruning signal, of the weights averaged over epoch {len(history)}"
    return f"{signal}; the plain score was {last.score:.6g}"


def fail_trial(database: Database, trial_id: int, kind: Outcome, message: str) -> None:
    """End a trial without a result, which opens its job again. The caller holds the lock."""
    failure = {"kind": kind.value, "message": hide_known_secrets(message)[-LONGEST_FAILURE:]}
    database.storage.set_trial_user_attr(trial_id, "failure", failure)
    database.storage.set_trial_state_values(trial_id, TrialState.FAIL)
