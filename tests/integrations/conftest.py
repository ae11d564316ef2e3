from pathlib import Path

import pytest


@pytest.fixture
def python_script(lrsearch_command, tmp_path):
    """Starts a script, given as text, that can import the tests' own modules."""

    def start(text, *arguments, launcher=()):
        if not (file := tmp_path / "script.py").exists():
            file.write_text(text)
        root = {"PYTHONPATH": str(Path(__file__).parents[2])}
        return lrsearch_command(*launcher, file, *arguments, env=root, program="python")

    return start


@pytest.fixture(autouse=True)
def checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("LRSEARCH_CHECKPOINT_DIR", str(tmp_path / "checkpoints"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "checkpoints"
