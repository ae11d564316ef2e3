"""A study's task: which one this process may load, and whether it is the one that the study began with."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from lrsearch.config.runs import confirmation_seed
from lrsearch.config.settings import Settings, names_a_file
from lrsearch.errors import LrsearchError
from lrsearch.passwords import STARS, remember_secrets, without_secrets
from lrsearch.study.header import TaskSummary, other_task
from lrsearch.study.stored import StoredStudy
from lrsearch.study.trials import Outcome
from lrsearch.training.boosting import check_ladders
from lrsearch.training.faults import users_code
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.task import Task, accuracy

UNTRAINED_SEEDS = 8
_NUDGE = 1e-6
# For the loss and the score. Rounding may grow over an epoch, and a pack's dropout does not repeat.
_STEADY, _CHAOTIC = (0.002, 0.02), (0.1, 0.2)


def load_allowed_task(settings: Settings, named: str | None, options: Mapping[str, Any]) -> Task:
    """Whoever can write to the database must not thereby be able to run code on a worker."""
    if named is None and names_a_file(settings.task):
        raise LrsearchError(
            f"The study trains {settings.task!r}, and a stored study is never trusted to name code. "
            "Give your copy of that file with --task FILE.py:NAME."
        )
    options = with_secrets(settings.options, options)
    remember_secrets(options)
    task = load_task(named or settings.task, options)
    check_ladders(task, settings.multiscale.grids)
    return task


def with_secrets(stored: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """Options that were stored starred out, with their values from `known` or else from the environment."""
    options = dict(stored)
    for name, value in stored.items():
        # Stars that the user typed stand where no secret would be.
        filled = json.loads(json.dumps(value).replace(STARS, "x" * 20))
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


def summarise(task: Task, pack: Pack, device: str, untrained: list[float]) -> TaskSummary:
    behaviour = fingerprint(task, torch.device(device))
    return TaskSummary(
        task.metric_name, task.goal, pack.updates, behaviour, task.metric is accuracy, untrained
    )


def check_task(study: StoredStudy, summary: TaskSummary, pack: Pack, device: str) -> None:
    """Refuse another task than the study's. `pack` has the study's settings, and is empty."""
    study.header.check_task(study.name, summary)
    if study.header.task.fingerprint is None:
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
        return (run.history[0].loss, run.history[0].accuracy) if run.history else (math.nan, math.nan)

    def differences(tolerances: tuple[float, float]) -> list[str]:
        curves = {"training": trial.curve("loss"), "scores": trial.curve("accuracy")}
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
        raise other_task(study.name, different[0])
