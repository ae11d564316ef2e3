"""What Python programs and the command both call."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from lrsearch.config.files import StudyFile, find_study_file, load_study_file, locate_task
from lrsearch.config.overrides import override
from lrsearch.config.runs import RunSpec
from lrsearch.config.section import normal_key
from lrsearch.config.settings import Settings, names_a_file
from lrsearch.config.spaces import usual_value
from lrsearch.errors import OWN_LOOP, LrsearchError
from lrsearch.records.trials import Trial
from lrsearch.results import status as status_data
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.results.two_studies import StudyComparison
from lrsearch.schedules import Schedule
from lrsearch.store import housekeeping
from lrsearch.store.database import Database
from lrsearch.store.names import check_name, study_names
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.workers.assignment import Assignment
lazy from lrsearch.integrations.loop import Function
lazy from lrsearch.jobs.checkpoints import Checkpoints
lazy from lrsearch.workers.loops.in_process import tune_here
lazy from lrsearch.workers.progress import Progress
lazy from lrsearch.workers.single import Training, train_loop_once, train_once
lazy from lrsearch.workers.supervisor import Supervisor

MOST_WORKERS = 1024
LARGEST_SEED = 2**63 - 1
TRIALS_OF_TUNE = 20


def run(
    study: str | Path,
    *,
    name: str | None = None,
    trials: int | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    device: str = "auto",
    storage: str | None = None,
    fresh: bool = False,
    start_from: str | None = None,
    quiet: bool = False,
) -> Best:
    """Create or resume a study, search with local workers, confirm the finalists, and return the answer.

    `study` is a study file or a bundled name. `overrides` replaces any of its keys, as in
    `{"training.epochs": 5}`. `fresh` starts anew, and keeps a stored study of this name under another.
    A new study may `start_from` a stored one, whose trials then guide its search.
    """
    _refuse_objects(study)
    changes = {**(overrides or {}), **_given({"trials": trials, "budget": budget, "timeout": timeout})}
    file = load_study_file(study, changes)
    file.settings.check_runnable()
    name = file.name if name is None else name
    check_name(name)
    # Stored as seen from here, so that the commands which a verdict suggests work from here.
    task = os.path.relpath(file.task) if names_a_file(file.task) else file.task
    settings = file.settings.to_dict() | {file.settings.task_key: task}
    more = {"fresh": fresh, "filed": file.keys, "start_from": _name_of(start_from)}
    return _work(name, file.task, workers, device, storage, quiet, settings=settings, changed=changes, **more)


def tune(
    train: Function,
    *,
    name: str,
    direction: Literal["maximize", "minimize"],
    steps: int | None = None,
    epochs: int | None = None,
    budget: float | None = None,
    trials: int | None = None,
    today: Schedule | str | None = None,
    params: Mapping[str, Any] | None = None,
    metric: str | None = None,
    timeout: float | None = None,
    overrides: Mapping[str, Any] | None = None,
    storage: str | None = None,
    fresh: bool = False,
    start_from: str | None = None,
    quiet: bool = False,
) -> Best:
    """Find the best schedule for `train(trial)`, a training loop of your own, by calling it in this process.

    A full run has `steps` updates, or else `epochs`, and `budget` is all the training, in such runs. `today`
    is the schedule that you use now, which the verdict must beat. `params` are searched too, and reach the
    function as `trial.params`. `metric` is what to call its scores. The rest is as for `run`. The same call,
    here or elsewhere, goes on with the study.
    """
    if not callable(train):
        raise LrsearchError(f"tune takes a function, train(trial); got a {type(train).__name__}.")
    if (steps is None) == (epochs is None):
        raise LrsearchError("Give the length of a full run: either steps or epochs.")
    check_name(name)
    keys = {
        "direction": direction,
        "metric": metric,
        "params": params and dict(params),
        "training.steps": steps,
        "training.epochs": epochs,
        "schedules.named.today": today,
        "trials": trials,
        "budget": budget,
        "timeout": timeout,
    }
    changes = {**(overrides or {}), **_given(keys)}
    settings = override({"loop": getattr(train, "__name__", "train"), "trials": TRIALS_OF_TUNE}, changes)
    settings.check_runnable()
    insisted = [normal_key(key) for key in changes]
    assignment = Assignment(
        Database(storage).secret_url,
        name,
        settings.to_dict(),
        insisted,
        fresh=fresh,
        start_from=_name_of(start_from),
    )

    return tune_here(train, settings, assignment, quiet)


def work(
    name: str,
    *,
    task: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    storage: str | None = None,
    quiet: bool = False,
) -> Best:
    """Join a stored study with its stored settings, until it is done. A task file must be named again."""
    return _work(name, _located(task), workers, device, storage, quiet)


def extend(
    name: str,
    *,
    trials: int | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    seeds: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    task: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    storage: str | None = None,
    quiet: bool = False,
) -> Best:
    """Give a stored study a new total of trials, training, seconds or confirmation seeds, and work on it.

    `overrides` may change its ranges, families and named schedules.
    """
    totals = {"trials": trials, "budget": budget, "timeout": timeout, "confirm.seeds": seeds}
    changes = {**(overrides or {}), **_given(totals)}
    with _stored(name, storage) as study:
        if seeds and study.settings.budget and not (trials or budget):
            # So many seeds are what is asked for, whatever they cost. The search stays as it is.
            study.refresh()
            changes["trials"] = Agenda(study).order.searched
        settings = override(study.settings.to_dict(), changes)
    settings.check_runnable()
    task = _located(task)
    return _work(name, task, workers, device, storage, quiet, settings=settings.to_dict(), changed=changes)


def best(name: str, storage: str | None = None) -> Best:
    """The best schedule of a stored study, with the leaderboard and the verdict."""
    with _stored(name, storage) as study:
        return Best(Summary(study))


def compare(first: str, second: str, storage: str | None = None) -> StudyComparison:
    """Whether one stored study's answer beats another's, over paired fresh seeds. Nothing is trained."""
    with _stored(first, storage) as one, _stored(second, storage) as other:
        return StudyComparison(Summary(one), Summary(other))


def status(name: str, storage: str | None = None) -> dict[str, Any]:
    """A stored study's counts, workers, devices and last failure."""
    with _stored(name, storage) as study:
        return status_data.status(Summary(study))


def studies(storage: str | None = None) -> list[str]:
    """The names of the stored studies."""
    with closing(Database(storage)) as database:
        return study_names(database)


def rename(old: str, new: str, storage: str | None = None) -> None:
    """Rename a stored study, with its confirmation runs. Refused while it has workers."""
    with _stored(old, storage) as study:
        housekeeping.rename_study(study, new)


def delete(name: str, storage: str | None = None) -> None:
    """Delete a stored study for good, with its confirmation runs. Refused while it has workers."""
    with _stored(name, storage) as study:
        housekeeping.delete_study(study)
        Checkpoints(study.definition.id).clear()


def train(
    study: str | Path,
    *,
    schedule: Schedule | str | None = None,
    trial: int | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
    task: str | None = None,
    device: str = "auto",
    storage: str | None = None,
    notify: Callable[[str], None] = lambda text: None,
) -> Training:
    """Train one `schedule` with a study file's settings, or repeat one `trial` of a stored study."""
    if (schedule is None) == (trial is None):
        raise LrsearchError("Give either a schedule, such as cosine:peak=0.1, or the number of a trial.")
    seed = _whole("seed", seed, 0, LARGEST_SEED)
    _refuse_objects(study)
    must_match, options = None, {}
    if schedule is not None:
        file = load_study_file(study, overrides)
        settings, task = file.settings, _located(task) or file.task
        if not isinstance(schedule, Schedule):
            schedule = settings.schedules.named.get(str(schedule)) or Schedule.parse(schedule)
        make_spec = partial(_fixed, schedule, seed)
    else:
        assert trial is not None
        source = load_study_file(study) if find_study_file(study) else None
        with _stored(name or (source.name if source else str(study)), storage) as stored:
            original = Summary(stored).trial(trial)
        settings = override(stored.settings.to_dict(), overrides or {})
        task = _located(task) or _task_of(source, settings)
        make_spec, must_match = partial(_repeat, original, seed), stored
        given = {
            key: value for key, value in settings.options.items() if value != stored.settings.options.get(key)
        }
        options = (source.settings.options if source else {}) | given

    if settings.loop:
        return train_loop_once(settings, task, make_spec(settings), device, notify, must_match)
    return train_once(settings, task, make_spec, device, notify, options, must_match)


def _work(
    name: str,
    task: str | None,
    workers: int | None,
    device: str,
    storage: str | None,
    quiet: bool,
    *,
    settings: dict[str, Any] | None = None,
    changed: Iterable[str] = (),
    **more: Any,
) -> Best:
    """`more` are further fields of the assignment."""
    workers = _whole("workers", workers, 1, MOST_WORKERS)
    with closing(Database(storage)) as database, Progress(database, name, quiet=quiet) as progress:
        insisted = [normal_key(key) for key in changed]
        assignment = Assignment(database.secret_url, name, settings, insisted, task, device, workers, **more)
        try:
            Supervisor(progress.note, progress.checking, progress.update).run(assignment)
        except KeyboardInterrupt:
            progress.note("Stopped. Every result so far is stored; the same command goes on from here.")
            raise
        return database.patiently(lambda: Best(Summary(StoredStudy.open(database, name))), progress.note)


@contextmanager
def _stored(name: str, storage: str | None) -> Iterator[StoredStudy]:
    with closing(Database(storage)) as database:
        yield StoredStudy.open(database, name)


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _name_of(study: object) -> str | None:
    if not isinstance(study, str | None):
        raise LrsearchError(f"Expected the name of a stored study; got a {type(study).__name__}.")
    return study


def _whole(name: str, value: object, low: int, high: int) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise LrsearchError(f"{name} must be a whole number from {low} to {high}; got {value!r}.")
    return int(value)


def _refuse_objects(*names: object) -> None:
    for name in names:
        if not isinstance(name, str | os.PathLike | None):
            raise LrsearchError(
                f"Expected a name or a path; got a {type(name).__name__}. Workers are separate processes, "
                f'so a task lives in a file, which the study file names: task = "my_task.py:task". {OWN_LOOP}'
            )


def _located(task: str | None) -> str | None:
    _refuse_objects(task)
    return task and locate_task(Settings.read({"task": task}).task, Path.cwd())


def _task_of(source: StudyFile | None, settings: Settings) -> str | None:
    """A study file vouches for its own task file. An installed task needs nobody to."""
    return source.task if source and (settings.loop or names_a_file(settings.task)) else None


def _fixed(schedule: Schedule, seed: int | None, settings: Settings) -> RunSpec:
    return settings.fixed_run(schedule, settings.seed if seed is None else seed)


def _repeat(trial: Trial, seed: int | None, asked: Settings) -> RunSpec:
    """The trial's run, with any parameter that was overridden."""
    spec, stored = trial.replay, trial.study.settings.run_params()
    changed = {p.name: usual_value(p.space) for p in asked.run_params() if p.is_shared and p not in stored}
    return replace(spec, seed=spec.seed if seed is None else seed, params={**spec.params, **changed})
