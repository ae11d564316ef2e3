"""The example task, the variations of it in the manual, and the training benchmarks."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import gpu, training
from lrsearch.config.files import load_study_file
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch.training.peak_range import find_peak_range
from lrsearch.training.preflight import preflight
from tests.training.toys import spec, train_alone

ROOT = Path(__file__).parents[2]
VARIATIONS = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/your-own-task.md").read_text("utf-8"), re.DOTALL
)


@pytest.mark.parametrize(
    "code",
    ["", *VARIATIONS],
    ids=["example", "regression", "dataset", "cnn with options and an optimizer"],
)
def test_the_example_and_its_variations_learn(code, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_task.py").write_text((ROOT / "examples/my_task.py").read_text() + code)
    task = load_task(f"{tmp_path}/my_task.py:task", {})
    short = load_study_file(ROOT / "examples/my_study.toml").settings.training.model_copy(
        update={"epochs": 1}
    )
    short = short.model_copy(update={"optimizer": None}) if task.optimizer else short
    preflight(task, short, "cpu")
    assert fingerprint(task) == fingerprint(load_task(f"{tmp_path}/my_task.py:task", {}))

    peaks = find_peak_range(task, short, "cpu", seed=0)
    run, _ = train_alone(task, short, spec(peak=(peaks.low * peaks.high) ** 0.5))
    score = run.history[0].score
    assert score > 0.7 if task.goal == "maximize" else score < 0.25


def test_the_training_benchmark_runs(capsys):
    training.main(["--images", "40", "--batch-sizes", "16", "--rounds", "1", "--engines", "auto", "torch"])
    table = capsys.readouterr().out
    assert all(way in table for way in ("DataLoader", "bf16", "`fused` engine", "`torch` engine", "| 1.00 |"))


def test_the_gpu_benchmark_runs(device, capsys):
    sizes = ["--images", "40", "--batch-size", "16", "--packs", "2", "--rounds", "1", "--trials", "0"]
    gpu.main(["--device", device, *sizes, *(["--engines", "packed"] if device == "cpu" else [])])
    assert re.search(r"`packed`, pack of 2 \| [\d,]+ \|", capsys.readouterr().out)


def test_training_needs_no_optuna():
    code = (
        "import sys; sys.modules['optuna'] = sys.modules['sqlalchemy'] = None\n"
        "import benchmarks.gpu, lrsearch.training.fingerprint, lrsearch.training.peak_range\n"
        "benchmarks.gpu.search(1, 'cpu')"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "skipped: it needs Optuna" in result.stdout
