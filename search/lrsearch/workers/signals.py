"""The signals that stop a command or a worker."""

import signal

HAND_BACK_SECONDS = 3.0
"""How long a stopped worker waits for the database to take its trials back."""


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, `kill`, and the closing of the terminal, unless that is being ignored, as under `nohup`."""
    hangup = getattr(signal, "SIGHUP", None)
    heeded = [hangup] if hangup and signal.getsignal(hangup) != signal.SIG_IGN else []
    return [signal.SIGINT, signal.SIGTERM, *heeded]


DUMP_AND_DIE = getattr(signal, "SIGUSR1", signal.SIGTERM)
"""Ends a worker that is stuck, once it has written out its stack."""
