"""Finding and reading study files."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lrsearch.config.keys import digests
from lrsearch.config.overrides import normalised, override
from lrsearch.config.settings import Settings, names_a_file, names_data
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.passwords import hide_secrets

MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class StudyFile:
    name: str
    settings: Settings
    folder: Path
    keys: dict[str, str]
    """A digest of each, as the file has it."""

    @property
    def task(self) -> str:
        return locate_task(self.settings.task, self.folder)


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, this takes a `~name` that is nobody's home for a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def locate_task(task: str, folder: Path) -> str:
    """`task` with its file, if it has one, as an absolute path."""
    if not names_a_file(task):
        return task
    file, _, name = task.rpartition(":")
    return f"{(folder / expanded(file)).resolve()}:{name}"


def bundled_studies() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries the folder inside the package; a checkout has it at the top.
    folder = package / "studies" if (package / "studies").is_dir() else package.parents[1] / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_study_file(study: str | Path) -> Path | None:
    """The file that `study` names: a path, with or without `.toml`, or a bundled study."""
    for path in (expanded(study), expanded(f"{study}.toml")):
        if path.is_file():
            return path
    return bundled_studies().get(str(study).lower())


def load_study_file(study: str | Path, overrides: Mapping[str, Any] | None = None) -> StudyFile:
    path = find_study_file(study)
    if path is None:
        bundled = unknown_name("bundled study", str(study), bundled_studies())
        raise LrsearchError(f"There is no study file at {study}. {bundled}")
    table = None
    try:
        table = normalised(_read_toml(path))
        keys = digests(table)
        if isinstance(table.get("options"), dict):
            table["options"] = _locate_data(table["options"], path.resolve().parent)
        settings = override(table, overrides or {})
        if settings.is_from_tune:
            raise LrsearchError(
                f'loop names a function in a file, as in "train.py:train"; got {settings.task!r}.'
            )
        # What is still relative came from the command line.
        settings = settings.model_copy(update={"options": _locate_data(settings.options, Path.cwd())})
    except LrsearchError as error:
        if overrides and table is not None and _fault_in(table) != str(error):
            raise
        raise LrsearchError(f"{path.name}: {error}") from None
    return StudyFile(path.stem, settings, path.resolve().parent, keys)


def _fault_in(table: dict[str, Any]) -> str | None:
    """So that the file is not blamed for an override."""
    try:
        override(table, {})
    except LrsearchError as error:
        return str(error)
    return None


def _locate_data(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`options` with the paths of data files made absolute."""
    return {
        key: os.path.normpath(folder / expanded(value)) if names_data(value) else value
        for key, value in options.items()
    }


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise LrsearchError(f"A study file may have {MOST_BYTES:,} bytes; got {size:,}.")
        # Bytes of another encoding do no harm in a comment.
        text = path.read_text(json.detect_encoding(path.read_bytes()), errors="replace")
    except OSError as error:
        raise LrsearchError(f"Cannot read the file: {error.strerror}.") from None
    try:
        # Text copied from a web page comes with no-break spaces.
        table = tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
        garbled = "\N{REPLACEMENT CHARACTER}" in str(table)
    except (ValueError, RecursionError) as error:
        raise LrsearchError(f"Not valid TOML: {error}.{_faulty_line(text, str(error))}") from None
    if garbled:
        raise LrsearchError("A name or a value has characters that are not UTF-8. Save the file as UTF-8.")
    return table


def _faulty_line(text: str, complaint: str) -> str:
    """tomllib gives only a position, where the cause is often plain to see: a curly quote, a backslash."""
    if not (position := re.search(r"\(at line (\d+),", complaint)):
        return ""
    line = hide_secrets(text.split("\n")[int(position[1]) - 1].strip())[:200]
    return f" The line is: {line if line.isprintable() else repr(line)}"
