from itertools import islice

import pytest

from benchmarks.search.runs import Runs
from benchmarks.search.tasks.task import Diverged
from benchmarks.search.trainer import Trainer, fresh_seeds
from lrsearch.schedules import Schedule
from tests.benchmarks.toy import Toy

GOOD, FAIR, WILD = (Schedule("cosine", peak=peak) for peak in (0.03, 0.1, 0.9))


def test_pruned_short_and_diverged_runs_cost_their_share_and_are_never_picked():
    trainer = Trainer(Runs(Toy().task), 0)
    list(islice(trainer.train(GOOD, {}), 3))
    assert trainer.spent == 3 / 8
    list(trainer.train(GOOD, {}, epochs=4))
    assert trainer.spent == 7 / 8
    with pytest.raises(Diverged):
        list(trainer.train(WILD, {}))
    assert (trainer.spent, trainer.best_finished()) == (9 / 8, None)
    list(trainer.train(FAIR, {}))
    assert (trainer.spent, trainer.trials, trainer.best_finished().schedule) == (17 / 8, 4, FAIR)


def test_a_shared_run_is_trained_once_and_paid_for_by_each():
    toy = Toy()
    first = Trainer(Runs(toy.task), 0)
    second = first.anew()
    start, whole = list(islice(first.train(GOOD, {}), 3)), list(second.train(GOOD, {}))
    assert (whole[:3], len(toy.trained), first.spent, second.spent) == (start, 8, 3 / 8, 1)


def test_a_search_cannot_use_a_fresh_seed():
    with pytest.raises(ValueError, match="kept for retraining"):
        list(Trainer(Runs(Toy().task), 5).train(GOOD, {}, fresh_seeds(5)[0]))
