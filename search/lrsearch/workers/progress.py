"""Live progress on standard error, read from the database, so that it covers other machines' work too."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from lrsearch.records.trials import RUINED
from lrsearch.results.status import seconds_left
from lrsearch.results.summary import Summary, counts_text
from lrsearch.store.database import Database, DatabaseError
from lrsearch.store.study import StoredStudy

LOG_SECONDS = 10.0
"""The least time between lines, where they cannot be redrawn in place."""
CHECK_LOG_SECONDS = 5.0


def progress_line(summary: Summary) -> tuple[str, str]:
    """What has been done, and the forecast that follows it."""
    agenda = summary.agenda
    if budget := summary.definition.settings.budget:
        parts = [f"{'Search' if agenda.search_left else 'Confirmation'}: {agenda.spent:.1f}/{budget:g} runs"]
    elif agenda.search_left or not agenda.plan:
        ended = len(agenda.search.results) + len(agenda.search.given_up)
        parts = [f"Search: {ended}/{ended + agenda.search_left} trials"]
    else:
        size = agenda.confirmation_size
        parts = [f"Confirmation: {size - agenda.confirmation_left}/{size} runs"]
    if agenda.ranking:
        best = agenda.ranking[0]
        parts.append(f"best so far {summary.search_text(best.score)} ({best.name or best.group})")
    elif ruined := {outcome.value: summary.counts[outcome] for outcome in RUINED if summary.counts[outcome]}:
        parts.append(counts_text(ruined))
    left = None if agenda.done else seconds_left(summary)
    return ", ".join(parts), "" if left is None else f", about {timedelta(seconds=round(left))} left"


class Progress:
    def __init__(self, database: Database, name: str, *, quiet: bool, in_place: bool = True) -> None:
        self._database = database
        self._name = name
        self._study: StoredStudy | None = None
        # A notebook gets plain lines: redrawing in place there would need ipywidgets.
        self._console = Console(stderr=True, quiet=quiet, soft_wrap=True, force_jupyter=False)
        self._spinner = Spinner("dots", "Loading the task")
        self._live = Live(self._spinner, console=self._console, transient=True, redirect_stdout=False)
        self._in_place = in_place and not quiet and self._console.is_terminal and sys.stderr.isatty()
        self._said: dict[str, float] = {}
        self._logged = ("", -LOG_SECONDS)
        self._checked = ("", time.monotonic())

    def __enter__(self) -> Self:
        if self._in_place:
            self._live.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._live.stop()

    def note(self, text: str) -> None:
        """Print a line, but only once if several workers say the same."""
        if time.monotonic() >= self._said.get(text, 0.0):
            self._console.print(Text(text))
        self._said[text] = time.monotonic() + 60

    def checking(self, doing: str) -> None:
        line = f"Checking the task: {doing}"
        if self._in_place:
            self._spinner.update(text=Text(line))
        elif line != self._checked[0] and time.monotonic() >= self._checked[1] + CHECK_LOG_SECONDS:
            self._console.print(Text(line))
            self._checked = (line, time.monotonic())

    def update(self) -> None:
        if self._console.quiet or (not self._in_place and time.monotonic() < self._logged[1] + LOG_SECONDS):
            return
        # The workers wait out an outage, and say so themselves.
        with suppress(DatabaseError):
            self._study = self._study or StoredStudy.open(self._database, self._name)
            line, forecast = progress_line(Summary(self._study))
            if self._in_place:
                self._spinner.update(text=Text(line + forecast))
            elif line != self._logged[0]:
                self._console.print(Text(line + forecast))
                self._logged = (line, time.monotonic())
