"""The versions of what a study stores, and the way from each to the next."""

from typing import Any

from lrsearch.errors import LrsearchError

FORMAT_VERSION = 2


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    """A stored header in today's format. Reading changes nothing: the next write stores it so."""
    if header["format"] > FORMAT_VERSION:
        raise LrsearchError(
            f"The study is stored in format {header['format']}, and this lrsearch reads up to "
            f"{FORMAT_VERSION}. Upgrade lrsearch."
        )
    return _from_format_1(header) if header["format"] == 1 else header


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """Its fingerprint was made of source code, and says nothing about what a task does."""
    task = header["task"] | {"fingerprint": None, "is_accuracy": header["task"]["metric"] == "accuracy"}
    return header | {"format": 2, "task": task}
