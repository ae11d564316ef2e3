"""Running out of memory. On a CPU the allocator is asked for more than any machine has."""

import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.engines.packed import PackedEngine
from lrsearch.training.engines.reference import TorchEngine
from lrsearch.training.loop import Pack, PackLost, PackShrunk
from tests.training.toys import curve, finish, norm_cnn, settings, spec, toy_task, train_alone


def limit_slots(monkeypatch, method, most, engine=PackedEngine):
    """Make `method` run out of memory, after doing its work, on an engine of more than `most` slots."""
    original = getattr(engine, method)

    def limited(self, *args):
        result = original(self, *args)
        if self._setup.slots > most:
            torch.empty(2**58, device=self._setup.device)
        return result

    monkeypatch.setattr(engine, method, limited)


@pytest.mark.parametrize("method", ["advance", "predict"])
def test_a_new_pack_halves_until_it_fits(monkeypatch, method, device):
    limit_slots(monkeypatch, method, 5)
    pack = Pack(toy_task(), settings(engine="packed"), device, most_runs=16)
    assert pack.size == 4
    assert "not enough memory for 16" in pack.notes[0]


@pytest.mark.parametrize("method", ["advance", "predict"])
def test_a_pack_that_shrinks_loses_no_run(monkeypatch, method, device):
    task, training = toy_task(norm_cnn, torch.float64), settings(engine="packed", optimizer="adamw")
    pack = Pack(task, training, device, most_runs=4)
    older = [pack.add(spec(seed)) for seed in (0, 1)]
    pack.train_epoch()
    newer = [pack.add(spec(seed)) for seed in (2, 3)]

    limit_slots(monkeypatch, method, 2)
    with pytest.raises(PackShrunk) as shrunk:
        pack.train_epoch()
    assert (pack.size, pack.runs, shrunk.value.evicted) == (2, older, newer)
    assert [len(run.history) for run in older + newer] == [1, 1, 0, 0]

    finish(pack)
    for run in older:
        torch.testing.assert_close(curve(run), curve(train_alone(task, training, run.spec, device)[0]))


def test_a_pack_that_cannot_be_made_again_says_why(monkeypatch):
    pack = Pack(toy_task(), settings(engine="packed"), "cpu", most_runs=2)
    pack.add(spec())
    limit_slots(monkeypatch, "advance", 0)
    with pytest.raises(PackLost, match=r"no smaller pack .* allocate memory"):
        pack.train_epoch()


def test_one_run_that_does_not_fit_is_a_plain_error(monkeypatch, device):
    pack = Pack(toy_task(), settings(engine="torch"), device)
    pack.add(spec())
    limit_slots(monkeypatch, "advance", 0, TorchEngine)
    with pytest.raises(LrsearchError, match=r"does not fit .* training.batch_size = 16"):
        pack.train_epoch()


def test_an_error_that_stops_a_whole_pack_ends_up_with_the_run_that_causes_it(monkeypatch):
    pack, advance = Pack(toy_task(), settings(engine="packed"), "cpu", most_runs=2), PackedEngine.advance
    sound, guilty = pack.add(spec()), pack.add(spec(peak=7))
    monkeypatch.setattr(
        PackedEngine,
        "advance",
        lambda self, rows, rates: 1 / 0 if rates.max() > 1 else advance(self, rows, rates),
    )
    with pytest.raises(PackShrunk, match="raised ZeroDivisionError") as shrunk:
        pack.train_epoch()
    assert shrunk.value.evicted == [guilty]
    finish(pack)
    assert len(sound.history) == 3
    pack.remove(sound)
    pack.add(guilty.spec)
    with pytest.raises(ZeroDivisionError):
        pack.train_epoch()
