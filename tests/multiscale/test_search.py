import pytest

from lrsearch.multiscale.ladder import Ladder
from lrsearch.records.job_keys import kind_of
from lrsearch.records.ledger import Ledger
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.strategy.snapshots import LiveTrial
from lrsearch.strategy.stopping import Stopping
from tests.support.grid_task import on_ladder
from tests.support.studies import Player

SETTINGS = {"multiscale.grids": ["8-16-32", "16-32"], "training.epochs": 8, "sampler": "random"}


def boosts_gain(gain):
    return lambda spec: (
        0.8 + gain * (len(Ladder.of(spec.params).grids) > 1) + 0.01 * (spec.schedule.family == "wsd")
    )


@pytest.mark.parametrize("families", [["constant", "cosine", "wsd"], ["wsd"]])
def test_direct_training_is_tuned_as_a_baseline_within_a_small_share_of_the_trials(sqlite, families):
    for budget in (1, 2, 3, 5, 13, 30):
        player = Player(sqlite, SETTINGS | {"trials": budget, "schedules.families": families})
        trials = player.play(boosts_gain(0.05)).trials
        assert len(trials) == budget
        assert sum(kind_of(trial.job) != "sampled" for trial in trials) <= max(3, 0.3 * budget)
    baselines = [trial for trial in trials if kind_of(trial.job) == "baseline"]
    assert {trial.uses_technique for trial in baselines} == {False}
    assert [trial for trial in baselines if trial.job.startswith("baseline/direct/")]
    assert len({Ladder.of(trial.spec.params).grids for trial in trials}) == 3
    assert len({Ladder.of(trial.spec.params).factor for trial in trials}) > 3


@pytest.mark.parametrize(("gain", "winner"), [(0.05, "multiscale wsd"), (-0.05, "direct wsd")])
def test_both_kinds_are_confirmed_whichever_leads(sqlite, gain, winner):
    settings = SETTINGS | {"trials": 25, "confirm.seeds": 2, "confirm.finalists": 1, "sampler": "tpe"}
    settings["schedules.families"] = ["constant", "wsd"]
    verdict = Best(Summary(Player(sqlite, settings).play(boosts_gain(gain)))).verdict
    assert {c.name for c in verdict.candidates} == {"multiscale wsd", "direct wsd", "direct constant"}
    assert verdict.decision.recommended.name == winner
    assert ("Against the best direct wsd schedule, multiscale wsd is better" in str(verdict)) == (gain > 0)


@pytest.mark.parametrize("pruner", ["schedule", "hyperband"])
def test_pruning_neither_judges_a_coarse_run_nor_judges_by_one(sqlite, pruner):
    player = Player(sqlite, SETTINGS | {"pruner": pruner})
    direct = on_ladder(player.claim().trial.spec, Ladder((32,)))
    climbing = on_ladder(direct, Ladder((8, 16, 32)))
    grids = [8, 8, 16, 16, 32, 32]

    def is_pruned(spec, signal, others, their_signal):
        field = [
            LiveTrial(n, others, {"averaged_score": their_signal, "grid": grids[: len(signal)]})
            for n in range(1, 40)
        ]
        own = LiveTrial(40, spec, {"averaged_score": signal, "grid": grids[: len(signal)]})
        return 40 in Stopping(player.study.definition).to_prune(
            Ledger(player.study.definition), [*field, own]
        )

    assert is_pruned(direct, [0.5] * 3, direct, [0.9] * 3)
    assert not is_pruned(direct, [0.5] * 3, climbing, [0.9] * 3)
    assert not any(is_pruned(climbing, [0.5] * epochs, direct, [0.9] * epochs) for epochs in range(1, 6))
    if pruner == "schedule":
        assert not is_pruned(climbing, [0.1] * 5 + [0.91], direct, [0.9] * 6)
        assert is_pruned(climbing, [0.1] * 5 + [0.89], direct, [0.9] * 6)
