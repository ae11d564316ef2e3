import os
import signal
from contextlib import suppress

import pytest

from tests.support.commands import Command

# Before torch loads. Tests run side by side, and its threads would only fight over the cores.
os.environ["OMP_NUM_THREADS"] = "1"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(autouse=True)
def _no_outside_storage(monkeypatch):
    monkeypatch.delenv("LRSEARCH_STORAGE", raising=False)


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def postgres():
    # Imported here, so that the training tests run on a machine without the database's libraries.
    from tests.support.postgres import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'studies.db'}"


@pytest.fixture(params=["sqlite", "postgresql"])
def storage(request, sqlite):
    """The URL of an empty database of each kind."""
    if request.param == "sqlite":
        return sqlite
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def lrsearch_command(tmp_path):
    """Starts `lrsearch` in the test's folder. Whatever still runs afterwards is killed."""
    started = []

    def start(*arguments, env=None, **more):
        env = {"LRSEARCH_CHECKPOINT_DIR": str(tmp_path / "checkpoints")} | (env or {})
        started.append(Command(*arguments, cwd=tmp_path, env=env, **more))
        return started[-1]

    yield start
    for command in started:
        with suppress(ProcessLookupError):
            os.killpg(command.process.pid, signal.SIGKILL)
        command.process.wait()
