"""The soak is run by hand. These show that its checks can fail."""

import optuna
import pytest
from optuna.trial import TrialState, create_trial

from benchmarks.soak import NAME, check_memory, verified_trials

SOUND = [("a", "FAIL"), ("a", "COMPLETE"), ("b", "PRUNED")]


def stored(folder, attempts):
    storage = f"sqlite:///{folder}/soak.db"
    study = optuna.create_study(study_name=NAME, storage=storage)
    for job, state in attempts:
        value = 0.5 if state == "COMPLETE" else None
        study.add_trial(create_trial(state=TrialState[state], value=value, user_attrs={"job": job}))
    return storage


def test_a_retry_is_no_loss(tmp_path):
    results, failed = verified_trials(stored(tmp_path, SOUND), 2)
    assert (len(results), len(failed)) == (2, 1)


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        (("b", "COMPLETE"), "more than one result"),
        (("c", "FAIL"), "have no result"),
        (("c", "RUNNING"), "never ended"),
        (("c", "COMPLETE"), "3 results for a budget of 2"),
    ],
)
def test_a_wrong_count_fails(tmp_path, extra, complaint):
    with pytest.raises(SystemExit, match=complaint):
        verified_trials(stored(tmp_path, [*SOUND, extra]), 2)


def test_one_leaking_worker_fails():
    flat, leaking = [(0.1, 500), (0.9, 500)], [(0.1, 500), (0.9, 700)]
    assert "+0.0%" in check_memory([flat, flat])
    with pytest.raises(SystemExit, match="not flat"):
        check_memory([flat, flat, leaking])
