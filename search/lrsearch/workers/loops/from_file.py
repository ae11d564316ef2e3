"""A loop that a study file names, in a process that `run`, `worker` or `train` has for it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.integrations.loop import Loop
from lrsearch.jobs.checkpoints import checkpoint_root
from lrsearch.training.devices import assign_devices
from lrsearch.training.faults import users_code
from lrsearch.training.loading import from_file
from lrsearch.training.randomness import seeded
from lrsearch.workers.joining import Joining
from lrsearch.workers.loops.setup import LoopSetup, set_up_loop
from lrsearch.workers.tasks import check_is_named

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_loading: ContextVar[str | None] = ContextVar("loading", default=None)


def set_up_from_file(joining: Joining) -> tuple[LoopSetup, list[str]]:
    """With this worker's device, and then those of the workers that are to start next."""
    assignment = joining.assignment
    devices = (
        assign_devices(assignment.device, assignment.workers) if assignment.leads else [assignment.device]
    )
    os.environ.update(_visible_alone(devices[0]))
    loop = load_loop(joining.settings, assignment.task)
    with users_code("running its loop"):
        setup = set_up_loop(joining, loop)
    return setup, devices[: max(1, setup.runs_left)]


@contextmanager
def showing_only(device: str) -> Iterator[None]:
    before = {name: value for name, value in os.environ.items() if name == _VISIBLE}
    os.environ.update(_visible_alone(device))
    try:
        yield
    finally:
        del os.environ[_VISIBLE]
        os.environ.update(before)


def _visible_alone(device: str) -> dict[str, str]:
    """The function picks its device by itself, so it is left no other GPU. CUDA must not have started."""
    kind, _, index = device.partition(":")
    visible = os.environ.get(_VISIBLE)
    if kind != "cuda":
        return {_VISIBLE: ""}
    return {_VISIBLE: visible.split(",")[int(index)] if visible else index}


def load_loop(settings: Settings, named: str | None) -> Loop:
    check_is_named(settings, named)
    assert named
    # Seeded, so that every worker gets the same data from a file that splits it at random.
    with users_code(f"loading {named}"), seeded(0), _while_loading(named):
        function = from_file(named, "loop")
    if not callable(function):
        raise LrsearchError(
            f"{named} must be a function that takes a trial; got a {type(function).__name__}."
        )
    return Loop(function, settings, checkpoint_root())


def refuse_tune_while_loading() -> None:
    if named := _loading.get():
        raise LrsearchError(
            f'{named} calls lrsearch.tune as it is imported. Put that call under if __name__ == "__main__":.'
        )


@contextmanager
def _while_loading(named: str) -> Iterator[None]:
    token = _loading.set(named)
    try:
        yield
    finally:
        _loading.reset(token)
