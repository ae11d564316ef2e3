"""Renaming and deleting a study, together with its confirmation runs."""

import time
from itertools import count

from lrsearch.errors import LrsearchError
from lrsearch.store import tables
from lrsearch.store.names import CONFIRM_SUFFIX, LONGEST_NAME, check_name
from lrsearch.store.roster import BEATS_PER_GRACE, read_workers
from lrsearch.store.study import StoredStudy

_GLANCE_SECONDS = 0.25


def rename_study(study: StoredStudy, name: str) -> None:
    check_name(name)
    check_idle(study, "rename")
    with study.database.lock():
        study.link_reruns()
        if taken := _taken(study, name):
            raise LrsearchError(f"The database already holds a study {taken!r}. Choose another name.")
        names = {study.search.study_id: name} | (
            {study.reruns.study_id: name + CONFIRM_SUFFIX} if study.reruns and study.owns_reruns() else {}
        )
        tables.rename_studies(study.database, names)
    study.name = name


def set_aside(study: StoredStudy) -> str:
    """Free a study's name by giving it the first of NAME-1, NAME-2 and so on that is free. Returns that."""
    names = (f"{study.name[: LONGEST_NAME - 8]}-{number}" for number in count(1))
    rename_study(study, next(name for name in names if not _taken(study, name)))
    return study.name


def delete_study(study: StoredStudy) -> None:
    check_idle(study, "delete")
    with study.database.lock():
        study.link_reruns()
        # The search goes last, so that a deletion which breaks off can be asked for again.
        for log in filter(None, (study.reruns if study.owns_reruns() else None, study.search)):
            tables.delete_study(study.database, log.study_id)


def check_idle(study: StoredStudy, action: str) -> None:
    """Refuse while a worker's heart beats. One that was only just killed takes two beats to show as dead."""
    study.database.check_writable()
    grace, before = study.settings.faults.grace, read_workers(study)
    # Generously, since that goes by the clocks of two machines.
    watched = [number for number, worker in before.items() if worker.seems_alive(grace + 600)]
    deadline = time.monotonic() + 2 * grace / BEATS_PER_GRACE
    while watched and time.monotonic() < deadline:
        time.sleep(_GLANCE_SECONDS)
        now = read_workers(study)
        watched = [number for number in watched if not now[number].left]
        for worker in (now[number] for number in watched if now[number].beats != before[number].beats):
            raise LrsearchError(
                f"Cannot {action} {study.name!r} while it has workers, such as process {worker.pid} on "
                f"{worker.host}. Stop them first."
            )


def _taken(study: StoredStudy, name: str) -> str | None:
    own = {log.study_id for log in (study.search, study.reruns) if log}
    wanted = (name.casefold(), name.casefold() + CONFIRM_SUFFIX)
    others = (other for other, study_id in tables.study_ids(study.database).items() if study_id not in own)
    return next((other for other in others if other.casefold() in wanted), None)
