import pytest

from benchmarks.search.runs import Runs
from benchmarks.search.searchers import PEERS
from benchmarks.search.searchers.own import own_search
from benchmarks.search.trainer import Trainer, fresh_seeds
from tests.benchmarks.toy import Toy

SEARCHERS = PEERS | {"lrsearch": own_search}


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_searcher_uses_up_its_budget_and_meets_no_test_data_or_fresh_seed(name):
    toy = Toy()
    answers = SEARCHERS[name](Trainer(Runs(toy.task), 0), [4, 7])
    assert all(budget - 1 < answers[budget].spent <= budget for budget in (4, 7))
    assert len(toy.trained) <= 8 * (answers[7].spent + answers[4].spent * (name == "lrsearch"))
    assert not toy.tested
    assert not set(toy.trained) & set(fresh_seeds(0))
    assert 0.003 < answers[7].pick.schedule.peak < 0.3
    assert answers[7].pick.params.keys() == {"weight_decay"}


@pytest.mark.parametrize("name", ["tpe-median", "tpe-hyperband"])
def test_pruning_buys_more_trials_and_a_small_budget_is_a_prefix_of_a_large_one(name):
    alone, along = (PEERS[name](Trainer(Runs(Toy().task), 1), budgets) for budgets in ([8], [8, 16]))
    assert alone[8] == along[8]
    assert along[16].trials > 18
