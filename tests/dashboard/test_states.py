"""The overview in Chromium, on PostgreSQL, in every state that a reader meets."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import lrsearch
from lrsearch.config.overrides import override
from lrsearch.dashboard.page import offline_report, study_url
from lrsearch.dashboard.publishing import Publisher
from lrsearch.records.trials import Outcome
from tests.dashboard.browsing import chromium, dashboard, open_overview, watched_page
from tests.dashboard.studies import add_trial, confirmed_study, named_study, new_study
from tests.strategy.landscapes import EVERYTHING, landscape, play
from tests.strategy.test_carrying import carry, wanting
from tests.support.studies import Player

SEARCHED = {
    "budget": 40,
    "confirm.seeds": 4,
    "confirm.finalists": 1,
    "schedules.named.today": "step:peak=0.01",
    "training.weight_decay": {"low": 1e-5, "high": 1e-2, "log": True},
    "params.kind": ["a", "b"],
}


def error(spec):
    return 1 - landscape()(spec) + 0.02 * (spec.params["kind"] == "b")


@pytest.fixture(scope="module")
def site(postgres):
    storage = postgres.new_database()
    study = play(
        storage, error, SEARCHED, name="searched", metric="error", direction="minimize", untrained=[0.9]
    )
    Publisher(study, print).update(final=True)
    with dashboard(storage) as server, chromium() as browser:
        yield SimpleNamespace(storage=storage, server=server, url=server.url, browser=browser, study=study)


@pytest.fixture
def visit(site):
    pages = []

    def open_one(name="searched", **options):
        pages.append(watched_page(site.browser, **options))
        return open_overview(pages[-1], site.url + study_url(name))

    yield open_one
    for page in pages:
        page.close()
    assert [problem for page in pages for problem in page.problems] == []


def test_the_first_screen_has_the_users_schedule_its_curve_the_gain_and_the_direction(site, visit):
    page, verdict = visit(), lrsearch.best("searched", site.storage).verdict
    gain = next(each.gain for each in verdict.decision.comparisons if each.baseline.name == "today")
    own = page.inner_text("#own")
    assert own.startswith("Your schedule today, step:peak=0.01")
    assert float(re.search(r"a gain of (\S+)", own)[1]) == pytest.approx(gain.mean, abs=1e-4)
    legend = page.locator("#figure-answer .legendtext").all_text_contents()
    assert {"today", "as good, by the model"} <= set(legend)
    for part in (
        page.locator("#own"),
        page.locator("#figure-answer"),
        page.get_by_text("lower error is better"),
    ):
        box = part.bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]


def test_each_choice_has_a_figure_with_trials_on_it_and_the_words_of_the_command(
    site, visit, lrsearch_command
):
    page = visit()
    printed = lrsearch_command("best", "searched", "--storage", site.storage).wait().stdout
    names = set(page.locator("#effects h3").all_inner_texts())
    assert {"Peak", "Warmup", "Final rate", "Weight decay"} <= names
    assert all(words in printed for words in page.locator("#effects .effect").all_inner_texts())
    for figure in page.locator("#effects .figure").all():
        frame, marks = figure.bounding_box(), [each.bounding_box() for each in figure.locator(".point").all()]
        assert len(marks) > 2
        assert all(frame["x"] < mark["x"] < frame["x"] + frame["width"] for mark in marks)


def test_progress_goes_by_training_and_a_keyboard_reaches_and_sorts_every_trial(site, visit):
    page, best = visit(), lrsearch.best("searched", site.storage)
    traces = page.locator("#figure-history").evaluate("figure => figure.data")
    assert next(trace for trace in traces if trace.get("uid") == "marks-short")["x"][:2] == [1.25, 1.5]
    assert f"{round(best.spent, 1):g} of 40 runs" in page.inner_text("#progress")

    page.locator(".skip").focus()
    page.keyboard.press("Enter")
    for key in ["Tab"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    assert page.locator("th[aria-sort=ascending]").inner_text() == "Last error"
    assert page.evaluate("document.activeElement.textContent") == "Last error"
    rows = [row.split("\t") for row in page.locator("#trial-table tbody tr").all_inner_texts()]
    assert (len(rows), int(rows[0][0])) == (len(best.trials), best.top.number)
    assert {"short", "finished"} <= {row[2] for row in rows}


def test_a_long_table_shows_the_rest_on_request_and_keeps_its_order_as_trials_come(site, visit):
    study = new_study(site.storage, "many", trials=100)
    for number in range(52):
        add_trial(study, f"cosine:peak={0.01 * (1 + number)}", 0.9 - 0.001 * number)
    page = visit("many")
    rows = page.locator("#trial-table tbody tr")
    assert rows.count() == 50
    page.get_by_role("button", name="Show all 52 trials").click()
    page.get_by_role("button", name="Trial", exact=False).first.click()
    add_trial(study, "cosine:peak=0.9")
    page.locator("#trial-table tbody tr:first-child #trial-52").wait_for()
    assert rows.count() == 53


def test_the_export_downloads_and_copy_says_when_the_clipboard_is_refused(site, visit):
    page = visit()
    with page.expect_download() as started:
        page.get_by_role("link", name="Download schedule.py").click()
    assert Path(started.value.path()).read_text() == lrsearch.best("searched", site.storage).export()
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error('refused')) }")
    page.locator("#export .copy").click()
    page.get_by_text("Selected: press Ctrl+C").wait_for()
    assert "def make_scheduler" in page.evaluate("getSelection().toString()")


@pytest.mark.parametrize("name", ["two  spaces", "-dash"])
def test_a_shown_command_works_as_pasted_elsewhere(site, storage, tmp_path, name):
    confirmed_study(storage, name=name)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    new_study(f"sqlite:///{elsewhere}/lrsearch.db", name)
    (report := tmp_path / "report.html").write_text(offline_report(name, storage), encoding="utf-8")
    page = open_overview(watched_page(site.browser), report.as_uri())
    page.locator("#export .command").click()
    pasted = page.evaluate("getSelection().toString()")
    page.close()
    env = os.environ | {"PATH": str(Path(sys.executable).parent)}
    env |= {} if storage.startswith("sqlite") else {"LRSEARCH_STORAGE": storage}
    printed = subprocess.check_output(pasted, shell=True, cwd=elsewhere, env=env, text=True)
    assert printed == lrsearch.best(name, storage).export()
    assert "@" not in pasted or re.search(r"//\w+@", pasted)


def test_the_trial_of_a_worker_that_is_gone_is_lost_and_the_page_says_how_to_go_on(
    site, visit, lrsearch_command
):
    player = Player(site.storage, {"faults.grace": 3600}, name="killed")
    player.claim()
    page = visit("killed")
    assert ("1 running" in page.inner_text("#progress"), page.locator("#resume").count()) == (True, 0)
    # It has never sent a heartbeat.
    player.study.adjust(override(player.study.settings.to_dict(), {"faults.grace": 1}))
    page.locator("#resume").wait_for()
    assert "1 lost" in page.inner_text("#progress")
    assert not re.search(r"\d running|\(running\)", page.inner_text("main"))
    status = lrsearch_command("status", "killed", "--storage", site.storage).wait().stdout
    assert re.search(r"Running +0 .*Lost +1 .*To go on:", status, re.DOTALL)
    assert page.inner_text("#resume .command") in status
    assert shlex.split(page.inner_text("#resume .command"))[:3] == ["lrsearch", "worker", "killed"]


def test_a_suspended_server_is_noticed_wherever_the_page_is_scrolled(site, visit):
    player = Player(site.storage, {"faults.grace": 3600}, name="live")
    player.finish(player.claim(), 0.9)
    page = visit("live")
    colour, left = "chip => getComputedStyle(chip).color", page.get_by_text(re.compile("about .* left"))
    green = page.locator(".working").evaluate(colour)
    assert left.is_visible()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    site.server.process.send_signal(signal.SIGSTOP)
    try:
        page.locator(".offline").wait_for()
        assert 0 <= page.locator(".offline").bounding_box()["y"] < 50
        assert (left.is_visible(), page.locator(".working").evaluate(colour) == green) == (False, False)
    finally:
        site.server.process.send_signal(signal.SIGCONT)
    page.locator(".offline").wait_for(state="hidden")


def test_a_pruned_trials_two_scores_are_both_labelled(site, visit):
    study = confirmed_study(site.storage, name="pruned")
    add_trial(study, "wsd:peak=0.05", 0.9, Outcome.PRUNED)
    page = visit("pruned")
    mark = page.locator("#figure-peaks-wsd .point").first
    mark.scroll_into_view_if_needed()
    mark.hover(force=True)
    hover = page.locator("#figure-peaks-wsd .hovertext").text_content()
    assert "pruned at epoch 2: 0.8800Optuna shows its averaged weights' 0.9300" in hover
    assert "pruned\t0.8800\t0.9300\t2\t" in page.inner_text("#trial-table")
    page.locator("#trial-3").click()
    page.get_by_text("averaged over epoch 2; the plain score was 0.88").wait_for()


def test_optuna_dashboard_says_that_it_is_read_only_and_opens_every_study_whole(site, visit):
    page, named = visit(), named_study(site.storage, "named")
    reruns = f"{site.url}/dashboard/studies/{site.study.reruns.study_id}"
    for url in (f"{site.url}/dashboard/studies/{named.search.study_id}", reruns):
        with page.expect_response("**/param_importances") as importances:
            page.goto(url)
        assert importances.value.ok
    assert "candidate" in {each["name"] for each in importances.value.json()["param_importances"][0]}
    assert "--writable" in page.get_by_role("note").inner_text()
    page.goto(f"{reruns}/note")
    page.get_by_text("These are the confirmation runs of the study searched").wait_for()
    page.goto(f"{reruns}/trials?numbers=0")
    page.get_by_text("averaged_score").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_on_a_phone_a_swipe_over_a_figure_scrolls_and_the_settings_stay(site, visit):
    page = visit(width=390, has_touch=True, is_mobile=True)
    figure = page.locator("#figure-trials")
    figure.scroll_into_view_if_needed()
    before, axes = (
        page.evaluate("scrollY"),
        "figure => [figure.layout.xaxis.range, figure.layout.yaxis3.range]",
    )
    zoom, touch = figure.evaluate(axes), page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 500), *(("touchMove", y) for y in range(480, 280, -20)), ("touchEnd", 0)]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": y}] * bool(y)})
    page.wait_for_function(f"() => scrollY > {before + 100}", timeout=20_000)
    assert figure.evaluate(axes) == zoom
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    shown = page.inner_text("#confirmation")
    assert all(
        each.schedule.label() in shown for each in lrsearch.best("searched", site.storage).verdict.candidates
    )


def test_in_print_a_figure_is_whole_and_the_settings_stay(visit):
    page = visit()
    # As in print, where no script runs between the change of width and the picture.
    page.evaluate("resizer.disconnect()")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    last = page.locator("#figure-confirmation .xtick").last
    box, card = last.bounding_box(), page.locator("#confirmation .card").bounding_box()
    assert (last.text_content(), box["x"] + box["width"] <= card["x"] + card["width"]) == ("8", True)
    assert "step:peak=0.01" in page.inner_text("#confirmation")


def test_the_peak_panels_zoom_together_and_keep_their_labels(visit):
    page = visit()
    first, second = page.locator("#peaks .figure").all()[:2]
    first.scroll_into_view_if_needed()
    area, span = first.locator(".nsewdrag").bounding_box(), "figure => figure.layout.xaxis.range"
    whole = second.evaluate(span)
    assert whole == first.evaluate(span)
    page.mouse.move(area["x"] + 0.55 * area["width"], area["y"] + 10)
    page.mouse.down()
    page.mouse.move(area["x"] + 0.7 * area["width"], area["y"] + 90, steps=3)
    page.mouse.up()
    narrower = f"figure => figure.layout.xaxis.range[0] > {whole[0] + 0.1}"
    page.wait_for_function(narrower, arg=second.element_handle())
    assert second.evaluate(span) == first.evaluate(span)
    low, high = (10**end for end in first.evaluate(span))
    labels = list(map(float, first.locator(".xtick").all_text_contents()))
    assert len(labels) >= 2
    assert all(low <= label <= high for label in labels)
    page.mouse.dblclick(area["x"] + 30, area["y"] + 30, delay=30)
    page.wait_for_function(f"figure => !({narrower})(figure)", arg=second.element_handle())


def test_a_multiscale_trial_has_one_colour_and_its_kind_and_grids_wherever_it_is_listed(site, visit):
    keys = {"trials": 6, "training.epochs": 4, "confirm.seeds": 2, "confirm.finalists": 1}
    keys |= {"options.train": 4000, "options.validation": 1000}
    lrsearch.run("multiscale", overrides=keys, workers=1, storage=site.storage, quiet=True)
    page = visit("multiscale")
    traces = page.locator(".figure").evaluate_all("figures => figures.flatMap(figure => figure.data)")
    colours = {
        (each["name"], each["line"]["color"])
        for each in traces
        if "#" in each.get("name", "") and "line" in each
    }
    assert len(colours) == len(dict(colours))
    kinds = {name.split()[0] for name in page.locator("#leaderboard td.name").all_inner_texts()}
    assert kinds == {"multiscale", "direct"}
    page.get_by_role("link", name="Optuna dashboard").click()
    page.goto(f"{page.url}/note")
    page.get_by_role("cell", name=re.compile("grids (8-)?16-32")).first.wait_for()


def test_a_carried_and_widened_study_says_what_only_guides_it(site, visit):
    carry(site.storage, wanting(0.03), 5)
    play(site.storage, wanting(0.03), {"training.weight_decay": {"low": 0.0, "high": 0.5}, "budget": 9})
    page = visit("study")
    assert re.search(
        r"lie outside what is searched now.*of the earlier study old", page.inner_text("#verdict"), re.DOTALL
    )
    assert "finished, outside" in page.inner_text("#trial-table")


def test_after_an_extension_the_confirmation_counts_only_what_is_planned(site, visit):
    settings = EVERYTHING | {"confirm.seeds": 2, "confirm.finalists": 1, "faults.grace": 3600}
    Player(site.storage, settings | {"trials": 6}, name="extended").play(landscape())
    page = visit("extended")
    meter = page.locator("#progress .meter").last
    done, size = re.search(r"(\d+) of (\d+)", meter.inner_text()).groups()
    assert done == size
    Player(site.storage, settings | {"trials": 9}, name="extended")
    meter.get_by_text("after the search").wait_for()
    assert f"Of its {size} earlier runs" in meter.inner_text()
