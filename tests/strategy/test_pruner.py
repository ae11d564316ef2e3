import math

import optuna
import pytest
from optuna.trial import TrialState

from benchmarks.pruning import JUDGES, read_runs, replay
from lrsearch import LrsearchError, SchedulePruner
from lrsearch.records.trials import Outcome
from lrsearch.strategy.pruner import FINAL_SHARE
from lrsearch.strategy.snapshots import LiveTrial
from lrsearch.strategy.stopping import Stopping
from tests.support.studies import Player


def test_on_the_tuning_runs_it_spares_the_best_at_about_half_the_cost():
    killed, spent = replay(
        read_runs("tuning-12-epochs"), JUDGES["SchedulePruner"], "averaged_accuracy", orders=10
    )
    assert killed <= 0.10
    assert spent <= 0.55


def test_on_held_out_runs_it_kills_half_as_many_as_the_median_rule_at_that_cost():
    runs = read_runs("held-out-10-epochs")
    killed, spent = replay(runs, JUDGES["SchedulePruner"], "averaged_accuracy", orders=10)
    median_killed, _ = replay(
        runs, JUDGES["MedianPruner, from 40% of the run"], "averaged_accuracy", orders=10
    )
    assert killed <= median_killed / 2
    assert spent <= 0.55


def test_on_held_out_runs_the_forecast_kills_few_of_the_best_and_still_saves_a_quarter():
    killed, spent = replay(
        read_runs("held-out-20-epochs"), JUDGES["The forecast"], "averaged_accuracy", orders=8
    )
    assert killed <= 0.15
    assert spent <= 0.75


def stops_at(study, values):
    """The epoch at which a new trial with these reports is pruned, if any."""
    trial = study.ask()
    for epoch, value in enumerate(values, start=1):
        trial.report(value, epoch)
        if trial.should_prune():
            study.tell(trial, state=TrialState.PRUNED)
            return epoch
    study.tell(trial, values[-1])
    return None


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_it_stops_the_bad_early_and_neither_the_first_nor_the_good(direction, sign):
    study = optuna.create_study(direction=direction, pruner=SchedulePruner(40))
    assert [stops_at(study, [sign * level] * 40) for level in range(10)] == [None] * 10
    assert stops_at(study, [sign * -1] * 40) == 2
    assert stops_at(study, [sign * 6.5] * 40) is None
    # One slow start and one bad epoch are both forgiven.
    assert stops_at(study, [sign * value for value in (0, *[20] * 20, 0, *[20] * 18)]) is None


def test_nan_is_pruned_and_the_last_epoch_never():
    study = optuna.create_study(direction="maximize", pruner=SchedulePruner(3))
    assert not study.ask().should_prune()
    assert stops_at(study, [1, math.nan, 1]) == 2
    assert stops_at(study, [1, 1, 1]) is None
    assert stops_at(study, [2, 2, -9]) is None
    with pytest.raises(LrsearchError, match="at least 1"):
        SchedulePruner(0)


@pytest.mark.parametrize(
    ("pruner", "prunes"), [("schedule", True), ("median", True), ("hyperband", True), ("none", False)]
)
def test_every_pruner_judges_a_whole_pack_from_one_snapshot(pruner, prunes, tmp_path):
    player = Player(f"sqlite:///{tmp_path / 'a.db'}", {"pruner": pruner, "training.epochs": 9})
    for _ in range(6):
        player.finish(player.claim(), 0.8)
    claims = [player.claim() for _ in range(24)]
    pack = [
        LiveTrial(c.trial.number, c.trial.spec, {"averaged_score": [0.9 - 0.01 * rank] * 3})
        for rank, c in enumerate(claims)
    ]
    pruned = Stopping(player.study.definition).to_prune(player.study.search.ledger, pack)
    assert pack[0].number not in pruned
    assert (len(pruned) >= 5) == prunes


def test_a_pack_is_pruned_no_harder_while_the_database_lags_behind(sqlite):
    player = Player(sqlite, {"training.epochs": 30, "pruner": "schedule"})
    claims = [player.claim() for _ in range(40)]
    pack = [LiveTrial(claim.trial.number, claim.trial.spec, {"averaged_score": []}) for claim in claims]
    stopping, unchanging = Stopping(player.study.definition), player.study.search.ledger
    for _ in range(29):
        for trial in pack:
            trial.curves["averaged_score"].append(-trial.number)
        pruned = stopping.to_prune(unchanging, pack)
        pack = [trial for trial in pack if trial.number not in pruned]
    assert len(pack) == math.ceil(FINAL_SHARE * 40)


@pytest.mark.parametrize("score", [None, 5.0], ids=["diverged", "finished"])
def test_trials_that_have_just_ended_count_as_they_will_once_stored(sqlite, score):
    player = Player(sqlite, {"training.epochs": 8, "pruner": "schedule"})
    claims = [player.claim() for _ in range(20)]

    def survivors(stopping):
        pack = [
            LiveTrial(claim.trial.number, claim.trial.spec, {"averaged_score": []}) for claim in claims[:10]
        ]
        for _ in range(7):
            for trial in pack:
                trial.curves["averaged_score"].append(-trial.number)
            pruned = stopping.to_prune(player.study.search.ledger, pack)
            pack = [trial for trial in pack if trial.number not in pruned]
        return len(pack)

    told = Stopping(player.study.definition)
    for claim in claims[10:]:
        curves = dict.fromkeys(("score", "averaged_score"), [score or 0.0] * 8)
        outcome = Outcome.FINISHED if score else Outcome.DIVERGED
        told.note_ending(LiveTrial(claim.trial.number, claim.trial.spec, curves), outcome)
        player.finish(claim, score)
    unaware, early = survivors(Stopping(player.study.definition)), survivors(told)
    player.study.refresh()
    assert early == survivors(Stopping(player.study.definition)) != unaware
