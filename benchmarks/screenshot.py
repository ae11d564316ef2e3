"""A picture of a stored study's overview, for the docs.

python -m benchmarks.screenshot quick --output docs/images/overview.png
"""

import argparse

from lrsearch.dashboard.page import study_url
from lrsearch.store.database import Database
from tests.dashboard.browsing import chromium, dashboard, open_overview, watched_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--storage")
    parser.add_argument("--output", default="overview.png")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument(
        "--until", default="verdict", help="The last section shown, such as trials or export."
    )
    arguments = parser.parse_args()
    with dashboard(Database(arguments.storage).secret_url) as server, chromium() as browser:
        scheme = "dark" if arguments.dark else "light"
        page = watched_page(browser, arguments.width, color_scheme=scheme, device_scale_factor=1.5)
        open_overview(page, server.url + study_url(arguments.name))
        assert not page.problems, page.problems
        last = page.locator(f"section#{arguments.until}").bounding_box(timeout=5000)
        clip = {"x": 0, "y": 0, "width": arguments.width, "height": last["y"] + last["height"] + 18}
        page.screenshot(path=arguments.output, clip=clip, full_page=True)


if __name__ == "__main__":
    main()
