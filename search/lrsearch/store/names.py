"""What studies are called, and which Optuna study holds whose confirmation runs."""

from typing import Any

from lrsearch.errors import LrsearchError
from lrsearch.store import tables
from lrsearch.store.database import Database

CONFIRM_SUFFIX = "-confirm"
LONGEST_NAME = 200

DEFINITION = "lrsearch"
CONFIRMS = "lrsearch:confirms"
"""On the Optuna study of confirmation runs: the id in its search's definition, which outlives a rename."""


def study_names(database: Database) -> list[str]:
    """The studies that lrsearch made. A database may hold other Optuna studies too."""
    if not tables.has_tables(database):
        return []
    ours = {
        number for number, value in tables.attribute_by_study(database, DEFINITION).items() if is_ours(value)
    }
    return [name for name, study_id in tables.study_ids(database).items() if study_id in ours]


def is_ours(definition: Any) -> bool:
    """Another program may have an attribute of the same name."""
    return isinstance(definition, dict) and {"format", "id"} <= definition.keys()


def check_name(name: str) -> None:
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise LrsearchError(f"A study's name is 1 to {LONGEST_NAME} printable characters; got {name!r}.")
    if name.lower().endswith(CONFIRM_SUFFIX):
        raise LrsearchError(f"Names ending in {CONFIRM_SUFFIX} are kept for confirmation runs; got {name!r}.")
