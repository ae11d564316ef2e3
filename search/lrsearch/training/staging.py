"""Gets a task ready for one device: which data trains, which scores, and where it is held."""

from dataclasses import replace

import torch

from lrsearch.config.training import TrainingSettings
from lrsearch.errors import LrsearchError
from lrsearch.training.data import hold, join
from lrsearch.training.faults import users_code
from lrsearch.training.task import Task


def open_device(name: str) -> torch.device:
    """The device called `name`. A GPU becomes the current one, so that nothing lands on GPU 0."""
    device = torch.device(name)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    return device


def held(task: Task, device: torch.device) -> Task:
    """`task` with each data set read once, and held on `device`, where it can be."""
    with users_code("reading its data"):
        test = task.test and hold(task.test, device)
        return replace(
            task, train=hold(task.train, device), validation=hold(task.validation, device), test=test
        )


def with_chosen_data(task: Task, training: TrainingSettings) -> Task:
    """`task` with the training and validation data that `training.data` asks for."""
    if training.data == "split":
        return task
    if task.test is None:
        raise LrsearchError('training.data = "all" scores on the test data, but this task has none.')
    return replace(task, train=join(task.train, task.validation), validation=task.test)


def staged(task: Task, training: TrainingSettings, device: torch.device) -> Task:
    """`task` with its chosen training data, held on `device` where it can be."""
    with users_code("reading its training data"):
        task = with_chosen_data(task, training)
        return replace(task, train=hold(task.train, device))
