"""The results file: one line of JSON for each task, searcher and repeat."""

import fcntl
import json
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).with_name("results.jsonl")

type Record = dict[str, Any]


def key(record: Record) -> tuple[str, str, int]:
    return record["task"], record["searcher"], record["repeat"]


def read(path: Path) -> list[Record]:
    return _parse(path.read_bytes()) if path.exists() else []


def append(path: Path, record: Record) -> None:
    """Add a record, unless another process has meanwhile. A line that a kill cut short is dropped."""
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        content = file.read()
        if key(record) not in map(key, _parse(content)):
            file.truncate(content.rfind(b"\n") + 1)
            file.write(json.dumps(record, separators=(",", ":"), allow_nan=False).encode() + b"\n")


def _parse(content: bytes) -> list[Record]:
    *whole_lines, _unfinished = content.split(b"\n")
    return [json.loads(line) for line in whole_lines]
