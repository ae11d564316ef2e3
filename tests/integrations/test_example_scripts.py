"""Each example runs to a verdict, and its answer, put back in the plain script, gives the same score."""

import difflib
import re
import runpy
import sys
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from torch.optim.optimizer import register_optimizer_step_post_hook

import lrsearch
from lrsearch.config.files import load_study_file

ROOT = Path(__file__).parents[2]
CALLBACK = '[__import__("lrsearch.integrations.{}", fromlist="_").ScheduleCallback(best)]'
PUT_BACK = {
    "gpt": {
        "torch.optim.lr_scheduler.CosineAnnealingLR(": "best.schedule.to_torch(",
        "dropout=0.1": "**best.params",
        "manual_seed(0)": "manual_seed(best.seed)",
    },
    "finetune": {"[]": CALLBACK.format("huggingface"), "seed=0": "seed=best.seed"},
    "lightning_cnn": {"[]": CALLBACK.format("lightning"), "everything(0)": "everything(best.seed)"},
}


@pytest.mark.parametrize("name", PUT_BACK)
def test_it_differs_from_its_plain_script_by_ten_lines_at_most(name):
    plain, tuned = (
        (ROOT / "examples" / name / file).read_text().split("\n") for file in ("plain.py", "tuned.py")
    )
    changes = (each for each in difflib.SequenceMatcher(a=plain, b=tuned).get_opcodes() if each[0] != "equal")
    assert 0 < sum(max(a_end - a, b_end - b) for _, a, a_end, b, b_end in changes) <= 10


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PUT_BACK)
def test_an_example(name, monkeypatch, capsys, request):
    folder, runs, answers, tune = ROOT / "examples" / name, [], [], lrsearch.tune
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what Lightning sets is undone.
    request.addfinalizer(partial(sys.modules.pop, "parts", None))
    note = register_optimizer_step_post_hook(
        lambda optimizer, *_: runs[-1][1].append(sorted({group["lr"] for group in optimizer.param_groups}))
    )
    request.addfinalizer(note.remove)

    def watched(train, **study):
        def noting(trial):
            runs.append((trial.schedule, [], trial._run))
            train(trial)

        answers.append(tune(noting, **study))
        return answers[0]

    monkeypatch.setattr(lrsearch, "tune", watched)
    runpy.run_path(str(folder / "tuned.py"), run_name="__main__")
    [best] = answers
    assert "Against your schedule today" in capsys.readouterr().out
    assert sum(len(used) for _, used, _ in runs) <= 12 * best.tuning.total_steps
    assert name != "gpt" or best.verdict.decision.comparisons[0].finding == "better"

    script = (folder / "plain.py").read_text()
    for old, new in PUT_BACK[name].items():
        assert script.count(old) == 1
        script = script.replace(old, new)
    runs.append((best.schedule, [], None))
    exec(script, {"__name__": "__main__", "best": best})
    assert float(capsys.readouterr().out.split()[-1]) == best.score

    ratios = [0.1, 1] if name == "finetune" else [1]
    assert [len(used) for _, used, _ in runs[-7:]] == [best.tuning.total_steps] * 7
    for schedule, used, run in runs:
        rates = schedule.rates(run.total_steps if run else len(used))[: len(used), None]
        assert np.array(used) == pytest.approx(rates * ratios, rel=1e-12, abs=0)


def test_the_study_file_of_the_gpt_names_its_loop():
    file = load_study_file(ROOT / "examples/gpt/study.toml")
    assert (Path(file.task.removesuffix(":train")).is_file(), file.settings.training.length) == (True, 300)


def test_a_notebook_shows_progress_and_the_answer_with_its_picture(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    cells = [
        "import time, lrsearch\nfrom tests.support import toy_loop",
        "def train(trial):\n    time.sleep(0.2)\n    toy_loop.train(trial)",
        'lrsearch.tune(train, name="<b>", steps=60, direction="minimize", trials=4, '
        'today="cosine:peak=1e-4")',
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    *printed, answer = NotebookClient(notebook, timeout=300).execute().cells[-1].outputs
    progress = "".join(output.text for output in printed)
    assert "The range test chose peaks" in progress
    assert re.search(r"Search: \d/5 trials", progress)
    assert "Against your schedule today" in answer.data["text/html"]
    assert '<img src="data:image/png;base64,iVBOR' in answer.data["text/html"]
