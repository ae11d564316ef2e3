import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.choice import MOST_SLOTS, engine_name
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.loop import Pack
from tests.training.toys import settings, toy_task


@pytest.mark.parametrize(
    ("kernels", "where", "expected"),
    [
        ({"fused": TorchEngine}, "cpu", "fused"),
        ({"fused_pack": PackedEngine}, "cpu", "torch"),
        ({"fused_pack": PackedEngine}, "cuda", "fused"),
        ({"fused": TorchEngine}, "cuda", "packed"),
        ({"fused": TorchEngine, "fused_pack": PackedEngine}, "mps", "torch"),
    ],
)
def test_auto(kernels, where, expected):
    assert engine_name(toy_task(**kernels), settings(), torch.device(where)) == expected


@pytest.mark.parametrize(("fused", "where"), [(None, "cpu"), (TorchEngine, "cuda")])
def test_fused_by_name_is_an_error_where_it_is_impossible(fused, where):
    with pytest.raises(LrsearchError, match=f"no fused kernels for {where}"):
        engine_name(toy_task(fused=fused), settings(engine="fused"), torch.device(where))


@pytest.mark.gpu
def test_kernels_that_fail_on_this_gpu_give_way_to_the_packed_engine():
    def without_a_compiler(setup):
        raise RuntimeError("Failed to find C compiler.")

    task = toy_task(fused_pack=without_a_compiler)
    pack = Pack(task, settings(), "cuda:0", most_runs=2)
    assert (pack.engine_name, pack.size) == ("packed", 2)
    assert "find C compiler" in pack.notes[0]
    with pytest.raises(LrsearchError, match="find C compiler"):
        Pack(task, settings(engine="fused"), "cuda:0")


@pytest.mark.parametrize(
    ("engine", "pack", "expected"),
    [("torch", "auto", 1), ("packed", "auto", MOST_SLOTS), ("packed", 200, 150)],
)
def test_size(engine, pack, expected):
    assert Pack(toy_task(), settings(engine=engine, pack=pack), "cpu", most_runs=150).size == expected
