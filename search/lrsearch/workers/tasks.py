"""A study's task: which one this process may load, and whether it is the one that the study began with."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from lrsearch.config.params import probes
from lrsearch.config.runs import confirmation_seed
from lrsearch.config.settings import Settings, names_a_file
from lrsearch.errors import LrsearchError
from lrsearch.passwords import STARS, remember_secrets, without_secrets
from lrsearch.records import changes
from lrsearch.records.definition import TaskSummary
from lrsearch.records.trials import Outcome
from lrsearch.store.study import StoredStudy
from lrsearch.training.faults import users_code
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from lrsearch.training.optimizers import check_rate_is_not_searched, new_optimizer
from lrsearch.training.preflight import preflight
from lrsearch.training.routing import check_params, configured, only_for_the_optimizer
from lrsearch.training.task import Task, accuracy

UNTRAINED_SEEDS = 8
MOST_TRIED = 16
_NUDGE = 1e-6
# For the loss and the score. Rounding may grow over an epoch, and a pack's dropout does not repeat.
_STEADY, _CHAOTIC = (0.002, 0.02), (0.1, 0.2)


def load_allowed_task(
    settings: Settings, named: str | None, options: Mapping[str, Any]
) -> tuple[Task, Settings]:
    """The task, and `settings` with the defaults that depend on it."""
    check_is_named(settings, named)
    options = with_secrets(settings.options, options)
    remember_secrets(options)
    task = load_task(named or settings.task, options)
    settings = settings.for_optimizer(task.optimizer)
    settings.technique.check_task(task)
    check_params(task, settings.training, settings.params)
    return task, settings


def check_is_named(settings: Settings, named: str | None) -> None:
    """Whoever can write to the database must not thereby be able to run code on a worker."""
    if named is None and settings.is_from_tune:
        raise LrsearchError(
            f"The study trains the function {settings.task!r}, which was handed to lrsearch.tune. Call that "
            "again, or give a file that defines the function with --task FILE.py:NAME."
        )
    if named is None and names_a_file(settings.task):
        raise LrsearchError(
            f"The study trains {settings.task!r}, and a stored study is never trusted to name code. "
            "Give your copy of that file with --task FILE.py:NAME."
        )


def try_params(task: Task, settings: Settings, device: str) -> list[str]:
    """The first check, at the ends of every range and with the values of every list. Returns any notes."""
    notes, searched = (
        [],
        [param.name for param in settings.run_params() if param.is_shared and param.is_searched],
    )
    for values in probes((param for param in settings.run_params() if param.is_shared), MOST_TRIED):
        try:
            notes += preflight(task, settings.training, device, values)
        except LrsearchError as error:
            where = ", ".join(f"{name} = {values[name]!r}" for name in searched)
            raise LrsearchError(f"With {where}: {error}" if where else str(error)) from None
    usual, *others = probes(param for param in settings.run_params() if param.is_shared)
    for name in set(searched) & only_for_the_optimizer(task):
        other = next(each[name] for each in others if each[name] != usual[name])
        with users_code("making its optimizer"):
            check_rate_is_not_searched(configured(task, settings.training, usual)[0], usual, name, other)
    return list(dict.fromkeys(notes))


def with_secrets(stored: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """Options that were stored starred out, with their values from `known` or else from the environment."""
    options = dict(stored)
    for name, value in stored.items():
        # Stars that the user typed stand where no secret would be.
        filled = json.loads(json.dumps(value).replace(STARS, "x1" * 10))
        if filled == value or without_secrets(filled, name) != value:
            continue
        variable = f"LRSEARCH_OPTION_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
        if known.get(name, value) != value:
            options[name] = known[name]
        elif variable in os.environ and isinstance(value, str):
            options[name] = os.environ[variable]
        else:
            instead = f", or set {variable}" if isinstance(value, str) else ""
            raise LrsearchError(
                f"options.{name} holds a secret, which a study never stores. "
                f"Join with `lrsearch run` and the study file{instead}."
            )
    return options


def untrained_seeds(settings: Settings) -> list[int]:
    return [confirmation_seed(settings.seed, index) for index in range(UNTRAINED_SEEDS)]


def summarise(task: Task, settings: Settings, pack: Pack, device: str, untrained: list[float]) -> TaskSummary:
    """`pack` is for the usual parameters."""
    own = [param for param in settings.run_params() if param.name in settings.params or task.optimizer]
    variants = {}
    for values in probes(param for param in own if param.is_shared):
        variants[json.dumps(values, sort_keys=True)] = configured(task, settings.training, values)[0], values
    behaviour, optimizer = fingerprint(task, torch.device(device), variants), None
    if task.optimizer:
        usual, values = next(iter(variants.values()))
        with users_code("making its optimizer"):
            optimizer = type(new_optimizer(usual, None, new_model(usual, 0), values)).__name__
    is_accuracy = task.metric is accuracy
    return TaskSummary(
        task.metric_name, task.goal, pack.updates, behaviour, is_accuracy, untrained, optimizer
    )


def check_task(study: StoredStudy, summary: TaskSummary, pack: Pack, device: str) -> None:
    """Refuse another task than the study's. `pack` has the study's settings, and is empty."""
    changes.check_task(study.definition, study.name, summary)
    if study.definition.task.fingerprint is None:
        _check_by_repeating(study, pack, device)


def _check_by_repeating(study: StoredStudy, pack: Pack, device: str) -> None:
    """Without a fingerprint, the first epoch of the calmest trial stands in for one."""
    sound = [trial for trial in study.trials if trial.epochs and trial.outcome is not Outcome.DIVERGED]
    if not sound:
        return
    trial = min(sound, key=lambda trial: trial.spec.schedule.peak)

    def first_epoch(nudge: float) -> tuple[float, float]:
        schedule = trial.spec.schedule.replace(peak=trial.spec.schedule.peak * (1 - nudge))
        with users_code(f"repeating an epoch of trial {trial.number}"):
            run = pack.add(replace(trial.spec, schedule=schedule))
            pack.train_epoch()
        pack.remove(run)
        figures = run.history[0].figures() if run.history else {}
        return figures.get("loss", math.nan), figures.get("score", math.nan)

    def differences(tolerances: tuple[float, float]) -> list[str]:
        curves = {"training": trial.curve("loss"), "scores": trial.curve("score")}
        return [
            part
            for (part, curve), value, tolerance in zip(curves.items(), repeated, tolerances, strict=True)
            # The larger size, for a metric that passes through 0.
            if not abs(value - curve[0]) <= tolerance * max(abs(curve[0]), abs(curve[-1]))
        ]

    repeated = first_epoch(0)
    if not differences(_STEADY):
        return
    on_one_core = (trial.attributes["device"], device, pack.size) == ("cpu", "cpu", 1)
    steady = on_one_core and trial.attributes["engine"] == pack.engine_name == "torch"
    steady = steady and math.isclose(first_epoch(_NUDGE)[0], repeated[0], rel_tol=10 * _NUDGE)
    if different := differences(_STEADY if steady else _CHAOTIC):
        raise LrsearchError(
            f"{changes.other_task(study.name, different[0], study.settings)} If you have changed nothing, "
            "this version of lrsearch trains or scores the task otherwise than the one that began the study: "
            "see its changelog."
        )
