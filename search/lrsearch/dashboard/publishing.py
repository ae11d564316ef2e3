"""Keeps the figures and the note that a plain `optuna-dashboard URL` shows up to date."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

lazy from optuna import Study, load_study

from lrsearch.dashboard.curves import rates_figure, scores_figure
from lrsearch.dashboard.drawing import Figure, literal
from lrsearch.dashboard.lines import candidate_lines, top_lines
from lrsearch.dashboard.note import confirmation_note, pruning_signal, study_note
from lrsearch.records.trials import Outcome
from lrsearch.results.summary import Summary
from lrsearch.store import tables
from lrsearch.store.database import DatabaseError
from lrsearch.store.study import StoredStudy

TIME_SHARE = 0.01

_RECORD = "lrsearch:published"
_NOTE, _SIGNAL, _RERUNS_NOTE = "note", "Intermediate values", "confirmation note"


class Publisher:
    """Used by one thread, which must be the one that refreshes `study`.

    A record in the study says what was last published, by anyone, and has a serial number. A publisher
    reads the record before it reads the trials, and writes only if the record is still the same once it
    holds the lock. So what it writes is never older than what it replaces.
    """

    def __init__(self, study: StoredStudy, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._study = study
        self._due = 0.0

    def update(self, final: bool = False) -> None:
        """Publish what has changed, if the last call's cost has been waited off, or if this is the last."""
        if not final and time.monotonic() < self._due:
            return
        save = _saver()
        started = time.monotonic()
        try:
            with self._study.database.explaining():
                while not self._publish(save) and final:
                    pass
        except DatabaseError:
            raise
        except Exception as error:  # No picture is worth a trial.
            self._notify(f"Cannot update the dashboard's figures: {error!r}")
        self._due = started + (time.monotonic() - started) / TIME_SHARE

    def _publish(self, save: Callable[[Study, str, str], None]) -> bool:
        """False if another publisher came in between."""
        record, summary = self._read_record(), Summary(self._study)
        state = _state(summary)
        if state == record["state"]:
            return True
        pieces = _pieces(summary)
        digests = {name: _digest(text) for name, text in pieces.items()}
        intact = {name: digest for name, digest in digests.items() if record["pieces"].get(name) == digest}
        storage, reruns = self._study.database.storage, self._study.reruns
        target = load_study(study_name=self._study.name, storage=storage)
        theirs = reruns and load_study(
            study_name=storage.get_study_name_from_id(reruns.study_id), storage=storage
        )

        with self._study.database.lock():
            if self._read_record() != record:
                return False
            # Should the writing break off, this tells the next publisher what is left to mend.
            self._write_record(record["serial"] + 1, None, intact)
            for name in pieces.keys() - intact.keys():
                save(theirs if theirs and name == _RERUNS_NOTE else target, name, pieces[name])
            self._write_record(record["serial"] + 2, state, digests)
        return True

    def _read_record(self) -> Any:
        study = self._study
        stored = tables.study_attributes(study.database, study.search.study_id, _RECORD, system=True)
        return stored.get(_RECORD, {"serial": 0, "state": None, "pieces": {}})

    def _write_record(self, serial: int, state: str | None, pieces: dict[str, str]) -> None:
        record: dict[str, Any] = {"serial": serial, "state": state, "pieces": pieces}
        self._study.database.storage.set_study_system_attr(self._study.search.study_id, _RECORD, record)


@dataclass(frozen=True)
class _Encoded:
    """All that optuna-dashboard asks of a figure."""

    text: str

    def to_json(self) -> str:
        return self.text


def _saver() -> Callable[[Study, str, str], None]:
    # Imported here, so that it counts neither as the cost of publishing nor towards a worker's start.
    from optuna_dashboard import save_note, save_plotly_graph_object

    def save(study: Study, name: str, text: str) -> None:
        if name in (_NOTE, _RERUNS_NOTE):
            save_note(study, text)
        elif name == _SIGNAL:
            study.set_user_attr(name, text)
        else:
            save_plotly_graph_object(study, _Encoded(text), graph_object_id=name)

    return save


def _state(summary: Summary) -> str:
    """It changes whenever the pieces might, and is much cheaper to work out."""
    study = summary.study
    ended = sum(trial.outcome is not Outcome.RUNNING for trial in summary.all_trials)
    return _digest(
        repr(
            (
                ended,
                study.decisions,
                summary.agenda.verdict_is_stale,
                study.settings.confirm,
                study.definition.revision,
            )
        )
    )


def _pieces(summary: Summary) -> dict[str, str]:
    pieces = {_NOTE: study_note(summary), _SIGNAL: pruning_signal(summary)}
    if summary.study.reruns and summary.study.owns_reruns():
        pieces[_RERUNS_NOTE] = confirmation_note(summary)
    confirmed = summary.verdict and not summary.definition.settings.trials
    if lines := candidate_lines(summary) if confirmed else top_lines(summary, running=False):
        metric = summary.definition.task.metric
        seeds = ", mean and SD over seeds" if confirmed else ""
        pieces["schedule-rates"] = _titled(rates_figure(summary, lines), "Best schedules: learning rate")
        pieces["schedule-scores"] = _titled(scores_figure(summary, lines), f"Best schedules: {metric}{seeds}")
    return pieces


def _titled(figure: Figure, title: str) -> str:
    """The figure as JSON, laid out for a card of optuna-dashboard's."""
    layout = figure["layout"] | {
        "title": {"text": literal(title), "x": 0, "xanchor": "left", "font": {"size": 20, "weight": 700}},
        "margin": {"l": 56, "r": 12, "t": 64, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": -0.16, "yanchor": "top"},
    }
    return json.dumps(figure | {"layout": layout}, separators=(",", ":"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
