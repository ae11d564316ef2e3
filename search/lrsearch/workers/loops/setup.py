"""Gets a loop into a study: its first run, the range test, and the refusal of an edited function."""

from dataclasses import dataclass
from functools import partial

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.integrations.code import python_version
from lrsearch.integrations.first_run import FirstRun, first_run
from lrsearch.integrations.loop import Loop
from lrsearch.integrations.peak_range import find_loop_range
from lrsearch.jobs.checkpoints import Checkpoints
from lrsearch.records.changes import check_task, other_task
from lrsearch.records.epochs import EpochResult
from lrsearch.records.fingerprints import differing_parts
from lrsearch.schedules import FAMILIES
from lrsearch.store.housekeeping import check_idle
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.workers.joining import Joining

_REPEATS_WITHIN = 0.001
"""As a share of what the trial gained over an untrained model."""


@dataclass(frozen=True)
class LoopSetup:
    study: StoredStudy
    loop: Loop
    first: FirstRun
    runs_left: int


def set_up_loop(joining: Joining, loop: Loop) -> LoopSetup:
    existing = joining.existing
    joining.check_settings(joining.settings)  # Before any training, as far as that can be told.
    loop.settings = joining.first_settings
    joining.notify("Checking the function with a short run.")
    first = first_run(loop, existing.definition.task.short_length if existing else None)
    if loop.ranks or not first.run.own_rate:
        _refuse_feedback(joining.check_settings(_without_feedback(joining.settings)))
        if existing:
            _refuse_feedback(existing.settings)
    study = joining.open(
        first.summary, first.usual_rate, partial(find_loop_range, loop, first, joining.notify)
    )
    joining.patiently(study.refresh)
    check_behaviour(study, loop, first)
    _check_code(joining, study, loop, first)
    left = joining.settle(study, first.summary)
    # The search can make up for it. Later it is free, as a retry is, lest a restart cost a verdict its seeds.
    if Agenda(study).order.left:
        joining.patiently(lambda: study.charge_checks(loop.spent))
    return LoopSetup(study, loop, first, left)


def check_behaviour(study: StoredStudy, loop: Loop, first: FirstRun) -> None:
    """A difference may be noise that no seed controls, which a second run shows."""
    stored = study.definition.task
    if differing_parts(stored.fingerprint or {}, first.summary.fingerprint or {}):
        first = first_run(loop, stored.short_length, again=first)
    check_task(study.definition, study.name, first.summary)


def _check_code(joining: Joining, study: StoredStudy, loop: Loop, first: FirstRun) -> None:
    """Edited code may go on only if it repeats a whole trial, since a short run shows only so much."""
    [code], known = first.summary.codes, study.definition.task.codes
    if code in known:
        return
    if any(each.startswith(f"{python_version()} ") for each in known):
        if Agenda(study).ranking:
            _repeat_a_trial(joining, study, loop)
        else:
            joining.patiently(lambda: check_idle(study, "go on with an edited function in"))
            Checkpoints(study.definition.id).clear()
    joining.patiently(lambda: study.amend_task(codes=lambda accepted: [*accepted, code]))


def _repeat_a_trial(joining: Joining, study: StoredStudy, loop: Loop) -> None:
    agenda = Agenda(study)
    # One that was resumed may have gone another way than an unbroken run would.
    trial = min(agenda.ranking, key=lambda trial: len(agenda.search.attempts[trial.job]))
    joining.notify(f"The function's code has changed. Repeating trial {trial.number} to see if that matters.")
    scores = trial.curve("score")
    origin = (study.definition.task.untrained or scores)[0]
    within = _REPEATS_WITHIN * abs(scores[-1] - origin)
    stored = (
        dict(zip(trial.curve("step"), scores, strict=True)) if study.definition.task.own_optimizer else {}
    )

    def differs(result: EpochResult) -> bool:
        return abs(result.score - stored.get(result.more["step"], result.score)) > within

    run = loop.run_aside(trial.replay, hear=differs)
    if run.stopped or run.diverged or abs(run.reports[-1].score - scores[-1]) > within:
        raise other_task(study.name, f"code, and in the scores of trial {trial.number},", study.settings)
    joining.notify("It gave the same scores, so the study goes on.")


def _without_feedback(settings: Settings) -> Settings:
    """For a loop whose rates are fixed when it starts: it takes them as an array, or has other ranks."""
    if not settings.schedules.has_every_family:
        return settings
    table = settings.to_dict()
    dropped = [name for name, family in FAMILIES.items() if family.feedback]
    kept = {key: value for key, value in table["schedules"].items() if key not in dropped}
    kept["families"] = [name for name in kept["families"] if name not in dropped]
    return Settings.read(table | {"schedules": kept})


def _refuse_feedback(settings: Settings) -> None:
    schedules = settings.schedules
    listening = [name for name in schedules.families if FAMILIES[name].feedback]
    listening += [schedule.family for schedule in schedules.named.values() if schedule.controller()]
    if listening:
        raise LrsearchError(
            f"The study has {listening[0]}, which changes the rate as scores come in. That needs "
            "trial.scheduler and one process, so leave it out."
        )
