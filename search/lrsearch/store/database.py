"""The connection to a database: its one lock, and patience with outages."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine, event, text
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_fixed
lazy from optuna.storages import RDBStorage

from lrsearch.errors import LrsearchError
from lrsearch.passwords import hide_secrets, remember_secrets
from lrsearch.store.address import parse_storage, without_password

LONGEST_OUTAGE_SECONDS = 1800

_TRY_LOCK = text(f"SELECT pg_try_advisory_xact_lock({int.from_bytes(b'lrsearch')})")
_LOCK_POLL_SECONDS = 0.02
# For each transaction, as a pooler such as PgBouncer keeps no setting of a session.
_CUT_OFF_IF_STALLED = "SET LOCAL idle_in_transaction_session_timeout = '15s'"
# libpq gives no error code for a connection that fails, only words. These say that the server is not up.
_ABSENCES = (
    *("connection refused", "timeout", "timed out", "resolve host", "translate host", "unreachable"),
    *(
        "cannot assign",
        "no route",
        "no such file",
        "connection reset",
        "closed the connection",
        "eof detected",
    ),
    *("the database system is", "terminating connection", "too many", "remaining connection slots"),
    *("pgbouncer cannot connect", "server login has been failing", "no more connections allowed"),
)
# Once a connection has worked, its settings are right, and only a refused login is more than an outage.
_REFUSALS = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")


class DatabaseError(LrsearchError):
    """The database could not be used."""

    def __init__(self, message: str, *, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


class Database:
    """Connects on first use. Nothing is created unless `create_tables` is called."""

    def __init__(self, storage: str | None = None) -> None:
        self.url = parse_storage(storage)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        remember_secrets({"password": self.url.password, "query": dict(self.url.query)})
        self._has_connected = False
        self._opened_file: int | None = None
        self._engine = self._watched(create_engine(self.url, **self._engine_options()))

    def __str__(self) -> str:
        return f"sqlite:///{self.file}" if self.file else hide_secrets(self.url.render_as_string())

    @property
    def secret_url(self) -> str:
        """The URL with its password, to hand to another process. Never print it."""
        return str(self) if self.file else self.url.render_as_string(hide_password=False)

    @property
    def public_url(self) -> str:
        """The URL without its password, which the environment or `~/.pgpass` must then supply."""
        return str(self) if self.file else hide_secrets(without_password(self.url).render_as_string())

    @cached_property
    def storage(self) -> RDBStorage:
        """Optuna's storage, through which studies and trials are begun and ended."""
        return self._open_storage(create=False)

    def check_writable(self) -> None:
        """Refuse a file that a worker could not write to, or create."""
        if self.file is None:
            return
        if not self.file.parent.is_dir():
            raise LrsearchError(f"Cannot create {self.file}: its folder does not exist.")
        for path in (self.file.parent, self.file):
            if path.exists() and not os.access(path, os.W_OK):
                raise LrsearchError(
                    f"Cannot write to the database: {path} is read-only. Give another with --storage."
                )

    def check_unmoved(self) -> None:
        """SQLite would go on writing to a deleted file, and start an empty one at its next connection."""
        if self.file is None:
            return
        present = self.file.stat().st_ino if self.file.exists() else None
        if self._opened_file not in (None, present):
            raise DatabaseError(f"The database {self.file} was deleted or replaced while it was in use.")
        self._opened_file = present

    def create_tables(self) -> None:
        self.check_writable()
        with self.lock():
            if self.file:
                with self.connect() as connection:
                    # Without WAL, a reader such as the dashboard blocks every writer.
                    connection.execute(text("PRAGMA journal_mode = WAL"))
            self.storage = self._open_storage(create=True)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self.explaining(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude every other process that asks for this lock.

        PostgreSQL takes the lock away from a holder that stalls. Leaving the block then raises, so
        code that gets past it knows that it was alone throughout.
        """
        if self.file:
            self.check_unmoved()
            with (
                self.explaining(),
                FileLock(f"{self.file}.lock").acquire(poll_interval=_LOCK_POLL_SECONDS / 4),
            ):
                yield
        else:
            # Those who waited in a transaction could take all of a pooler's connections from the holder.
            with self.connect() as connection:
                while not connection.scalar(_TRY_LOCK):
                    connection.rollback()
                    time.sleep(_LOCK_POLL_SECONDS)
                yield
                connection.commit()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the errors of drivers, and Optuna's wrapping of them, into `DatabaseError`."""
        try:
            yield
        except LrsearchError:
            raise
        except OSError as error:
            self.check_unmoved()
            raise DatabaseError(f"Cannot use the database at {self}: {error}") from None
        except Exception as error:
            self.check_unmoved()
            cause = error if isinstance(error, DBAPIError) else error.__cause__
            if not isinstance(cause, DBAPIError):
                raise
            reason = str(cause.orig).strip().partition("\n")[0]
            message = f"Cannot use the database at {self}: {reason}"
            raise DatabaseError(message, passing=self._will_pass(cause)) from None

    def patiently[T](self, action: Callable[[], T], notify: Callable[[str], None] | None = None) -> T:
        """Repeat `action` while the database is late, busy or restarting. It must be safe to repeat."""

        def announce(state: RetryCallState) -> None:
            if notify and state.attempt_number == 1 and state.outcome:
                notify(f"Waiting for the database. {state.outcome.exception()}")

        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, DatabaseError) and error.passing),
            # No jitter: it would draw from `random`, which training may be using on another thread.
            wait=wait_fixed(0.5),
            stop=stop_after_delay(LONGEST_OUTAGE_SECONDS),
            before_sleep=announce,
            reraise=True,
        )
        return retrying(self.explaining()(action))

    def close(self) -> None:
        """The next use connects anew, to whatever is there then."""
        self._engine.dispose()
        self._opened_file = None

    def _open_storage(self, *, create: bool) -> RDBStorage:
        # Optuna passes the URL through str.format.
        url = self.url.render_as_string(hide_password=False).replace("{", "{{").replace("}", "}}")
        try:
            with self.explaining():
                storage = RDBStorage(url, self._engine_options(), skip_table_creation=not create)
        except RuntimeError as error:  # Optuna's only class for a schema of another version.
            upgrade = f"Back it up and run `optuna storage upgrade --storage {self}`"
            cure = upgrade if "storage upgrade" in str(error) else "Upgrade Optuna"
            raise LrsearchError(
                f"The database at {self} was made by another version of Optuna. "
                f"{cure}, or give another --storage."
            ) from None
        # One pool for both keeps a worker to two or three of the server's connections.
        self._engine.dispose()
        self._engine = self._watched(storage.engine)
        return storage

    def _watched(self, engine: Engine) -> Engine:
        def before_use(*connection: object) -> None:
            self._has_connected = True
            self.check_unmoved()

        event.listen(engine, "checkout", before_use)
        if not self.file:
            event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(_CUT_OFF_IF_STALLED))
        return engine

    def _will_pass(self, error: DBAPIError) -> bool:
        if isinstance(error.orig, sqlite3.Error):
            return error.orig.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        words = str(error.orig).lower()
        if any(refusal in words for refusal in _REFUSALS):
            return False
        if not self._has_connected:
            # A host name may stand for several addresses. One that answered and said no settles it.
            attempts = words.split("\n- host:")
            return all(any(sign in each for sign in _ABSENCES) for each in attempts[1:] or attempts)
        return error.connection_invalidated or isinstance(error, OperationalError | InterfaceError)

    def _connect_to(self, file: Path) -> sqlite3.Connection:
        self.check_unmoved()
        # SQLite reads through two files beside the database. Where it can neither find nor make them,
        # nobody is writing, and it may do without.
        sealed = not (os.access(file.parent, os.W_OK) or Path(f"{file}-wal").exists())
        address = file.as_uri() + "?immutable=1" * sealed
        return sqlite3.connect(address, uri=True, timeout=30, check_same_thread=False)

    def _engine_options(self) -> dict[str, Any]:
        if self.file:
            return {"creator": partial(self._connect_to, self.file)}
        notice_a_vanished_server = {"connect_timeout": 10, "keepalives_idle": 15, "tcp_user_timeout": 60_000}
        return {
            "pool_pre_ping": True,
            "pool_size": 2,
            # Nor does a pooler keep a prepared statement.
            "connect_args": {**notice_a_vanished_server, "prepare_threshold": None},
        }
