"""Writing the files that users ask for, and never over what a study is made of."""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path

from lrsearch.errors import LrsearchError

WEIGHTS = ("PyTorch's weights", (".pt", ".bin"))

_SQLITE = b"SQLite format 3\0"
_BESIDE_SQLITE = re.compile(r"(-wal|-shm|-journal|\.lock)$")
# Formats that `mimetypes` does not know everywhere.
_OTHER_ENDINGS = (".db", ".sqlite", ".sqlite3", ".toml", ".yaml", ".yml", ".npz", ".safetensors", ".onnx")


def check_output(path: Path, what: str, endings: Sequence[str]) -> None:
    """Refuse a path that would destroy a database, or whose ending promises another format than `endings`."""
    try:
        if path.is_dir() or not path.parent.is_dir():
            raise LrsearchError(f"Cannot write {path}: name a file in a folder that exists.")
        if _is_database(Path(_BESIDE_SQLITE.sub("", str(path.resolve())))):
            raise LrsearchError(f"Cannot write {path}: that would destroy a database. Name another file.")
    except OSError as error:
        raise LrsearchError(f"Cannot write {path}: {error.strerror}.") from None
    ending = path.suffix.lower()
    names_a_format = ending in _OTHER_ENDINGS or any(mimetypes.MimeTypes().guess_type(f"file{ending}"))
    if names_a_format and ending not in endings:
        raise LrsearchError(f"Cannot write {what} as {path}: give it the ending {endings[0]}.")


def write_output(path: Path, content: bytes, what: str, endings: Sequence[str]) -> None:
    check_output(path, what, endings)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise LrsearchError(f"Cannot write {path}: {error.strerror}.") from None


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
