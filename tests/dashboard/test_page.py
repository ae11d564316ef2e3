import re
import time
from statistics import fmean, stdev

import numpy as np
import pytest

from lrsearch.config.settings import Settings
from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.page import offline_report, overview
from lrsearch.errors import LrsearchError
from lrsearch.records.trials import Outcome
from lrsearch.results.best import Best
from lrsearch.results.summary import Summary
from lrsearch.store.roster import Roster, WorkerEntry
from lrsearch.store.writing import fail_trial
from tests.dashboard.studies import (
    EPOCHS,
    MARKUP,
    UPDATES,
    Page,
    add_trial,
    confirm,
    confirmed_study,
    named_study,
    new_study,
)


@pytest.fixture
def storage(sqlite):
    return sqlite


def page_of(study):
    return Page(overview(Summary(study), has_siblings=False))


def span(axis):
    return axis["autorangeoptions"]["minallowed"], axis["autorangeoptions"]["maxallowed"]


def test_shows_the_verdict_its_gains_and_its_export(storage):
    study = confirmed_study(storage)
    page, summary = page_of(study), Summary(study)
    assert page.sections == [
        "verdict",
        "effects",
        "trials",
        "confirmation",
        "leaderboard",
        "peaks",
        "progress",
        "all_trials",
        "export",
    ]
    assert "Use wsd wsd:peak=0.2" in page.text
    for sentence in str(summary.verdict).splitlines():
        assert sentence in page.text
    for comparison in summary.verdict.decision.comparisons:
        gain = comparison.gain
        mean, low, high = (
            Summary(study).score_text(value, signed=True) for value in (gain.mean, gain.low, gain.high)
        )
        assert f"over {comparison.baseline.name} better {mean} {low} to {high}" in page.text
    assert " ".join(Best(summary).export().split()) in page.text


@pytest.mark.parametrize(
    "schedule",
    ["one_cycle:peak=0.3", "step:peak=0.1,every=0.3", "cosine:peak=0.1,stairs=4", "constant:peak=0.1"],
)
def test_the_drawn_rates_are_those_of_training(storage, schedule):
    study = new_study(storage)
    add_trial(study, schedule)
    line = page_of(study).figures["answer"]["data"][0]
    rates = Summary(study).top.schedule.rates(UPDATES)
    epochs = np.arange(UPDATES) * EPOCHS / UPDATES
    if line["line"]["shape"] == "hv":
        drawn = np.array(line["y"])[np.searchsorted(line["x"], epochs + 1e-9) - 1]
    else:
        drawn = np.interp(epochs, line["x"], line["y"])
    assert drawn == pytest.approx(rates, abs=0.002 * rates.max())


def test_a_family_has_one_colour_throughout(storage):
    figures = page_of(confirmed_study(storage)).figures
    traces = [trace for figure in figures.values() for trace in figure["data"]]
    lines = {trace["line"]["color"] for trace in traces if trace.get("name") == "wsd #2"}
    marks = {trace["marker"]["color"] for trace in figures["peaks-wsd"]["data"]}
    assert lines == marks == {family_colour("wsd")}


def test_a_stale_verdict_gives_way_to_the_top_trial(storage):
    study = confirmed_study(storage)
    study.adjust(Settings.read(study.settings.to_dict() | {"trials": 9}))
    add_trial(study, "rex:peak=0.1", 0.95)
    page = page_of(study)
    assert "rex leads so far" in page.text
    assert "This verdict is stale" in page.text
    assert page.figures["answer"]["data"][0]["name"] == "rex #3"


def test_a_minimised_metric_goes_by_its_name_and_its_lowest_value(storage):
    study = new_study(storage, metric="error", direction="minimize")
    add_trial(study, "cosine:peak=0.1", 0.5)
    add_trial(study, "rex:peak=0.1", 0.2)
    add_trial(study, "rex:peak=9", outcome=Outcome.DIVERGED)
    page = page_of(study)
    assert "rex leads" in page.text
    assert "No verdict yet" in page.text
    assert "Validation error against peak rate" in page.text
    assert "accuracy" not in page.text
    marks = {trace["uid"]: trace["y"] for trace in page.figures["peaks-rex"]["data"]}
    assert marks["marks-diverged"][0] > 0.5


def test_studies_without_a_finished_trial_say_why(storage):
    study = new_study(storage)
    assert "No trial has finished The first schedules will appear" in page_of(study).text
    add_trial(study, "cosine:peak=90", outcome=Outcome.DIVERGED)
    assert "Every trial so far has diverged" in page_of(study).text
    Roster(study, "cpu", "torch")._store(WorkerEntry(0, "host", 1, "cpu", "torch", seen=time.time()))
    add_trial(study, "wsd:peak=0.1", outcome=Outcome.RUNNING)
    page = page_of(study)
    assert "wsd #1 (running)" in [trace["name"] for trace in page.figures["trials"]["data"]]
    assert "export" not in page.sections


def test_wild_runs_do_not_flatten_the_axes(storage):
    study = new_study(storage, trials=20)
    for score in (0.88, 0.89, 0.9, 0.91):
        add_trial(study, "wsd:peak=0.1", score)
    add_trial(study, "constant:peak=5", 0.1, loss=1e6)
    add_trial(study, "wsd:peak=50", 0.1, Outcome.DIVERGED, loss=1e9)
    add_trial(study, "cosine:peak=0.1", 0.9)
    figures = page_of(study).figures
    assert span(figures["trials"]["layout"]["yaxis2"])[1] < 2
    assert span(figures["trials"]["layout"]["yaxis3"])[0] > 0.8
    low, high = span(figures["peaks-constant"]["layout"]["yaxis"])
    (mark,) = figures["peaks-constant"]["data"]
    assert 0.8 < low < mark["y"][0] < high
    assert mark["marker"]["symbol"] == "triangle-down"


def test_named_schedules_are_mean_curves_with_bands_and_test_data_picks_none(storage):
    study = named_study(storage)
    page = page_of(study)
    assert "2 fixed schedules" in page.text
    assert page.sections == ["verdict", "confirmation", "progress", "all_trials"]
    traces = {trace["uid"]: trace for trace in page.figures["confirmation"]["data"]}
    finals = [run.score for run in Summary(study).reruns(1).values()]
    mean, spread = fmean(finals), stdev(finals)
    assert traces["score-1"]["y"][-1] == pytest.approx(mean, abs=1e-4)
    edges = traces["score-band-1"]["y"][EPOCHS - 1 : EPOCHS + 1]
    assert edges == pytest.approx([mean - spread, mean + spread], abs=1e-4)
    assert traces["score-0"]["line"]["dash"] != traces["score-1"]["line"]["dash"]


def test_names_and_failures_stay_text_and_hide_passwords(storage):
    study = named_study(storage, MARKUP)
    trial_id = add_trial(study, "rex:peak=0.1", outcome=Outcome.RUNNING)
    fail_trial(study.database, trial_id, Outcome.CRASHED, "<i>oops</i><u> at postgresql://me:secret@db/x")
    page = page_of(study)
    assert not page.tags & {"img", "b", "u"}
    assert MARKUP in page.text
    assert "<i>oops</i><u> at postgresql://me:***@db/x" in page.text


def test_only_the_verdicts_own_command_is_offered_for_copying(storage):
    name = "like: lrsearch extend other"
    study = new_study(storage, trials=1, schedules={"named": {name: "wsd:peak=0.1"}})
    add_trial(study, "cosine:peak=0.1", 0.9)
    add_trial(study, "wsd:peak=0.1", 0.901, job=f"named/{name}")
    confirm(study)
    html = overview(Summary(study), has_siblings=False)
    extend, export = re.findall(r'<code class="command">(.*?)</code>', html)
    assert (extend[:30], export[:21]) == ("lrsearch extend study --seeds ", "lrsearch export study")
    assert f"No clear gain was found: keep {name} (trial 1)" in Page(html).text


def test_a_report_of_a_missing_database_creates_nothing(storage, tmp_path):
    with pytest.raises(LrsearchError, match="There is no study"):
        offline_report("study", storage)
    assert not list(tmp_path.iterdir())
