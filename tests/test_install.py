"""The wheel works away from the checkout."""

import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHIPPED = {
    "search/lrsearch": "lrsearch",
    "lenet/lrsearch_lenet": "lrsearch_lenet",
    "studies": "lrsearch/studies",
}

# The torch engine, because Numba would compile the kernels anew for each place that they are installed in.
USERS_SEARCH = """
import lenet
import lrsearch

small = {"training.epochs": 1, "training.engine": "torch", "confirm.seeds": 0}
print(lenet.OWNER, lrsearch.run("quick", trials=1, overrides=small, workers=1, device="cpu").score)
"""


def run(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_wheel(folder):
    """Install into a new environment that borrows this one's libraries, and return its `site-packages`."""
    venv.create(folder, symlinks=True)
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel, cwd=folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # The .pth files in a folder that is added this way are not read, so an editable install stays out.
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    return packages


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("[!.]*.*") if path.suffix != ".pyc"}


def test_an_installed_wheel_runs_a_bundled_study_beside_a_users_search_and_lenet(tmp_path):
    packages, project = install_wheel(tmp_path / "venv"), tmp_path / "project"
    for source, installed in SHIPPED.items():
        assert files(ROOT / source) <= files(packages / installed)

    project.mkdir()
    (project / "search.py").write_text(USERS_SEARCH)
    (project / "lenet.py").write_text("OWNER = 'user'")
    owner, accuracy = run(tmp_path / "venv/bin/python", "search.py", cwd=project).split()
    assert owner == "user"
    assert float(accuracy) > 0.6
    # Only a worker imports these two, and it leaves bytecode beside the copy that it ran.
    assert any(packages.glob("lrsearch/workers/__pycache__/worker.*"))
    assert any(packages.glob("lrsearch_lenet/__pycache__/tasks.*"))

    run(tmp_path / "venv/bin/lrsearch", "report", "quick", "--output", "quick.html", cwd=project)
    assert f"{float(accuracy):.4f}" in (project / "quick.html").read_text("utf-8")
