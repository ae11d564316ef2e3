"""Finding passwords and other secrets, to keep them out of sight and out of the database."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

STARS = "***"

# The password runs to the last @, so that it may hold @, / and ? unescaped.
PASSWORD = re.compile(r"(?P<before>://[^:/]*:)(?P<password>.*)(?=@)")

_WORDS = (
    r"password|passwd|passphrase|(?<![a-z])pwd|secret|credentials?|authorization"
    r"|(?:api|access|private|secret|account)[_-]?key"
    # A language model's special tokens are no secret.
    r"|(?<!pad_)(?<![be]os_)(?<!unk_)(?<!cls_)(?<!sep_)(?<!mask_)(?<!start_)(?<!end_)(?<!stop_)token"
)
_SECRET_NAME = re.compile(rf"(?:{_WORDS})$", re.IGNORECASE)
_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_IN_TEXT = [
    re.compile(rf"(?P<before>{before})(?P<password>(?!\*\*\*)(?:{value}))", re.IGNORECASE)
    for before, value in (
        (rf"[?&][\w-]{{0,40}}(?:{_WORDS}|sig|signature|key)=", r"[^&\n]+"),
        (r"\bBearer |Authorization\W{1,4}Basic ", r"[\w.~+/=-]{8,}"),
        (rf"""(?:{_WORDS})(?: ?= ?|['"]: ?)""", rf"{_QUOTED}|\S+"),
        (r"(?:password|passwd|secret|api[_ -]?key): ", rf"{_QUOTED}|\S+"),
        (r"https?://", r"[\w.~-]{16,}(?=@)"),
    )
]
# Shorter values, and the published default of the compose file, would only garble a traceback.
_SHORTEST = 4
_PUBLIC = "lrsearch"

_known: set[str] = set()


def hide_secrets(text: str) -> str:
    """`text` with whatever is written as a secret starred out: in a URL, or after a name like `password=`."""
    for pattern in (*_IN_TEXT, PASSWORD):
        text = pattern.sub(rf"\g<before>{STARS}", text)
    return text


def hide_known_secrets(text: str) -> str:
    """`hide_secrets`, for what a user's code says. That may repeat a secret in any form of words."""
    named = {name: value for name, value in os.environ.items() if name not in ("PWD", "OLDPWD")}
    for secret in sorted(_known | set(_secrets_in(named)), key=len, reverse=True):
        if len(secret) >= _SHORTEST and secret != _PUBLIC:
            text = text.replace(secret, STARS)
    return hide_secrets(text)


def remember_secrets(settings: Mapping[str, Any]) -> None:
    """Have `hide_known_secrets` look for the secrets among `settings`, beside those of the environment."""
    _known.update(_secrets_in(settings))


def without_secrets(value: Any, name: str = "") -> Any:
    """A copy of plain data, with every secret in it starred out."""
    if isinstance(value, Mapping):
        return {key: without_secrets(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_secrets(inner, name) for inner in value]
    if _is_secret(name, value):
        return STARS
    return hide_secrets(value) if isinstance(value, str) else value


def _is_secret(name: str, value: object) -> bool:
    is_pin = type(value) is int and "pass" in name.lower()
    return bool(value and (isinstance(value, str) or is_pin) and _SECRET_NAME.search(name))


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _secrets_in(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _secrets_in(inner, name)
    elif _is_secret(name, value):
        yield str(value)
    elif isinstance(value, str):
        for pattern in (*_IN_TEXT, PASSWORD):
            for match in pattern.finditer(value):
                yield from (match["password"].strip("'\""), unquote(match["password"]))
