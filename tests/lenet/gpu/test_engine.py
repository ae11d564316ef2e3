"""What is particular to the GPU kernels. The tests of `fused/` and the engines' contract run on them too."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from lrsearch.training.loop import Pack
from tests.lenet.fused.parity import NAMES, TOLERANCE, task_named
from tests.training.toys import curve, finish, settings, spec


@pytest.mark.parametrize("name", NAMES)
def test_in_tritons_interpreter_the_kernels_match_autograd(name, pytestconfig):
    pytest.importorskip("triton")
    command = [sys.executable, "-m", "tests.lenet.gpu.interpreted", name]
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    assert float(subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)) < TOLERANCE


@pytest.mark.gpu
@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
@pytest.mark.parametrize("name", NAMES)
def test_a_run_is_exactly_the_same_alone_and_among_others_that_diverge(name, optimizer):
    task = task_named(name)
    task = replace(task, train=tuple(tensor[:3_000] for tensor in task.train))
    training, own = settings(batch_size=128, optimizer=optimizer), spec(seed=1, peak=0.01)
    alone, crowded = Pack(task, training, "cuda:0"), Pack(task, training, "cuda:0", most_runs=11)
    wild = [crowded.add(spec(seed=seed, peak=1000, weight_decay=100)) for seed in range(5)]
    runs = {pack: pack.add(own) for pack in (alone, crowded)}
    for pack in runs:
        assert pack.engine_name == "fused"
        finish(pack)

    assert all(run.diverged for run in wild)
    assert runs[alone].history[-1].loss < runs[alone].history[0].loss
    assert curve(runs[alone]) == curve(runs[crowded])
    assert torch.equal(*(parameters_to_vector(pack.model(run).parameters()) for pack, run in runs.items()))
