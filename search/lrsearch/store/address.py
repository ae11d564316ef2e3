"""Storage URLs, as people type them."""

import os
import re
from contextlib import suppress
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from lrsearch.config.files import expanded
from lrsearch.errors import LrsearchError
from lrsearch.passwords import PASSWORD

STORAGE_VARIABLE = "LRSEARCH_STORAGE"
DEFAULT_STORAGE = "sqlite:///lrsearch.db"

_ALREADY_ESCAPED = re.compile(r"(?:[^%@/?]|%[0-9A-Fa-f]{2})*")
_QUERY = re.compile(r"\?\w+=[^/]*$")
_FORMS = "sqlite:///FILE.db or postgresql://USER@HOST/DATABASE, with any :PASSWORD after USER"


def parse_storage(storage: str | None) -> URL:
    """The URL given, or else the one in the environment, or else the default.

    One that is the environment's but for the password gets that too.
    """
    usual = os.environ.get(STORAGE_VARIABLE) or DEFAULT_STORAGE
    url = _parsed((storage or usual).strip())
    with suppress(LrsearchError):
        if without_password(whole := _parsed(usual.strip())) == url:
            return whole
    return url


def without_password(url: URL) -> URL:
    query = {key: value for key, value in url.query.items() if key != "password"}
    return URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)


def _parsed(text: str) -> URL:
    scheme, _, rest = text.partition("://")
    backend = scheme.lower().partition("+")[0]
    query = found[0] if (found := _QUERY.search(rest)) else ""
    if backend == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:") and not query:
        return URL.create("sqlite", database=str(expanded(rest[1:]).resolve()))
    if backend in ("postgres", "postgresql") and rest:
        address = PASSWORD.sub(_escape_password, f"postgresql://{rest.removesuffix(query)}", count=1)
        with suppress(ArgumentError, ValueError):
            return make_url(address + query.replace("@", "%40"))
    # The value is not repeated: there is no telling where a password is in it.
    raise LrsearchError(f"The storage must be {_FORMS}.")


def _escape_password(match: re.Match[str]) -> str:
    password = match["password"]
    return match["before"] + (password if _ALREADY_ESCAPED.fullmatch(password) else quote(password, safe=""))
