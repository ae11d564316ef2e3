"""What the command prints about a study in a chosen state."""

import pytest
from typer.testing import CliRunner

import lrsearch
from lrsearch.cli.commands import app
from lrsearch.records.trials import Outcome
from lrsearch.store.writing import fail_trial
from tests.dashboard.studies import add_trial, confirm, named_study, new_study


def printed(storage, *arguments):
    return CliRunner().invoke(app, [*arguments, "--storage", storage], catch_exceptions=False).stdout


def test_best_has_both_tables_and_its_command_on_a_line_of_its_own(sqlite):
    name = "like: lrsearch extend other"
    study = new_study(sqlite, trials=2, schedules={"named": {name: "wsd:peak=0.1"}})
    add_trial(study, "cosine:peak=0.1", 0.9)
    add_trial(study, "wsd:peak=0.1", 0.901, job=f"named/{name}")
    add_trial(study, "rex:peak=9", outcome=Outcome.DIVERGED)
    confirm(study)
    lines = printed(sqlite, "best", "study").splitlines()
    rows = [" ".join(line.split()) for line in lines]
    assert {"cosine 0.9000 0 1 0 0 0", "rex – – 0 0 1 0", "cosine 0 0.9015 0.0013"} <= set(rows)
    [command] = [line for line in lines if line.startswith("  lrsearch ")]
    assert command.startswith("  lrsearch extend study --seeds ")


def test_scores_on_the_test_data_are_shown_once(sqlite):
    named_study(sqlite)
    rows = [line.split() for line in printed(sqlite, "best", "study").splitlines()]
    assert ["Candidate", "Trial", "Test", "SD"] in rows


def test_a_password_in_a_failure_is_starred_out(sqlite):
    study = new_study(sqlite)
    trial_id = add_trial(study, "rex:peak=0.1", outcome=Outcome.RUNNING)
    fail_trial(study.database, trial_id, Outcome.CRASHED, "No data at postgresql://me:secret@db/x")
    for arguments in (["study"], ["study", "--json"], ["--json"]):
        assert "me:***@db" in printed(sqlite, "status", *arguments)
    with pytest.raises(lrsearch.LrsearchError, match=r"me:\*\*\*@db"):
        lrsearch.best("study", sqlite)
