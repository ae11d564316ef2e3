"""What may change in a stored study, and what would make its trials incomparable."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lrsearch.config.keys import Path, as_table, dotted, is_among, leaves
from lrsearch.config.schedules import range_around
from lrsearch.config.settings import Settings, names_a_file, names_data
from lrsearch.config.spaces import is_number
from lrsearch.errors import LrsearchError
from lrsearch.records.definition import StudyDefinition, TaskSummary, storable
from lrsearch.records.fingerprints import differing_parts
from lrsearch.schedules import FAMILIES, PEAK, Range

# These say how much to do and how to cope. They change no trial's result.
_ADJUSTABLE = ("trials", "budget", "timeout", "sampler", "pruner", "confirm", "faults", "training.pack")
# A restarted worker reads the study file again, and must not thereby take an extension back.
_TOTALS = ("trials", "timeout", "confirm.seeds", "faults.retries")
_OF_RUNS = ("schedules", "params", "training", "multiscale")
_PEAK, _FAMILIES, _BUDGET = ("schedules", "peak"), ("schedules", "families"), ("budget",)

Values = dict[Path, Any]


def changed(
    definition: StudyDefinition,
    name: str,
    settings: Settings,
    insisted: Collection[str] = (),
    filed: dict[str, str] | None = None,
) -> StudyDefinition:
    """The definition under `settings`, which are refused if their runs would mean something else.

    `insisted` are the keys that a command gave, and `filed` those of any study file. The file changes the
    question only where it has been edited, so that a restart takes nothing back.
    """
    stored, asked = _values(definition.settings), _as_meant(definition, settings)
    differing, versions = _differing(stored, asked), [stored, asked, *map(_values, definition.earlier)]
    question = [path for path in differing if _is_of_the_question(path, versions)]
    free = [path for path in differing if is_among(path, _ADJUSTABLE) or _has_moved(path, stored, asked)]
    if refused := [path for path in differing if path not in question and path not in free]:
        differences = "; ".join(
            f"{dotted(path)} is {_shown(asked.get(path))} here and {_shown(stored.get(path))} there"
            for path in refused
        )
        raise LrsearchError(
            f"The study {name!r} is stored with other settings: {differences}. {_start_anew(name, settings)}"
        )

    # A file that has not been seen before is taken as unedited, if the question has been changed without it.
    before = filed if definition.filed is None and definition.earlier else definition.filed
    if filed is not None and before is not None:
        edited = {key for key in filed.keys() | before.keys() if filed.get(key) != before.get(key)}
        added = (f"schedules.{family}" for family in set(asked[_FAMILIES]) - set(stored[_FAMILIES]))
        meant = {*insisted, *edited, *added}
        question = [path for path in question if is_among(path, meant)]
        insisted = {*insisted, *edited & {"budget"}}
        if "budget" not in insisted and None not in (stored[_BUDGET], asked[_BUDGET]):
            asked[_BUDGET] = stored[_BUDGET]
    taken = {*question, *free}
    values = {path: value for path, value in stored.items() if path not in taken}
    values |= {path: value for path, value in asked.items() if path in taken}
    values |= _totals(stored, asked, insisted)
    table = as_table(values)
    for family in FAMILIES.keys() - values[_FAMILIES]:
        table["schedules"].pop(family, None)
    new = replace(
        definition, settings=Settings.read(table), filed=definition.filed if filed is None else filed
    )
    if question:
        new.settings.check_runnable()
    return _with_new_question(new, definition) if question_changes(definition.settings, new.settings) else new


def question_changes(first: Settings, second: Settings) -> list[str]:
    """Of two settings that one study has allowed: the keys in which their questions differ, without those
    that come and go with a family.
    """
    before, after = _values(first), _values(second)
    odd = set(before[_FAMILIES]) ^ set(after[_FAMILIES])
    return [
        dotted(path)
        for path in _differing(before, after)
        if path[0] in _OF_RUNS
        and not is_among(path, _ADJUSTABLE)
        and not (path[0] == "schedules" and path[1] in odd)
    ]


def kept_against(definition: StudyDefinition, settings: Settings) -> list[str]:
    """The keys in which the stored question is not what `settings` ask for."""
    return question_changes(definition.settings, Settings.read(as_table(_as_meant(definition, settings))))


def searches_elsewhere(first: Settings, second: Settings) -> bool:
    return any(not key.startswith("schedules.named.") for key in question_changes(first, second))


def check_task(definition: StudyDefinition, name: str, task: TaskSummary) -> None:
    """Refuse a task that does something else."""
    stored = definition.task
    different = differing_parts(stored.fingerprint or {}, task.fingerprint or {})
    different += ["data"] * (task.updates != stored.updates)
    different += ["optimizer"] * (task.own_optimizer != stored.own_optimizer)
    different += ["direction"] * (task.direction != stored.direction)
    if different:  # The first is the cause, and the others may only follow from it.
        raise other_task(name, different[0], definition.settings)


def other_task(name: str, part: str, settings: Settings) -> LrsearchError:
    return LrsearchError(
        f"The {'function' if settings.loop else 'task'} here differs in its {part} from the one that the "
        f"study {name!r} was started with, so their trials could not be compared. "
        + _start_anew(name, settings)
        + " If you changed nothing, seed whatever is random outside the function." * settings.is_from_tune
    )


def _start_anew(name: str, settings: Settings) -> str:
    fresh, other, start = "--fresh", "--name", f"--from {shlex.quote(name)}"
    if settings.is_from_tune:
        fresh, other, start = "fresh=True", "name", f"start_from={name!r}"
    return (
        f"To start anew, add {fresh}, which keeps the stored study, or give another {other}. "
        f"Add {start} too, to begin with what it has learnt."
    )


def _with_new_question(new: StudyDefinition, old: StudyDefinition) -> StudyDefinition:
    schedules, peak = new.settings.schedules, old.peak
    if isinstance(schedules.peak, float | Range):
        peak = schedules.peak
    elif not isinstance(peak, Range):
        peak = range_around(peak)
    same_families = schedules.families == old.settings.schedules.families
    return replace(
        new,
        peak=peak,
        has_every_family=old.has_every_family if same_families else schedules.has_every_family,
        earlier=(*old.earlier, old.settings),
    )


def _as_meant(definition: StudyDefinition, settings: Settings) -> Values:
    """Where `settings` leave a choice to lrsearch, the one that it has made for this study."""
    stored, asked = _values(definition.settings), _values(settings)
    before, now = definition.settings.schedules.peak, settings.schedules.peak
    # No range is asked for, and none was: it was found, or else was the default of format 1.
    if now in (None, "auto") and (before in (None, "auto") or (now, before) == (None, PEAK.search)):
        asked[_PEAK] = stored[_PEAK]
    for path, space in asked.items():
        # What was fixed is what the user has, so named schedules go on with it, and not with the middle.
        if path[0] in ("params", "training") and isinstance(space, dict) and "today" not in space:
            own = stored[path].get("today") if isinstance(stored.get(path), dict) else stored.get(path)
            if is_number(own) and (isinstance(own, int) or isinstance(space["low"], float)):
                asked[path] = space | {"today": own if isinstance(space["low"], int) else float(own)}
    if definition.has_every_family and settings.schedules.has_every_family:
        asked[_FAMILIES] = stored[_FAMILIES]
        later = FAMILIES.keys() - stored[_FAMILIES]
        asked = {path: each for path, each in asked.items() if path[0] != "schedules" or path[1] not in later}
    return asked


def _totals(stored: Values, asked: Values, insisted: Collection[str]) -> Values:
    """A total shrinks only if it is `insisted` on."""
    paths = [tuple(key.split(".")) for key in _TOTALS if key not in insisted]
    totals = {
        path: None if None in (stored[path], asked[path]) else max(stored[path], asked[path])
        for path in paths
    }
    trials, budget = ("trials",), _BUDGET
    if "budget" in insisted:
        totals[trials] = asked[trials]
    elif "trials" not in insisted and stored[budget] != asked[budget]:
        # The two measure in other units, so only a command or an edit changes from one to the other.
        both = None not in (stored[budget], asked[budget])
        totals[budget] = max(stored[budget], asked[budget]) if both else stored[budget]
        totals[trials] = totals[trials] if both else stored[trials]
    return totals


def _is_of_the_question(path: Path, versions: Sequence[Values]) -> bool:
    """A value that has always been fixed for every run, and stays so, is part of the task."""
    if path[0] == "schedules":
        return path[1] != "per_epoch"
    if path[0] not in _OF_RUNS or not all(path in each for each in versions):
        return False
    return any(
        isinstance(value, dict) or (isinstance(value, list) and len(value) > 1 and path[0] != "multiscale")
        for value in (each[path] for each in versions)
    )


def _has_moved(path: Path, stored: Values, asked: Values) -> bool:
    """Whether both are paths of a task or its data. The fingerprint vouches for the contents."""
    before, now = stored.get(path), asked.get(path)
    if path == ("loop",):
        return None not in (before, now)
    if path == ("task",):
        return names_a_file(before or "") and names_a_file(now or "")
    return path[0] == "options" and names_data(before) and names_data(now)


def _differing(first: Mapping[Path, Any], second: Mapping[Path, Any]) -> list[Path]:
    # As text, for true is not 1 to a user's function.
    return [path for path in {**first, **second} if repr(first.get(path)) != repr(second.get(path))]


def _shown(value: object) -> object:
    return "unset" if value is None else value


def _values(settings: Settings) -> Values:
    return leaves(storable(settings))
