"""Storage URLs, as people type them."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from lrsearch.errors import LrsearchError
from lrsearch.passwords import PASSWORD, hide_password

STORAGE_VARIABLE = "LRSEARCH_STORAGE"
DEFAULT_STORAGE = "sqlite:///lrsearch.db"

_ALREADY_ESCAPED = re.compile(r"(?:[^%@/?]|%[0-9A-Fa-f]{2})*")
_FORMS = "sqlite:///FILE.db or postgresql://USER:PASSWORD@HOST/DATABASE"


def parse_storage(storage: str | None) -> URL:
    """The URL given, or else the one in the environment, or else the default."""
    text = (storage or os.environ.get(STORAGE_VARIABLE) or DEFAULT_STORAGE).strip()
    scheme, _, rest = text.partition("://")
    backend = scheme.lower().partition("+")[0]
    if backend == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
        return URL.create("sqlite", database=str(Path(rest[1:]).expanduser().resolve()))
    if backend in ("postgres", "postgresql") and rest:
        try:
            return make_url(PASSWORD.sub(_escape_password, f"postgresql://{rest}", count=1))
        except (ArgumentError, ValueError):
            pass
    raise LrsearchError(f"The storage must be {_FORMS}; got {hide_password(text)!r}.")


def _escape_password(match: re.Match[str]) -> str:
    password = match["password"]
    return match["before"] + (password if _ALREADY_ESCAPED.fullmatch(password) else quote(password, safe=""))
