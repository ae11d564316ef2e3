"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

from lrsearch.passwords import hide_secrets

OWN_LOOP = "To train in a way of your own, hand your loop to lrsearch.tune: see docs/your-own-loop.md."
"""For what a `Task` refuses."""


UNDER_WAY: list[str] = []
"""What a user's code is being used for, innermost last, for whoever shows progress."""


class LrsearchError(ValueError):
    """Something the user can fix. The message names the cause; the command prints it with no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(hide_secrets(message))


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, and suggest the nearest."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices) or '(none)'}."
