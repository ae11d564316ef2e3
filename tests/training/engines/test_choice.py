import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.choice import MOST_SLOTS, engine_name
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.loop import Pack
from tests.training.toys import settings, toy_task


@pytest.mark.parametrize(
    ("fused", "where", "expected"),
    [
        (TorchEngine, "cpu", "fused"),
        (None, "cpu", "torch"),
        (TorchEngine, "cuda", "packed"),
        (None, "cuda", "packed"),
        (TorchEngine, "mps", "torch"),
    ],
)
def test_auto(fused, where, expected):
    assert engine_name(toy_task(fused=fused), settings(), torch.device(where)) == expected


@pytest.mark.parametrize(
    ("fused", "where", "cause"), [(None, "cpu", "no fused"), (TorchEngine, "cuda", "is cuda")]
)
def test_fused_by_name_is_an_error_where_it_is_impossible(fused, where, cause):
    with pytest.raises(LrsearchError, match=cause):
        engine_name(toy_task(fused=fused), settings(engine="fused"), torch.device(where))


@pytest.mark.parametrize(
    ("engine", "pack", "expected"),
    [("torch", "auto", 1), ("packed", "auto", MOST_SLOTS), ("packed", 200, 150)],
)
def test_size(engine, pack, expected):
    assert Pack(toy_task(), settings(engine=engine, pack=pack), "cpu", most_runs=150).size == expected
