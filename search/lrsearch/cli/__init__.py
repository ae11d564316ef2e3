"""The `lrsearch` command: argument parsing and printing only."""

import signal
import sys
from itertools import pairwise
from types import FrameType

lazy from setproctitle import setproctitle

from lrsearch.cli.commands import app
from lrsearch.errors import LrsearchError
from lrsearch.passwords import hide_secrets
from lrsearch.workers.signals import stop_signals


def main() -> None:
    if (title := [hide_secrets(word) for word in sys.orig_argv]) != sys.orig_argv:
        setproctitle(" ".join(title))
    for number in stop_signals():
        if number != signal.SIGINT:
            signal.signal(number, _exit_in_good_order)
    try:
        _refuse_a_stray_password()
        app(prog_name="lrsearch")
    except LrsearchError as error:
        sys.exit(f"Error: {error}")


def _refuse_a_stray_password() -> None:
    """The parser would repeat it in its complaint."""
    for before, word in pairwise(sys.argv):
        if hide_secrets(word) != word and not {before, word.partition("=")[0]} & {"--storage", "--set"}:
            raise LrsearchError("A database's URL goes after --storage.")


def _exit_in_good_order(number: int, frame: FrameType | None) -> None:
    """Unwind as for Ctrl-C, so that workers hand their trials back first."""
    sys.exit(128 + number)
