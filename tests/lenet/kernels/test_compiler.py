import os
import subprocess
import sys

import pytest

MAIN = """
import sys
from pathlib import Path

from helper import answer
from lrsearch_lenet.kernels import compiler

def run():
    return answer()

compiler.user_cache_path = lambda _: Path(sys.argv[1])
print("answer", compiler.entry_point(run)())
"""
HELPER = """
from lrsearch_lenet.kernels.compiler import kernel

@kernel
def answer():
    return {}
"""


@pytest.fixture
def run(tmp_path):
    """Run a kernel that calls into another file, and return each process's output."""
    (tmp_path / "main.py").write_text(MAIN)

    def run(answer, processes=1):
        (tmp_path / "helper.py").write_text(HELPER.format(answer))
        command = [sys.executable, "-B", tmp_path / "main.py", tmp_path / "home"]
        environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        started = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            for _ in range(processes)
        ]
        return [process.communicate()[0] for process in started]

    return run


def test_one_process_compiles_and_an_edit_to_any_file_is_noticed(run):
    outputs = run(answer=1, processes=2)
    assert all("answer 1" in output for output in outputs)
    assert sorted(("data saved" in output, "data loaded" in output) for output in outputs) == [
        (False, True),
        (True, False),
    ]
    assert "answer 2" in run(answer=2)[0]


def test_kernels_run_with_no_writable_home(run, tmp_path):
    (tmp_path / "home").touch()  # Nobody can make a folder under a file, not even root.
    assert run(answer=1) == ["answer 1\n"]
