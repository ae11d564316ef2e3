import ast
import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from lrsearch.errors import LrsearchError
from lrsearch.schedules import FAMILIES, Schedule
from lrsearch.schedules.export import Tuning, export
from tests.schedules.strategies import replayable

TUNING = Tuning(optimizer="sgd", momentum=0.9, weight_decay=5e-4, batch_size=128, epochs=4, total_steps=92)
OTHER_LENGTH = 37
SCHEDULES = {family: replayable(family) for family in FAMILIES} | {
    "stairs": replayable("cosine", stairs=4, floor=1 / 30, multipliers=(1, 2, 1 / 3, 1)),
    "choice": replayable("wsd", curve="sqrt"),
}

USE_EACH_FILE = f"""
import json, pathlib, runpy, sys
sys.modules["lrsearch"] = None  # makes importing it fail
import torch

def used(make_scheduler, updates, *length):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    scheduler = make_scheduler(optimizer, *length)
    for _ in range(updates):
        yield optimizer.param_groups[0]["lr"]
        optimizer.step()
        scheduler.step()

results = {{}}
for path in pathlib.Path().glob("*.py"):
    file = runpy.run_path(str(path))
    results[path.stem] = {{
        "tuned_for": file["TUNED_FOR"],
        "tuned": list(used(file["make_scheduler"], {TUNING.total_steps})),
        "other": list(used(file["make_scheduler"], {OTHER_LENGTH}, {OTHER_LENGTH})),
    }}
print(json.dumps(results))
"""


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_torch_file_needs_no_recent_python(name):
    tree = ast.parse(export(SCHEDULES[name], TUNING, "torch"), feature_version=(3, 10))
    # Before 3.14, an annotation is worked out where it stands.
    for number, definition in enumerate(tree.body):
        notes = [
            getattr(node, "annotation", None) or getattr(node, "returns", None)
            for node in ast.walk(definition)
        ]
        used = {
            node.id for note in filter(None, notes) for node in ast.walk(note) if isinstance(node, ast.Name)
        }
        assert not used & {getattr(later, "name", None) for later in tree.body[number:]}


@pytest.fixture(scope="module")
def standalone(tmp_path_factory):
    """What each exported file gives where lrsearch cannot be imported. One process, as torch loads slowly."""
    folder = tmp_path_factory.mktemp("exports")
    for name, schedule in SCHEDULES.items():
        (folder / f"{name}.py").write_text(export(schedule, TUNING, "torch"))
    command = [sys.executable, "-P", "-c", USE_EACH_FILE]
    return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_torch_file_gives_the_very_same_rates(standalone, name):
    assert standalone[name] == {
        "tuned_for": vars(TUNING),
        "tuned": SCHEDULES[name].rates(TUNING.total_steps).tolist(),
        "other": SCHEDULES[name].rates(OTHER_LENGTH).tolist(),
    }


def test_the_torch_file_holds_only_its_own_family():
    text = export(SCHEDULES["linear"], TUNING, "torch")
    assert {family for family in FAMILIES if f"def {family}(" in text} == {"linear", "polynomial"}


def test_text_stays_text_in_the_torch_file():
    tuning = Tuning(**vars(TUNING) | {"optimizer": 'a "b" """ {c}\n\\'})
    file = {}
    exec(export(SCHEDULES["cosine"], tuning, "torch"), file)
    assert file["TUNED_FOR"] == vars(tuning)


@pytest.mark.parametrize("name", SCHEDULES)
def test_json_and_csv_give_the_very_same_rates(name):
    schedule = SCHEDULES[name]
    document = export(schedule, TUNING, "json")
    assert Schedule.from_json(document) == schedule
    assert json.loads(document)["tuned_for"] == vars(TUNING)
    rows = csv.DictReader(io.StringIO(export(schedule, TUNING, "csv")))
    assert [float(row["rate"]) for row in rows] == schedule.rates(TUNING.total_steps).tolist()


def test_pandas_reads_the_csv():
    table = pd.read_csv(io.StringIO(export(SCHEDULES["cosine"], TUNING, "csv")))
    assert table["step"].tolist() == list(range(92))
    assert table["epoch"].value_counts().to_dict() == {0: 23, 1: 23, 2: 23, 3: 23}
    assert table[list(vars(TUNING))].drop_duplicates().to_dict("records") == [vars(TUNING)]


@pytest.mark.parametrize("format", ["torch", "csv"])
def test_rates_that_wait_for_feedback_are_not_exported(format):
    with pytest.raises(LrsearchError, match="depend on validation scores"):
        export(Schedule("plateau", peak=0.1), TUNING, format)


def test_an_unknown_format_is_refused():
    with pytest.raises(LrsearchError, match="Did you mean 'torch'"):
        export(SCHEDULES["cosine"], TUNING, "pytorch")
