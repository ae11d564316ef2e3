"""Compose's own reading of the compose files, and their services as local processes."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psycopg
import yaml

from tests.support.commands import until
from tests.support.postgres import free_port, server_programs

ROOT = Path(__file__).parents[2]
CPU = ("docker-compose.yml",)
GPU = (*CPU, "docker-compose.gpu.yml")


class Port(NamedTuple):
    address: str
    published: str
    target: str


def services(files=CPU, **variables):
    """What `docker-compose config` resolves, given only these variables."""
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("LRSEARCH_")}
    with tempfile.NamedTemporaryFile() as instead_of_the_users:
        options = ["--env-file", instead_of_the_users.name, *(f"--file={file}" for file in files)]
        text = subprocess.check_output(
            [*program, *options, "config"], cwd=ROOT, env=environment | variables, text=True
        )
    # The output is itself a compose file, in which a dollar is written twice.
    return yaml.safe_load(text.replace("$$", "$"))["services"]


def ports(service):
    # Here and in `mounts`, Compose 1 prints a string where later versions print a mapping.
    return [
        Port(*["", "", *port.removesuffix("/tcp").split(":")][-3:])
        if isinstance(port, str)
        else Port(port.get("host_ip", ""), str(port.get("published", "")), str(port["target"]))
        for port in service.get("ports", ())
    ]


def mounts(service):
    """For each path in the container, the volume's name or the host's path."""
    pairs = [
        mount.split(":")[:2] if isinstance(mount, str) else (mount["source"], mount["target"])
        for mount in service.get("volumes", ())
    ]
    return {target: source for source, target in pairs}


def shared_memory(service):
    """The size of /dev/shm in bytes. Compose 1 prints it as written, later versions in bytes."""
    size = str(service.get("shm_size", 64 * 2**20))
    return int(size.removesuffix("gb")) * 2**30 if size.endswith("gb") else int(size)


def log_in(stack, password):
    return psycopg.connect(
        host="127.0.0.1",
        port=stack.db_port,
        dbname="lrsearch",
        user="lrsearch",
        password=password,
        autocommit=True,
    )


class Stack:
    """Stands in for the container engine: a mount becomes a folder, and servers listen on loopback."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lrsearch-compose-"))
        self.folder.chmod(0o755)
        self.db_port, self.dashboard_port = str(free_port()), str(free_port())
        self._started = []

    def configure(self, files=CPU, **variables):
        free = {"LRSEARCH_DB_PORT": self.db_port, "LRSEARCH_DASHBOARD_PORT": self.dashboard_port}
        self.services = services(files, **free, **variables)

    def mounted(self, name, target):
        """The stand-in for a mount: a copy of what the host has there, or a volume that starts empty."""
        service = self.services[name]
        source = Path(mounts(service)[target])
        path = self.folder / source.name
        if not path.exists():
            if source.is_absolute():
                (shutil.copytree if source.is_dir() else shutil.copy)(source, path)
            else:
                path.mkdir()
            if user := _user(service):
                shutil.chown(path, user)
        return path

    def start(self, name, under=(), wait=True):
        """`under` is a command to run it through, which must itself change to the service's user."""
        service = self.services[name]
        process = self._spawn(name, [*service.get("entrypoint", ()), *service["command"]], under)
        if wait and (check := service.get("healthcheck")):
            until(lambda: process.poll() is not None or self._spawn(name, check["test"][1:]).wait() == 0)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def close(self):
        for process in reversed(self._started):
            # To the group, since unshare passes no signal on.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        shutil.rmtree(self.folder)

    def _spawn(self, name, command, under=()):
        service = self.services[name]
        environment = {key: self._local(name, value) for key, value in service["environment"].items()}
        # What the images provide.
        environment["PATH"] = f"{Path(sys.executable).parent}:{server_programs()}:{os.defpath}"
        environment["XDG_CACHE_HOME"] = str(self.mounted("worker", "/home/lrsearch/.cache"))
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen(
                [*under, *(self._local(name, word).replace("0.0.0.0", "127.0.0.1") for word in command)],
                cwd=self._local(name, service.get("working_dir", "/")),
                env=environment,
                user=None if under else _user(service),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self._started.append(process)
        return process

    def _local(self, name, text):
        for target in mounts(self.services[name]):
            if text.startswith(target):
                return f"{self.mounted(name, target)}{text.removeprefix(target)}"
        for other, service in self.services.items():
            text = text.replace(f"@{other}:", "@127.0.0.1:")
            for port in ports(service):
                text = re.sub(rf"\b{port.target}\b", port.published, text)
        return text


def _user(service):
    return "nobody" if "user" in service and os.geteuid() == 0 else None
