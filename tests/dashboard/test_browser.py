"""Both dashboards and the report in Chromium, on a study that a worker has really trained."""

import re
from types import SimpleNamespace

import pytest

import lrsearch
from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.page import offline_report, study_url
from lrsearch.dashboard.publishing import Publisher
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy
from tests.dashboard.browsing import chromium, dashboard, open_overview, watched_page
from tests.dashboard.studies import MARKUP, add_trial, named_study
from tests.support.commands import TOY_TASK, Command, write_toy_study

FIRST_LINE = """figure => {
    const line = figure.querySelector(".scatterlayer .trace path.js-line");
    return {
        name: figure.data[0].name, rates: figure.data[0].y, colour: line.style.stroke,
        share: line.getBBox().width / figure.clientWidth,
    };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    storage, env = f"sqlite:///{folder / 'studies.db'}", {"LRSEARCH_CHECKPOINT_DIR": str(folder)}

    def train(*arguments):
        Command(*arguments, "--workers", 1, "--storage", storage, env=env).wait()
        Publisher(StoredStudy.open(Database(storage), "toy"), print).update(final=True)

    train("run", write_toy_study(folder, trials=8, seeds=2))
    with dashboard(storage) as server, chromium() as browser:
        yield SimpleNamespace(storage=storage, url=server.url, browser=browser, train=train)


@pytest.fixture
def new_page(site):
    pages = []

    def open_one(**options):
        pages.append(watched_page(site.browser, **options))
        return pages[-1]

    yield open_one
    for page in pages:
        page.close()
    assert [problem for page in pages for problem in page.problems] == []


def assert_draws_the_winner(figure, site):
    best = lrsearch.best("toy", site.storage)
    assert best.chosen_by == "verdict"
    figure.locator(".scatterlayer path.js-line").first.wait_for(state="attached")
    line = figure.evaluate(FIRST_LINE)
    assert line["name"] == f"{best.schedule.family} #{best.number}"
    assert max(line["rates"]) == pytest.approx(best.schedule.peak, rel=1e-3)
    assert (
        bytes(map(int, re.findall(r"\d+", line["colour"]))).hex() == family_colour(best.schedule.family)[1:]
    )
    assert line["share"] > 0.6


def stock_figure(page, name):
    return page.locator(f'[id="user-defined-plot:schedule-{name}"]')


def test_both_pages_draw_the_winner_link_to_each_other_and_see_a_trial_arrive(site, new_page):
    overview, stock = (open_overview(new_page(), site.url + study_url("toy")) for _ in range(2))
    assert_draws_the_winner(overview.locator("#figure-answer"), site)
    assert lrsearch.best("toy", site.storage).verdict.sentences[0].words in overview.inner_text("#verdict")
    answer = overview.locator("#answer").bounding_box()
    assert answer["y"] + answer["height"] < overview.viewport_size["height"]

    stock.get_by_role("link", name="Optuna dashboard").click()
    assert_draws_the_winner(stock_figure(stock, "rates"), site)

    figure = overview.locator("#figure-trials")
    figure.scroll_into_view_if_needed()
    area = figure.locator(".nsewdrag").last.bounding_box()
    overview.mouse.move(area["x"] + 0.5 * area["width"], area["y"] + 20)
    overview.mouse.down()
    overview.mouse.move(area["x"] + 0.9 * area["width"], area["y"] + 120, steps=3)
    overview.mouse.up()
    overview.wait_for_function("() => document.getElementById('figure-trials').layout.xaxis.range[0] > 1")
    both = "figure => [figure.layout.xaxis.range, figure.layout.yaxis3.range]"
    zoom = figure.evaluate(both)

    site.train("extend", "toy", "--trials", 9, "--task", TOY_TASK)
    overview.get_by_text("9 trials of 3 epochs").wait_for()
    assert figure.evaluate(both) == zoom

    # A new leader far outside the old axes changes every figure for certain.
    study = StoredStudy.open(Database(site.storage), "toy")
    add_trial(study, "wsd:peak=0.9", 0.999)
    Publisher(study, print).update(final=True)
    figure.locator(".legendtext", has_text="wsd #9").wait_for()
    assert figure.evaluate(both) == zoom
    stock_figure(stock, "rates").locator(".legendtext", has_text="wsd #9").wait_for()

    stock.get_by_role("link", name="Best schedules").click()
    stock.wait_for_url(site.url + study_url("toy"))


def test_the_report_works_offline_in_a_narrow_dark_window(site, new_page, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(offline_report("toy", site.storage), encoding="utf-8")
    page = open_overview(new_page(width=390, color_scheme="dark", offline=True), report.as_uri())
    assert page.locator(".figure").count() == page.locator(".figure:has(.scatterlayer .trace)").count() > 4
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("a[href^='/']").count() == 0


def test_names_stay_text_in_legends_and_in_the_note(site, new_page):
    study = named_study(site.storage, "named")
    Publisher(study, print).update()
    page = open_overview(new_page(), site.url + study_url("named"))
    assert MARKUP in page.locator("#figure-answer .legendtext").all_text_contents()
    page.goto(f"{site.url}/dashboard/studies/{study.search.study_id}/note")
    cell = page.locator("td", has_text="example.org").first
    assert cell.text_content() == MARKUP
    assert cell.locator("a, b, em, img").count() == 0
