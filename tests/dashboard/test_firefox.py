from lrsearch.dashboard.page import study_url
from tests.dashboard.browsing import dashboard, firefox
from tests.dashboard.studies import add_trial, confirmed_study
from tests.support.commands import until


def test_the_overview_is_drawn_and_stays_current(sqlite):
    study = confirmed_study(sqlite)
    with dashboard(sqlite) as server, firefox() as browser:

        def count(selector):
            return len(browser.find_elements("css selector", selector))

        browser.navigate(server.url + study_url("study"))
        until(lambda: count("body.drawn"))
        assert count(".figure") == count(".figure:has(.scatterlayer .trace)") > 4
        add_trial(study, "wsd:peak=0.9", 0.99)
        until(lambda: count("#trial-3"))
