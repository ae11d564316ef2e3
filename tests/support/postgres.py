"""A real PostgreSQL server on loopback, for one test run or one benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg import sql

from tests.support.commands import until

# Typed into URLs as it is, unescaped.
PASSWORD = "s3cr@t%zz/w?rd"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def server_programs():
    # Debian keeps the server's programs off the path.
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    for initdb in filter(None, found):
        return Path(initdb).resolve().parent
    raise RuntimeError("These tests need a PostgreSQL server's programs: apt-get install postgresql")


class Postgres:
    def __init__(self, user="tester", password=PASSWORD, durable=False):
        """Unless `durable`, nothing waits for the disk. That still survives a crash of the server."""
        self._durable = durable
        self.user, self.password, self.port = user, password, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="lrsearch-postgres-"))
        # PostgreSQL refuses to run as root.
        self._owner = "nobody" if os.geteuid() == 0 else None
        if self._owner:
            shutil.chown(self.folder, self._owner)
        (self.folder / "password").write_text(password)
        self._run("initdb", "-D", "data", "-U", user, "--pwfile=password", "-A", "scram-sha-256", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        options += "" if self._durable else " -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "--wait", "start")

    def stop(self, mode="immediate"):
        """By default as in a crash: no checkpoint, and every connection cut."""
        self._run("pg_ctl", "-D", "data", "-m", mode, "--wait", "stop")

    def new_database(self, name=None):
        """The URL of a new, empty database."""
        name = name or f"test_{uuid.uuid4().hex}"
        login = {"host": "127.0.0.1", "port": self.port, "user": self.user, "password": self.password}
        with psycopg.connect(**login, dbname="postgres", autocommit=True) as connection:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return f"postgres://{self.user}:{self.password}@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def pooled(self, storage, connections=3):
        """The URL of the same database behind PgBouncer in transaction mode."""
        program, port = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), free_port()
        if not program:
            raise RuntimeError("These tests need PgBouncer: apt-get install pgbouncer")
        (self.folder / "users").write_text(f'"{self.user}" "{self.password}"')
        (settings := self.folder / f"pgbouncer-{port}.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\nserver_login_retry = 1\n"
            f"pool_mode = transaction\ndefault_pool_size = {connections}\n"
        )
        pooler = subprocess.Popen([program, "--quiet", settings], cwd=self.folder, user=self._owner)
        try:
            until(lambda: _listens(port))
            yield storage.replace(f":{self.port}/", f":{port}/")
        finally:
            pooler.kill()
            pooler.wait()

    def _run(self, program, *arguments):
        command = [server_programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._owner, check=True, stdout=subprocess.DEVNULL)
