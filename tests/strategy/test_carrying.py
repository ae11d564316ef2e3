"""A study that starts from another, on made-up scores. benchmarks/search judges it on real ones."""

import pytest

import lrsearch
from lrsearch.config.overrides import override
from lrsearch.records.carried import Carried, CarriedRun
from lrsearch.records.definition import TaskSummary
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.carrying import guides, starting_peaks
from lrsearch.strategy.sampling import Sampling
from tests.strategy.landscapes import EVERYTHING, landscape, mean_rate, play

DECAY = {"training.weight_decay": {"low": 0.0, "high": 1.0}}


def wanting(best_rate, decay=0.9):
    score = landscape(best_rate, diverges_above=20 * best_rate)
    return lambda spec: (found := score(spec)) and found - 0.2 * (spec.params["weight_decay"] - decay) ** 2


def carry(storage, score, budget, **old):
    first = play(storage, wanting(0.03), DECAY | {"budget": 16} | old, name="old")
    carried = Sampling(first.definition).to_carry(Agenda(first), "old")
    settings = override({"confirm": {"seeds": 0}}, EVERYTHING | DECAY | {"budget": budget}).for_optimizer(
        None
    )
    task = TaskSummary("accuracy", "maximize", 100, {}, is_accuracy=True)
    StoredStudy.create(
        Database(storage), "study", settings, task, starting_peaks(carried, settings, task), carried
    )
    return play(storage, score, DECAY | {"budget": budget})


def test_its_first_full_run_is_the_other_studys_best_and_none_of_that_ones_is_a_result(sqlite):
    study = carry(sqlite, lambda spec: wanting(0.03)(spec) - 0.3, 3)
    old, best = lrsearch.best("old", sqlite), lrsearch.best("study", sqlite)
    first = next(trial for trial in study.trials if not trial.spec.length)
    assert (first.spec.schedule.family, first.spec.params["weight_decay"]) == (
        old.trials[old.number]["family"],
        old.params["weight_decay"],
    )
    assert first.spec.schedule.peak == pytest.approx(old.schedule.peak)
    assert best.top.score < 0.61 < old.score
    assert best.params["weight_decay"] == pytest.approx(0.9, abs=0.15)
    assert best.notes[0].endswith("of the earlier study old.")


@pytest.mark.parametrize("best_rate", [0.001, 0.9])
def test_it_recovers_from_a_study_whose_best_peak_is_30_times_off(sqlite, best_rate):
    carry(sqlite, wanting(best_rate), 6)
    best = lrsearch.best("study", sqlite)
    assert 0.5 < mean_rate(best.schedule) / best_rate < 2
    assert best.params["weight_decay"] == pytest.approx(0.9, abs=0.2)


def test_it_recovers_from_a_misleading_parameter(sqlite):
    carry(sqlite, wanting(0.03, decay=0.2), 12)
    assert lrsearch.best("study", sqlite).params["weight_decay"] == pytest.approx(0.2, abs=0.15)


@pytest.mark.parametrize(("optimizer", "decay"), [("sgd", 0.1), ("adamw", 0.1 / 4**0.85)])
def test_longer_runs_get_a_lower_peak_and_under_adamw_less_decay(optimizer, decay):
    carried = Carried("old", 100, [CarriedRun("cosine:peak=1", {"weight_decay": 0.1}, "finished", 0.9)])
    settings = override({}, {"training.optimizer": optimizer})
    [guide] = guides(carried, settings, TaskSummary("accuracy", "maximize", 400, {}))
    assert (guide.schedule.peak, guide.values["weight_decay"]) == pytest.approx((4**-0.15, decay))
