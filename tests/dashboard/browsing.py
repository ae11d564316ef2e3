"""Headless Chromium, for tests and benchmarks."""

import re
import shutil
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support.commands import Command, until
from tests.support.postgres import free_port

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PATIENCE_MILLISECONDS = 120_000
"""It only ends a hang."""


@contextmanager
def chromium():
    program = shutil.which("chromium")
    if not program:
        raise RuntimeError("This needs Chromium on the path: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def firefox():
    """The system's own, through Mozilla's client: Playwright needs a patched build."""
    from marionette_driver.marionette import Marionette

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        raise RuntimeError("This needs Firefox on the path: apt-get install firefox-esr")
    # It deletes whatever file it is given as its log.
    with TemporaryDirectory() as logs:
        browser = Marionette(bin=program, port=free_port(), headless=True, gecko_log=logs, app="fxdesktop")
        try:
            browser.start_session()
            yield browser
        finally:
            browser.cleanup()


@contextmanager
def dashboard(storage, *options):
    """Runs `lrsearch dashboard` on a free port. The command's `url` has no path."""
    command = Command("dashboard", "--storage", storage, "--port", 0, *options)
    try:
        until(lambda: "Dashboard at" in command.stderr or command.process.poll() is not None)
        assert command.process.poll() is None, command.stderr
        command.url = re.search(r"(http://\S+)/schedules", command.stderr)[1]
        yield command
    finally:
        command.process.kill()
        command.process.wait()


def watched_page(browser, width=1280, height=720, **options):
    """A page whose `problems` lists its console errors and any request that would leave loopback."""
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    page.set_default_timeout(PATIENCE_MILLISECONDS)
    page.problems = []

    def check(request):
        address = urlsplit(request.url)
        if address.scheme not in ("file", "data", "blob") and address.hostname != "127.0.0.1":
            page.problems.append(f"outside request: {request.url}")

    page.on("request", check)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    # A request that the page's security policy blocks shows up here.
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    return page


def open_overview(page, url):
    page.goto(url)
    page.wait_for_selector("body.drawn")
    return page
