"""The compose database as process 1 of its own namespaces, as in a container, killed without warning."""

import os
import pwd
import shlex
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.deploy.stack import Stack, log_in
from tests.support.commands import until
from tests.support.postgres import free_port, server_programs

VOLUME = "/var/lib/postgresql/data"


@pytest.fixture(scope="module")
def container():
    """The start of a command that runs the rest as process 1, with its own shared memory, and not as root."""
    command = ["unshare", "--pid", "--ipc", "--mount", "--fork", "--kill-child"]
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        user = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    else:
        command += ["--map-current-user", "--keep-caps"]
        user = []
    command += ["sh", "-c", 'mount -t tmpfs shm /dev/shm && exec "$@"', "-", "setpriv", *user]
    try:
        subprocess.run([*command, "true"], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        pytest.skip(f"needs leave to make namespaces with unshare: {getattr(error, 'stderr', error)}")
    return command


@pytest.fixture
def stack():
    with closing(Stack()) as stack:
        stack.configure()
        yield stack


def start(stack, container):
    database = stack.start("db", under=container)
    assert database.poll() is None, stack.log("db")
    return database


def kill(database):
    """Process 1 takes its namespace with it, and unshare outlives them all."""
    [first] = Path(f"/proc/{database.pid}/task/{database.pid}/children").read_text().split()
    os.kill(int(first), signal.SIGKILL)
    database.wait()


def store(stack):
    with log_in(stack, "lrsearch") as connection:
        connection.execute("CREATE TABLE kept AS SELECT 42")


def kept(stack):
    with log_in(stack, "lrsearch") as connection:
        return connection.execute("TABLE kept").fetchall() == [(42,)]


def pid_file(stack, cluster="cluster"):
    return stack.mounted("db", VOLUME) / cluster / "postmaster.pid"


@pytest.mark.parametrize("left", [None, b"", b"\0" * 100], ids=["whole", "empty", "zeros"])
def test_it_starts_again_whatever_a_kill_or_a_power_cut_left_of_the_pid_file(stack, container, left):
    database = start(stack, container)
    store(stack)
    kill(database)
    assert pid_file(stack).read_text().startswith("1\n")
    if left is not None:
        pid_file(stack).write_bytes(left)
    start(stack, container)
    assert kept(stack)


def test_it_starts_again_under_an_init_that_has_the_old_number(stack, container):
    database = start(stack, container)
    store(stack)
    kill(database)
    start(stack, [*container, "sh", "-c", 'trap : INT; "$@"; exit', "-"])
    assert kept(stack)


def test_it_starts_again_beside_the_shared_memory_that_it_left(stack):
    database = stack.start("db")
    store(stack)
    database.send_signal(signal.SIGSTOP)  # So that it starts no more children.
    for child in Path(f"/proc/{database.pid}/task/{database.pid}/children").read_text().split():
        os.kill(int(child), signal.SIGKILL)
    database.kill()
    database.wait()
    until(lambda: stack.start("db").poll() is None, patience=20)
    assert kept(stack)


def test_it_starts_again_after_a_kill_while_it_sets_the_password(stack, container):
    database = start(stack, container)
    store(stack)
    kill(database)
    # The real server, kept waiting for more statements.
    programs = stack.folder / "programs"
    programs.mkdir(mode=0o755)
    real = shlex.quote(str(server_programs() / "postgres"))
    (programs / "postgres").write_text(f'#!/bin/sh\nexec {real} "$@" <>{programs}/statements\n')
    (programs / "postgres").chmod(0o755)
    os.mkfifo(programs / "statements")
    (programs / "statements").chmod(0o666)
    waiting = stack.start("db", [*container, "sh", "-c", f'PATH={programs}:$PATH exec "$@"', "-"], wait=False)
    until(lambda: waiting.poll() is not None or first_line(pid_file(stack)).startswith("-"))
    assert waiting.poll() is None, stack.log("db")
    kill(waiting)
    start(stack, container)
    assert kept(stack)


def first_line(path):
    try:
        return path.read_text().partition("\n")[0]
    except FileNotFoundError:
        return ""


def test_it_starts_again_after_a_kill_while_it_makes_the_cluster(stack, container):
    database = stack.start("db", under=container, wait=False)
    until(pid_file(stack, "cluster.new").exists)
    kill(database)
    start(stack, container)
    store(stack)
    assert kept(stack)


def test_a_second_container_on_the_volume_is_refused(stack, container):
    start(stack, container)
    store(stack)
    before = pid_file(stack).read_text()
    port, stack.db_port = stack.db_port, str(free_port())
    stack.configure()
    assert stack.start("db", under=container).poll() == 1
    assert "Refusing to start a second database" in stack.log("db")
    stack.db_port = port
    assert pid_file(stack).read_text() == before
    assert kept(stack)


def test_postgresql_still_notices_a_server_that_was_started_by_hand(stack):
    first = stack.start("db")
    store(stack)
    first.send_signal(signal.SIGINT)
    first.wait()
    entrypoint = stack.services["db"].pop("entrypoint")
    start(stack, [])
    stack.services["db"]["entrypoint"] = entrypoint
    assert stack.start("db", wait=False).wait(60) == 1
    assert "already exists" in stack.log("db")
    assert kept(stack)
