"""The `lrsearch` command: argument parsing and printing only."""

import signal
import sys
from itertools import pairwise
from types import FrameType

from lrsearch.cli.commands import app
from lrsearch.errors import LrsearchError
from lrsearch.passwords import hide_password


def main() -> None:
    if (title := [hide_password(word) for word in sys.orig_argv]) != sys.orig_argv:
        from setproctitle import setproctitle

        setproctitle(" ".join(title))
    signal.signal(signal.SIGTERM, _exit_in_good_order)
    try:
        _refuse_a_stray_password()
        app(prog_name="lrsearch")
    except LrsearchError as error:
        sys.exit("Error: " + "\n".join(map(hide_password, str(error).splitlines())))


def _refuse_a_stray_password() -> None:
    """The parser would repeat it in its complaint."""
    for before, word in pairwise(sys.argv):
        if hide_password(word) != word and before != "--storage" and not word.startswith("--storage="):
            raise LrsearchError("A database's URL goes after --storage.")


def _exit_in_good_order(number: int, frame: FrameType | None) -> None:
    """Unwind as for Ctrl-C, so that workers hand their trials back first."""
    sys.exit(128 + number)
