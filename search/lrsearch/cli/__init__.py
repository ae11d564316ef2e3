"""The `lrsearch` command: argument parsing and printing only."""

import signal
import sys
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
        app(prog_name="lrsearch")
    except LrsearchError as error:
        sys.exit("Error: " + "\n".join(map(hide_password, str(error).splitlines())))


def _exit_in_good_order(number: int, frame: FrameType | None) -> None:
    """Unwind as for Ctrl-C, so that workers hand their trials back first."""
    sys.exit(128 + number)
