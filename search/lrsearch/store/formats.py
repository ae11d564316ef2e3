"""The versions of what a study stores, and the way from each to the next.

Reading changes nothing in the database. A definition is stored in today's format by its next write, and a
trial that has ended keeps its values and attributes for good.
"""

from typing import Any

from lrsearch.errors import LrsearchError

FORMAT_VERSION = 2

_FAMILIES_IN_FORMAT_1 = 16


def upgraded_definition(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format"] > FORMAT_VERSION:
        raise LrsearchError(
            f"The study is stored in format {stored['format']}, and this lrsearch reads up to "
            f"{FORMAT_VERSION}. Upgrade lrsearch."
        )
    if stored["format"] == FORMAT_VERSION:
        return stored
    # Its fingerprint was made of source code, and says nothing about what a task does.
    task = stored["task"] | {"fingerprint": None, "is_accuracy": stored["task"]["metric"] == "accuracy"}
    every = len(stored["settings"]["schedules"]["families"]) == _FAMILIES_IN_FORMAT_1
    return stored | {"task": task, "has_every_family": every}


def upgraded_trial(stored: dict[str, Any]) -> dict[str, Any]:
    """A trial's user attributes. In format 1 they have no list of parameters."""
    if "params" in stored:
        return stored
    trial = _with_scores(stored)
    params = {name: trial[name] for name in ("momentum", "weight_decay")}
    if ladder := trial.pop("ladder", None):
        kept = ("stop",) if len(ladder["grids"]) == 1 else ("coarse", "recognised", "factor", "stop")
        params["multiscale.grids"] = "-".join(map(str, ladder["grids"]))
        params |= {f"multiscale.{name}": ladder[name] for name in kept if ladder[name] is not None}
    if "pictures" in trial:
        trial["attachments"] = {"pictures": trial.pop("pictures")}
    if "history" in trial:
        trial["history"] = _with_scores(trial["history"])
    return trial | params | {"params": list(params)}


def _with_scores(table: dict[str, Any]) -> dict[str, Any]:
    """Format 1 called every score an accuracy."""
    return {name.replace("accuracy", "score"): value for name, value in table.items()}
