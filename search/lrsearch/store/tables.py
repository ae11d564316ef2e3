"""Optuna's tables, used directly where its storage is too slow. No other module knows their layout.

Optuna's own reader builds an object for every parameter and epoch, which takes over a second per
thousand trials, and it creates tables in a database that has none. Its writer takes a transaction for
each number, and a GPU reports hundreds a second.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, String, case, column, inspect, literal_column, or_, select, table, text

from lrsearch.store.database import Database

_studies = table("studies", column("study_id"), column("study_name"))
_trials = table("trials", column("trial_id"), column("study_id"), column("number"), column("state"))
_trial_attributes = table("trial_user_attributes", column("trial_id"), column("key"), column("value_json"))
_epochs = table(
    "trial_system_attributes",
    *map(column, ("trial_system_attribute_id", "trial_id", "key", "value_json")),
)
_params = table(
    "trial_params", *map(column, ("param_id", "trial_id", "param_name", "param_value", "distribution_json"))
)
_EPOCH = "lrsearch:epoch:"

# In the SQL itself, since PostgreSQL does not compare its enums with a parameter of type text.
_RUNNING = literal_column("'RUNNING'", String)
_ADD_STEP = text(
    "INSERT INTO trial_intermediate_values (trial_id, step, intermediate_value, intermediate_value_type) "
    "VALUES (:trial, :step, :value, 'FINITE') ON CONFLICT (trial_id, step) DO NOTHING"
)
_ADD_EPOCH = text(
    'INSERT INTO trial_system_attributes (trial_id, "key", value_json) VALUES (:trial, :key, :value) '
    'ON CONFLICT (trial_id, "key") DO NOTHING'
)
_REWRITE_PARAM = text(
    "UPDATE trial_params SET param_value = :value, distribution_json = :distribution WHERE param_id = :row"
)
_SET_ATTRIBUTE = text(
    'INSERT INTO trial_user_attributes (trial_id, "key", value_json) VALUES (:trial, :key, :value) '
    'ON CONFLICT (trial_id, "key") DO UPDATE SET value_json = excluded.value_json'
)


class Update(NamedTuple):
    steps: dict[int, float]
    """Intermediate values, all finite."""
    epochs: dict[int, dict[str, float]] | None
    """Rows to append. None deletes them all, for when an attribute takes their place."""
    attributes: dict[str, Any]


class TrialRow(NamedTuple):
    id: int
    number: int
    state: str
    attributes: dict[str, Any]


def has_tables(database: Database) -> bool:
    if database.file and not database.file.exists():
        return False
    with database.connect() as connection:
        # Optuna stamps this table last, so its presence means that the others are complete.
        return inspect(connection).has_table("alembic_version")


def study_ids(database: Database) -> dict[str, int]:
    with database.connect() as connection:
        rows = connection.execute(select(_studies.c.study_name, _studies.c.study_id).order_by("study_id"))
        return {row.study_name: row.study_id for row in rows}


def study_attributes(database: Database, study_id: int, prefix: str, *, system: bool) -> dict[str, Any]:
    """The study's attributes whose keys start with `prefix`."""
    name = "study_system_attributes" if system else "study_user_attributes"
    columns = table(name, column("study_id"), column("key"), column("value_json")).c
    query = select(columns.key, columns.value_json).where(
        columns.study_id == study_id, columns.key.startswith(prefix)
    )
    with database.connect() as connection:
        return {key: json.loads(value) for key, value in connection.execute(query)}


def attribute_by_study(database: Database, key: str) -> dict[int, Any]:
    """One user attribute, of every study that has it."""
    columns = table("study_user_attributes", column("study_id"), column("key"), column("value_json")).c
    query = select(columns.study_id, columns.value_json).where(columns.key == key).order_by("study_id")
    with database.connect() as connection:
        return {study_id: json.loads(value) for study_id, value in connection.execute(query)}


def rename_studies(database: Database, names: Mapping[int, str]) -> None:
    """In one transaction. Optuna can only copy a study, which drops its system attributes."""
    with database.connect() as connection, connection.begin():
        for study_id, name in names.items():
            connection.execute(
                _studies.update().where(_studies.c.study_id == study_id).values(study_name=name)
            )


def delete_study(database: Database, study_id: int) -> None:
    """In one transaction. Optuna would load every row first, and outlast the lock."""
    trials = select(_trials.c.trial_id).where(_trials.c.study_id == study_id)
    with database.connect() as connection, connection.begin():
        names = inspect(connection).get_table_names()
        keys = {name: {each["name"] for each in inspect(connection).get_columns(name)} for name in names}
        for name in (name for name in names if name.startswith("trial_") and "trial_id" in keys[name]):
            rows = table(name, column("trial_id"))
            connection.execute(rows.delete().where(rows.c.trial_id.in_(trials)))
        of_studies = [name for name in names if name.startswith("study_") and "study_id" in keys[name]]
        for name in ("trials", *of_studies, "studies"):
            rows = table(name, column("study_id"))
            connection.execute(rows.delete().where(rows.c.study_id == study_id))


def epoch_rows(database: Database, after: Mapping[int, int]) -> dict[int, dict[int, dict[str, float]]]:
    """For each trial's id in `after`, its epochs by the id of their row, from after the given one on."""
    row_id, trial_id = _epochs.c.trial_system_attribute_id, _epochs.c.trial_id
    found: dict[int, dict[int, dict[str, float]]] = {}
    trials = list(after)
    with database.connect() as connection:
        for start in range(0, len(trials), 1000):  # A statement's parameters are limited.
            some = {trial: after[trial] for trial in trials[start : start + 1000]}
            wanted = trial_id.in_(some), _epochs.c.key.startswith(_EPOCH), row_id > case(some, value=trial_id)
            query = select(trial_id, row_id, _epochs.c.value_json).where(*wanted).order_by(row_id)
            for trial, row, value in connection.execute(query):
                found.setdefault(trial, {})[row] = json.loads(value)
    return found


def trial_rows(
    database: Database, study_id: int, first: int, running: Collection[int], *, progress: bool
) -> list[TrialRow]:
    """By their ids, the trials from `first` on, and those `running`: all with `progress`, or else the ended.

    Within a study, ids rise in the order in which trials appear.
    """
    known: ColumnElement[bool] = _trials.c.trial_id.in_(running)
    if not progress:
        known &= _trials.c.state != _RUNNING
    # The plain bound lets the database skip all the older trials.
    recent = _trials.c.trial_id >= min([first, *running])
    wanted = (_trials.c.study_id == study_id, recent, or_(_trials.c.trial_id >= first, known))
    states = select(_trials.c.trial_id, _trials.c.number, _trials.c.state).where(*wanted).order_by("number")
    attributes = select(_trial_attributes).where(_trial_attributes.c.trial_id == _trials.c.trial_id, *wanted)
    with database.connect() as connection:
        # States first: a trial's attributes are all written before it is finished.
        rows = {id_: TrialRow(id_, number, state, {}) for id_, number, state in connection.execute(states)}
        for trial_id, key, value in connection.execute(attributes).all() if rows else ():
            if trial_id in rows:
                rows[trial_id].attributes[key] = json.loads(value)
    return list(rows.values())


def param_rows(
    database: Database, study_id: int, name: str, most: int | None = None
) -> list[tuple[int, float, str]]:
    """Of one parameter: each row's id, its value as Optuna codes it, and its distribution."""
    query = select(_params.c.param_id, _params.c.param_value, _params.c.distribution_json).where(
        _params.c.param_name == name, _params.c.trial_id == _trials.c.trial_id, _trials.c.study_id == study_id
    )
    with database.connect() as connection:
        return [(row, value, text) for row, value, text in connection.execute(query.limit(most))]


def has_params(database: Database, study_id: int) -> bool:
    query = select(_params.c.param_id).where(
        _params.c.trial_id == _trials.c.trial_id, _trials.c.study_id == study_id
    )
    with database.connect() as connection:
        return connection.scalar(query.limit(1)) is not None


def rewrite_params(database: Database, values: Mapping[int, float], distribution: str) -> None:
    """In one transaction. `values` are by the id of their row."""
    rows = [{"row": row, "value": value, "distribution": distribution} for row, value in values.items()]
    with database.connect() as connection, connection.begin():
        connection.execute(_REWRITE_PARAM, rows)


def update_running(database: Database, updates: Mapping[int, Update]) -> set[int]:
    """Write to those of the trials that are still running, in one transaction, and return their ids."""
    query = select(_trials.c.trial_id).where(_trials.c.trial_id.in_(updates), _trials.c.state == _RUNNING)
    with database.connect() as connection, connection.begin():
        running = set(connection.scalars(query))
        steps = [
            {"trial": trial, "step": step, "value": value}
            for trial in running
            for step, value in updates[trial].steps.items()
        ]
        attributes = [
            {"trial": trial, "key": key, "value": json.dumps(value)}
            for trial in running
            for key, value in updates[trial].attributes.items()
        ]
        epochs = [
            {"trial": trial, "key": f"{_EPOCH}{epoch}", "value": json.dumps(figures)}
            for trial in running
            for epoch, figures in (updates[trial].epochs or {}).items()
        ]
        for statement, rows in ((_ADD_STEP, steps), (_ADD_EPOCH, epochs), (_SET_ATTRIBUTE, attributes)):
            if rows:
                connection.execute(statement, rows)
        if replaced := [trial for trial in running if updates[trial].epochs is None]:
            ours = _epochs.c.trial_id.in_(replaced), _epochs.c.key.startswith(_EPOCH)
            connection.execute(_epochs.delete().where(*ours))
    return running
