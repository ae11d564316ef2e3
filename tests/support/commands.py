"""Running the real command, and waiting for what it does."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOY_TASK = f"{Path(__file__).with_name('toy_task.py')}:task"
PEAKS = "{ low = 0.1, high = 0.5, log = true }"


def write_toy_study(
    folder, name="toy", *, trials=6, epochs=3, seeds=0, pause=0.0, peak=PEAKS, task=TOY_TASK, more=""
):
    """A study of the toy task, with two updates an epoch and a short grace period."""
    path = Path(folder) / f"{name}.toml"
    path.write_text(
        f"task = {json.dumps(task)}\n"
        f"trials = {trials}\n"
        f"options.pause = {pause}\n"
        f"training.epochs = {epochs}\n"
        'schedules.families = ["constant", "cosine", "wsd"]\n'
        f"schedules.peak = {peak}\n"
        f"confirm.seeds = {seeds}\n"
        "faults.grace = 3\n" + more
    )
    return path


class Command:
    """`lrsearch ARGUMENTS`, or another `program` of this environment, started in the background."""

    def __init__(self, *arguments, cwd=None, env=None, program="lrsearch"):
        self._out, self._err = tempfile.TemporaryFile("a+"), tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            process_group=0,
            preexec_fn=_heed_signals,
        )

    @property
    def stdout(self):
        return _contents(self._out)

    @property
    def stderr(self):
        return _contents(self._err)

    def wait(self, status=0):
        assert self.process.wait(300) == status, self.stderr
        return self

    def kill(self):
        """It and its workers, with no goodbye."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def json(self):
        return json.loads(self.wait().stdout)


def _heed_signals():
    """As from a terminal, though the tests run in the background or under nohup."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def _contents(file):
    return os.pread(file.fileno(), 2**24, 0).decode()


def until(condition, patience=180):
    """Poll until `condition` gives something true, and return that. The limit only ends a hang."""
    deadline, before = time.monotonic() + patience, time.thread_time()
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1 + 4 * (time.thread_time() - before))  # Or polling would starve what it waits for.
        before = time.thread_time()
    return found
