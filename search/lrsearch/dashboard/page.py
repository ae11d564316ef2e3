"""The overview as HTML: served, or as one file that needs no network."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.lines import score_name, score_title
from lrsearch.dashboard.sections import SECTIONS
from lrsearch.results.status import status
from lrsearch.results.summary import Summary, counts_text
from lrsearch.results.tables import params_text
from lrsearch.store.database import Database
from lrsearch.store.study import StoredStudy

HOME = "/schedules"
ASSETS = {
    "overview.css": ("lrsearch.dashboard", "static/overview.css"),
    "overview.js": ("lrsearch.dashboard", "static/overview.js"),
    "table.js": ("lrsearch.dashboard", "static/table.js"),
    "plotly.js": ("plotly", "package_data/plotly.min.js"),
}


def offline_report(name: str, storage: str | None) -> str:
    """A study's overview, with its styles and scripts inside."""
    with closing(Database(storage)) as database:
        summary = Summary(StoredStudy.open(database, name))
        return _overview(summary, written=datetime.now(UTC))


def overview(summary: Summary, *, has_siblings: bool) -> str:
    return _overview(summary, has_siblings=has_siblings)


def study_list(summaries: Sequence[Summary]) -> str:
    return _render("studies.html", studies=[(summary, status(summary)) for summary in summaries])


def notice(title: str, text: str, *, command: str | None = None) -> str:
    return _render("notice.html", title=title, text=text, command=command)


def study_url(name: str) -> str:
    return f"{HOME}?{urlencode({'study': name})}"


@cache
def asset(name: str) -> str:
    package, path = ASSETS[name]
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _overview(summary: Summary, **values: Any) -> str:
    sections = {section.__name__: section(summary) for section in SECTIONS}
    return _render(
        "overview.html",
        summary=summary,
        settings=summary.definition.settings,
        status=status(summary),
        score_name=score_name(summary),
        score_title=score_title(summary),
        score=summary.score_text,
        sections={name: section for name, section in sections.items() if section is not None},
        **values,
    )


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render({"written": None, "has_siblings": False} | values)


@cache
def _templates() -> Environment:
    packages = dict.fromkeys(section.__module__.rpartition(".")[0] for section in SECTIONS)
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"HOME": HOME, "asset": asset, "asset_url": _asset_url, "study_url": study_url}
    environment.filters |= {
        "counts": counts_text,
        "params": params_text,
        "colour": family_colour,
        "duration": _duration,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


@cache
def _asset_url(name: str) -> str:
    """It changes with the content, so that browsers may keep the file for good."""
    return f"{HOME}/{name}?{crc32(asset(name).encode()):x}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
