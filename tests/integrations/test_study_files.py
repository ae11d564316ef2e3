"""A loop that a study file names."""

import os
from pathlib import Path

import pytest

import lrsearch
from lrsearch import LrsearchError
from lrsearch.config.files import load_study_file
from lrsearch.workers.loops.from_file import showing_only
from tests.support import toy_loop

STUDY = """
loop = "train.py:train"
direction = "minimize"
trials = 4
training.steps = 60
schedules.named.today = "cosine:peak=0.02"
confirm.seeds = 2
"""
SCRIPT = Path(toy_loop.__file__).read_text()


@pytest.fixture(autouse=True)
def _files(tmp_path):
    (tmp_path / "mine.toml").write_text(STUDY)
    (tmp_path / "train.py").write_text(SCRIPT)


WITH_A_LOADER = """
class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 60
    def __getitem__(self, row):
        return inputs[row], targets[row]

loader = torch.utils.data.DataLoader(Rows(), 6, num_workers=1, persistent_workers=True)

def train(trial: OnlyForTypeCheckers):
    model, optimizer, scheduler = begin(trial)
    for _, (x, y) in zip(range(trial.steps), (batch for _ in range(6) for batch in loader)):
        optimizer.zero_grad()
        nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()
        scheduler.step()
    trial.report(error(model))
"""


def test_its_loader_may_have_processes_that_import_the_file_anew(lrsearch_command, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT + WITH_A_LOADER)
    best = lrsearch_command("run", "mine.toml", "--workers=1", "--set=confirm.seeds=0", "--json").json()
    assert best["score"] < 0.8


def test_the_commands_run_extend_and_repeat_it(lrsearch_command):
    best = lrsearch_command("run", "mine.toml", "--workers", "2", "--json").json()
    assert (best["chosen_by"], best["verdict"]["comparisons"][0]["baseline"]) == ("verdict", "today")

    repeated = lrsearch.train("mine.toml", trial=best["number"])
    assert (repeated.score, len(repeated.epochs)) == (best["score"], 6)
    with pytest.raises(LrsearchError, match="keeps its model to itself"):
        repeated.save("weights.pt")

    # The same study goes on under `tune`, and then wants its file named again.
    extended = toy_loop.tune(
        toy_loop.train,
        None,
        {"schedules.peak": None},
        name="mine",
        trials=5,
        seeds=2,
        today="cosine:peak=0.02",
    )
    assert len(extended.trials) == 6
    with pytest.raises(LrsearchError, match=r"handed to lrsearch\.tune"):
        lrsearch.extend("mine", trials=6, quiet=True)
    assert len(lrsearch.extend("mine", trials=6, task="train.py:train", workers=1, quiet=True).trials) == 7

    Path("train.py").write_text(SCRIPT.replace("momentum=0.5", "momentum=0.6"))
    with pytest.raises(LrsearchError, match="differs in its optimizer"):
        lrsearch.train("mine.toml", trial=0)


def test_a_killed_worker_is_replaced_and_sees_only_its_own_device():
    dying = """
import os, pathlib
honest = train
def train(trial):
    assert os.environ["CUDA_VISIBLE_DEVICES"] == ""
    if trial.steps == 60 and not (trial.folder / "was here").exists() and trial.schedule.peak == 0.02:
        (trial.folder / "was here").touch()
        os.kill(os.getpid(), 9)
    honest(trial)
"""
    Path("train.py").write_text(SCRIPT + dying)
    best = lrsearch.run("mine.toml", trials=0, overrides={"confirm.seeds": 0}, device="cpu", quiet=True)
    assert [row["outcome"] for row in best.trials] == ["lost", "finished"]


@pytest.mark.parametrize(
    ("before", "device", "after"), [(None, "cuda:1", "1"), ("4,GPU-ab", "cuda:1", "GPU-ab")]
)
def test_a_gpu_is_picked_among_those_that_were_visible(monkeypatch, before, device, after):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if before:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", before)
    with showing_only(device):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == after
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == before


def test_a_script_that_tunes_as_it_is_imported_is_told_the_cure():
    Path("train.py").write_text(SCRIPT + "\ntune(train, None)\n")
    with pytest.raises(LrsearchError, match="Put that call under if __name__"):
        lrsearch.train("mine.toml", schedule="today")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('direction = "minimize"', "", "Say which way the score is better"),
        ("training.steps = 60", "", "either training.steps or training.epochs"),
        ("training.steps", "steps", r"belongs under \[training\]"),
        ("trials = 4", 'task = "lenet"', "either task, or loop"),
        ("trials = 4", "training.batch_size = 8", "training.batch_size would be ignored"),
        ("train.py:train", "train", "loop names a function in a file"),
        ("loop =", "task =", "direction is for a training loop of your own"),
    ],
)
def test_bad_study_files(old, new, message):
    Path("mine.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(LrsearchError, match=message):
        load_study_file("mine.toml")
