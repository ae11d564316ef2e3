import sys

import pytest
import torch
from torch.utils.data import DataLoader

from lrsearch.config.params import argument_names
from lrsearch.errors import LrsearchError
from lrsearch.training.arguments import takes_targets_first
from lrsearch.training.loading import load_task

SOURCE = """
import torch
from lrsearch import Task

class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 4
    def __getitem__(self, row):
        return torch.ones(2) * row, 0

def make(width=3):
    validation = torch.rand(4, 2), torch.ones(4)
    return Task(model=lambda: torch.nn.Linear(2, width), train=Rows(), validation=validation)

task = make()
"""
ANNOTATED = """
import torch
from lrsearch import Task

def model(depth: Absent = 1): ...
def error(y_true: Absent, y_pred: Absent): ...
def make(width: Absent) -> Absent:
    data = torch.ones(4, width), torch.ones(4)
    return Task(model=model, train=data, validation=data, metric=error, direction="minimize")
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source=SOURCE, name="users_task.py"):
        (tmp_path / name).write_text(source)
        return str(tmp_path / name)

    yield write
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def test_a_task_or_a_function_with_options(write):
    file = write()
    assert load_task(f"{file}:task", {}).model().out_features == 3
    assert load_task(f"{file}:make", {"width": 7}).model().out_features == 7


def test_random_data_is_the_same_at_every_load_and_edits_are_seen(write):
    first = load_task(f"{write()}:task", {})
    second = load_task(f"{write(SOURCE.replace('width=3', 'width=5'))}:task", {})
    assert torch.equal(first.validation[0], second.validation[0])
    assert second.model().out_features == 5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("lenett", {}, "Did you mean 'lenet'"),
        ("{file}:tusk", {}, "Did you mean 'task'"),
        ("{file}.missing.py:task", {}, "does not exist"),
        ("{file}:make", {"widht": 1}, "Did you mean 'width'"),
        ("{file}:task", {"width": 1}, "takes no options"),
        ("{file}:Rows", {}, "must be an lrsearch.Task or a function that returns one; got Rows"),
        ("{file}:needy", {}, "missing a required argument: 'folder'"),
    ],
)
def test_refusals(write, name, options, message):
    with pytest.raises(LrsearchError, match=message):
        load_task(name.format(file=write(SOURCE + "def needy(folder): ...")), options)


@pytest.mark.parametrize(
    ("source", "last_line"),
    [
        ("x = 1\ny = x / 0", "ZeroDivisionError"),
        ("x = 1\ndef (", "SyntaxError"),
        ("x = 1\nraise SystemExit(2)", "SystemExit"),
    ],
)
def test_a_fault_shows_only_the_users_frames(write, source, last_line):
    file = write(source)
    with pytest.raises(LrsearchError) as caught:
        load_task(f"{file}:task", {})
    message = str(caught.value)
    assert f'File "{file}", line 2' in message
    assert message.count('File "') == 1
    assert message.splitlines()[-1].startswith(last_line)


def test_neighbours_import_and_shadow_nothing(write):
    write("WIDTH = 9", "search.py")
    write("raise RuntimeError('imported')", "lenet.py")
    write("raise RuntimeError('imported')", "colorsys.py")
    file = write("import search\n" + SOURCE.replace("width=3", "width=search.WIDTH"), "json.py")
    assert load_task(f"{file}:task", {}).model().out_features == 9
    assert hasattr(__import__("json"), "dumps")
    sys.modules.pop("colorsys", None)
    assert hasattr(__import__("colorsys"), "rgb_to_hsv")
    assert load_task("lenet", {}).metric_name == "accuracy"


def test_a_lazy_import_names_it_and_its_annotations_need_not_exist(write):
    write(ANNOTATED, "annotated.py")
    task = load_task(f"{write('lazy from annotated import make')}:make", {"width": 5})
    assert argument_names(task.model) == ["depth"]
    assert takes_targets_first(task.metric)


def test_its_classes_work_in_a_fresh_loader_process(write):
    task = load_task(f"{write()}:task", {})
    [(inputs, _)] = DataLoader(task.train, batch_size=4, num_workers=1, multiprocessing_context="spawn")
    assert inputs[:, 0].tolist() == [0, 1, 2, 3]
