"""Commands for the reader to paste."""

import shlex
from typing import Literal

from lrsearch.config.settings import names_a_file
from lrsearch.store.study import StoredStudy


def command(study: StoredStudy, verb: str, *options: str) -> str:
    """`lrsearch VERB` for this study. It names the storage, as it may be pasted anywhere, but no password."""
    words = list(options)
    if verb in ("extend", "worker") and names_a_file(study.settings.task):
        words += ["--task", study.settings.task]
    words += ["--storage", study.database.public_url]
    words = [*words, "--", study.name] if study.name.startswith("-") else [study.name, *words]
    return shlex.join(["lrsearch", verb, *words])


def extend_command(study: StoredStudy, total: Literal["seeds", "budget", "trials"], value: int) -> str:
    """The one that gives `study` a new total."""
    if study.settings.is_from_tune:
        given = f'overrides={{"confirm.seeds": {value}}}' if total == "seeds" else f"{total}={value}"
        return f"lrsearch.tune(..., {given})"
    return command(study, "extend", f"--{total}", str(value))


def resume_command(study: StoredStudy) -> str:
    return "lrsearch.tune(...)" if study.settings.is_from_tune else command(study, "worker")
