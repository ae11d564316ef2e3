"""Serving the dashboard."""

import errno
import logging
import socket
from collections.abc import Callable, Iterable
from contextlib import closing
from ipaddress import ip_address

from waitress.server import create_server

from lrsearch.dashboard.page import HOME
from lrsearch.dashboard.site import Site
from lrsearch.dashboard.study_cache import StudyCache
from lrsearch.errors import LrsearchError
from lrsearch.store import tables
from lrsearch.store.database import Database, DatabaseError


def serve(
    storage: str | None,
    host: str,
    port: int,
    *,
    writable: bool,
    notify: Callable[[str], None],
    allowed_hosts: Iterable[str] = (),
) -> None:
    """Serve the overview and optuna-dashboard until interrupted. Port 0 takes a free one."""
    with closing(Database(storage)) as database:
        _check(database, notify)
        with _listen(host, port) as listener:
            bound, port = listener.getsockname()[:2]
            address = ip_address(bound)
            site = Site(StudyCache(database), writable=writable, host_names=[host, *allowed_hosts])
            # A page load queues a few requests, and waitress would warn of each.
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server = create_server(site, sockets=[listener], threads=6, ident="lrsearch")
            shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
            notify(f"Dashboard at http://{shown}:{port}{HOME} ({'writable' if writable else 'read-only'})")
            if not address.is_loopback:
                may = "read, change and delete" if writable else "read"
                notify(f"It listens on {address} with no login: whoever can reach it can {may} every study.")
            server.run()


def _check(database: Database, notify: Callable[[str], None]) -> None:
    """Refuse a database that waiting will not bring."""
    if database.file and not database.file.is_file():
        raise LrsearchError(
            f"There is no database at {database.file}. Start a study with: lrsearch run quick"
        )
    try:
        tables.has_tables(database)
    except DatabaseError as error:
        if not error.passing:
            raise
        notify(f"Waiting for the database. {error}")


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        # To a socket, an empty host means every network.
        raise LrsearchError(f"--host must be a name or an address, such as 127.0.0.1; got {host!r}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = (
                f"Port {port} on {host} is taken. Choose another with --port, or a free one with --port 0."
            )
            raise LrsearchError(message) from None
        raise LrsearchError(f"Cannot listen on {host!r}, port {port}: {error.strerror}.") from None
