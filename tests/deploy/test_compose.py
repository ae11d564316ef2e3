import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from urllib.request import ProxyHandler, build_opener

import optuna
import psycopg
import pytest

import lrsearch
from tests.deploy.stack import CPU, GPU, ROOT, Stack, log_in, mounts, ports, services, shared_memory
from tests.support.commands import until

AWKWARD_PASSWORD = 'it\'s "$HOME" @%2f/?\\ é;\n--'
TOY_STUDY = """
task = "toy_task.py:task"
trials = 8
training.epochs = 2
schedules.families = ["constant", "cosine"]
confirm = { finalists = 1, seeds = 2 }
"""


@pytest.fixture
def stack():
    with closing(Stack()) as stack:
        yield stack


def page(stack, path):
    opener = build_opener(ProxyHandler({}))
    with opener.open(f"http://localhost:{stack.dashboard_port}{path}") as response:
        return response.read().decode()


def test_the_services_finish_a_study_that_the_dashboard_and_the_documented_query_show(stack):
    stack.configure()
    studies = stack.mounted("worker", "/studies")
    # Under the bundled study's name: the mounted file must win, or an edit would need a rebuild.
    (studies / "quick.toml").write_text(TOY_STUDY)
    shutil.copy(ROOT / "tests/support/toy_task.py", studies)

    assert stack.start("db").poll() is None, stack.log("db")
    dashboard = stack.start("dashboard")
    workers = [stack.start("worker") for _ in range(stack.services["worker"]["deploy"]["replicas"])]
    assert [worker.wait(300) for worker in workers] == [0, 0], stack.log("worker")

    [default_port] = ports(services()["db"])
    [query] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/compose.md").read_text(), re.DOTALL)
    assert f"{default_port.address}:{default_port.published}" in query
    query = query.replace(default_port.published, stack.db_port)
    printed = subprocess.check_output([sys.executable, "-c", query], cwd=stack.folder, text=True)

    storage = f"postgresql://lrsearch:lrsearch@127.0.0.1:{stack.db_port}/lrsearch"
    best = lrsearch.best("quick", storage)
    assert str(best.schedule) in printed
    assert str(best.verdict) in printed
    assert lrsearch.status("quick", storage)["phase"] == "done"
    assert len(optuna.load_study(study_name="quick", storage=storage).trials) == 8

    until(lambda: dashboard.poll() is not None or "/schedules" in stack.log("dashboard"))
    assert dashboard.poll() is None, stack.log("dashboard")
    assert "quick" in page(stack, "/api/studies")
    assert "quick" in page(stack, "/schedules")


@pytest.mark.parametrize("files", [CPU, GPU])
def test_ports_are_published_on_loopback_only(files):
    assert {port.address for service in services(files).values() for port in ports(service)} == {"127.0.0.1"}


@pytest.mark.parametrize(("files", "gigabytes"), [(CPU, 2), (GPU, 8)])
def test_a_worker_has_shared_memory_for_its_data_loaders(files, gigabytes):
    assert shared_memory(services(files)["worker"]) == gigabytes * 2**30


def test_variables_reach_only_what_they_name():
    found = services(LRSEARCH_STUDY="my study", LRSEARCH_DB_ADDRESS="0.0.0.0", LRSEARCH_DB_PASSWORD="a$b@c")
    assert found["worker"]["command"][:3] == ["lrsearch", "run", "my study"]
    assert [port.address for port in ports(found["db"])] == ["0.0.0.0"]
    assert [port.address for port in ports(found["dashboard"])] == ["127.0.0.1"]
    assert {service["environment"]["PGPASSWORD"] for service in found.values()} == {"a$b@c"}


def test_a_worker_takes_one_core_and_restarts_only_after_a_failure():
    worker = services()["worker"]
    assert worker["command"][-2:] == ["--workers", "1"]
    assert re.fullmatch(r"on-failure:\d+", worker["restart"])
    assert mounts(worker)[worker["working_dir"]] == str(ROOT / "studies")
    assert not worker["deploy"].get("resources"), "a machine without a GPU could not start it"


@pytest.mark.parametrize("password", [{}, {"LRSEARCH_DB_PASSWORD": ""}, {"LRSEARCH_DB_PASSWORD": "lrsearch"}])
def test_the_database_refuses_to_open_with_the_default_password(stack, password):
    stack.configure(LRSEARCH_DB_ADDRESS="0.0.0.0", **password)
    assert stack.start("db").poll() == 1
    assert "Set LRSEARCH_DB_PASSWORD" in stack.log("db")


def test_a_volume_made_with_the_default_password_keeps_its_data_and_forgets_that_password(stack):
    stack.configure()
    database = stack.start("db")
    with log_in(stack, "lrsearch") as connection:
        connection.execute("CREATE TABLE kept AS SELECT 42")
    # As in a crash, so that the next start has to recover first.
    database.send_signal(signal.SIGQUIT)
    database.wait()

    stack.configure(LRSEARCH_DB_ADDRESS="0.0.0.0", LRSEARCH_DB_PASSWORD=AWKWARD_PASSWORD)
    assert stack.start("db").poll() is None, stack.log("db")
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        log_in(stack, "lrsearch")
    with log_in(stack, AWKWARD_PASSWORD) as connection:
        assert connection.execute("TABLE kept").fetchall() == [(42,)]
        assert connection.execute("SHOW is_superuser").fetchall() == [("off",)]
    assert "$HOME" not in stack.log("db")


def test_the_gpu_file_takes_every_gpu_once_and_fails_without_one(stack):
    stack.configure(GPU)
    worker = stack.services["worker"]
    [devices] = worker["deploy"]["resources"]["reservations"]["devices"]
    assert devices["capabilities"] == ["gpu"]
    assert devices["count"] in ("all", -1)
    assert worker["deploy"]["replicas"] == 1
    assert "--workers" not in worker["command"]
    assert worker["build"]["args"] == {"TORCH_INDEX": ""}

    worker["environment"]["CUDA_VISIBLE_DEVICES"] = ""
    stack.start("db")
    assert stack.start("worker").wait(300) == 1
    assert "no cuda device" in stack.log("worker")
