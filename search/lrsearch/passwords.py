"""Finding passwords and other secrets, to keep them out of sight and out of the database."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

STARS = "***"

# The password runs to the last @, so that it may hold @, / and ? unescaped.
PASSWORD = re.compile(r"(?P<before>://[^:/]*:)(?P<password>.*)(?=@)")

_WORDS = r"password|passwd|passphrase|secret|(?:api|access|private|account)[_-]?key"
_SECRET_NAME = re.compile(
    rf"(^|_)({_WORDS}|credential|authorization|cookie)s?(_|$)|(password|(^|_)(pwd|pw|pass|auth))$"
    r"|^token$|(^|_)(hf|hub|api|access|auth|bearer|refresh|session|github|wandb|openai)_(token|key)s?(_|$)"
)
_ABOUT_A_SECRET = re.compile(r"_(file|path|dir|folder|name|type|mode|env|variable)$")
# A model has tokens and keys that are no secret, so under such a name it is the value that tells.
_MAYBE_SECRET_NAME = re.compile(r"(^|_)(token|key)s?(_|$)")
_RANDOM_LOOKING = r"(?=[\w.+=-]*\d)(?=[\w.+=-]*[A-Za-z0-9]{12})[\w.+=-]{16,}"
_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_IN_TEXT = [
    re.compile(rf"(?P<before>{before})(?P<password>(?!\*\*\*)(?:{value}))", re.IGNORECASE)
    for before, value in (
        (rf"[?&][\w-]{{0,40}}(?:{_WORDS}|pwd|token|credential|sig|signature|key)=", r"[^&\n]+"),
        (r"\bBearer |Authorization\W{1,4}Basic ", r"[\w.~+/=-]{8,}"),
        (rf"""(?:{_WORDS}|\bpwd)(?: ?= ?|['"]?: ?)""", rf"{_QUOTED}|\S+"),
        (r"""(?:token|key)['"]? ?[=:] ?['"]?""", _RANDOM_LOOKING),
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
    # No model reads its special tokens from there.
    tokens = {value for name, value in named.items() if name.upper().endswith(("_TOKEN", "_KEY"))}
    for secret in sorted(_known | tokens | set(_secrets_in(named)), key=len, reverse=True):
        if len(secret) >= _SHORTEST and secret != _PUBLIC:
            text = text.replace(secret, STARS)
    return hide_secrets(text)


def remember_secrets(settings: Mapping[str, Any]) -> None:
    """Have `hide_known_secrets` look for the secrets among `settings`, beside those of the environment."""
    _known.update(_secrets_in(settings))


def without_secrets(value: Any, name: str = "") -> Any:
    """A copy of plain data, with every secret in it starred out."""
    if isinstance(value, Mapping):
        return {key: without_secrets(inner, _inner_name(name, key)) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_secrets(inner, name) for inner in value]
    if _is_secret(name, value):
        return STARS
    return hide_secrets(value) if isinstance(value, str) else value


def _inner_name(table: str, key: str) -> str:
    """All that is in a table of secrets is secret."""
    return table if _names_a_secret(table) else key


def _plain_name(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()


def _names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(_plain_name(name)) and not _ABOUT_A_SECRET.search(_plain_name(name)))


def _is_secret(name: str, value: object) -> bool:
    if not isinstance(value, str):
        return type(value) is int and _plain_name(name).endswith("password")
    looks_like_one = _MAYBE_SECRET_NAME.search(_plain_name(name)) and re.fullmatch(_RANDOM_LOOKING, value)
    return bool(value and (looks_like_one or _names_a_secret(name)))


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _secrets_in(inner, _inner_name(name, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _secrets_in(inner, name)
    elif _is_secret(name, value):
        yield str(value)
    elif isinstance(value, str):
        for pattern in (*_IN_TEXT, PASSWORD):
            for match in pattern.finditer(value):
                yield from (match["password"].strip("'\""), unquote(match["password"]))
