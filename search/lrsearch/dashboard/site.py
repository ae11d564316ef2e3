"""The WSGI application: the overview under /schedules, and optuna-dashboard everywhere else."""

import json
import mimetypes
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from lrsearch.dashboard import page
from lrsearch.dashboard.library import Library
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.results.summary import Summary
from lrsearch.study import tables
from lrsearch.study.stored import CONFIRM_SUFFIX

# Plotly styles its elements inline, and saves a picture by way of a blob.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
WAY_BACK = f"{page.HOME}/back"
LINK_BACK = (
    f'<a href="{WAY_BACK}" style="position:fixed;right:24px;bottom:24px;z-index:1250;padding:10px 18px;'
    "border-radius:24px;background:#1d63c4;color:#fff;font:600 14px system-ui,sans-serif;"
    'text-decoration:none;box-shadow:0 2px 10px #0005">Best schedules →</a>'
)


@dataclass(frozen=True)
class _Reply:
    """A WSGI application that gives one answer."""

    body: str
    status: HTTPStatus = HTTPStatus.OK
    kind: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)

    def __call__(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        content = self.body.encode(errors="replace")
        headers = {
            "Content-Type": f"{self.kind}; charset=utf-8",
            "Content-Length": str(len(content)),
            "Content-Security-Policy": POLICY,
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        start(f"{self.status.value} {self.status.phrase}", list((headers | self.headers).items()))
        return [] if request["REQUEST_METHOD"] == "HEAD" else [content]


class Site:
    def __init__(self, library: Library, *, writable: bool, host_names: Iterable[str]) -> None:
        """`host_names` are the domain names that the server answers to."""
        self._library = library
        self._writable = writable
        self._host_names = {name.lower() for name in host_names}

    def __call__(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"].rstrip("/")
        try:
            reply = self._refusal(request) or self._route(path, request)
        except LrsearchError as error:
            reply = self._unavailable(path, str(error))
        return reply(request, start)

    def _refusal(self, request: WSGIEnvironment) -> _Reply | None:
        host = request.get("HTTP_HOST", "")
        # Any website can point a name of its own at 127.0.0.1, and so read from a visitor's loopback.
        if (domain := _domain(host)) and domain not in self._host_names:
            return _reason(HTTPStatus.FORBIDDEN, "To use this host name, start with --allow-host NAME.")
        if request["REQUEST_METHOD"] in ("GET", "HEAD"):
            return None
        if not self._writable:
            return _reason(HTTPStatus.FORBIDDEN, "This dashboard is read-only. Start it with --writable.")
        if request.get("HTTP_ORIGIN", f"//{host}").partition("//")[2] != host:
            return _reason(HTTPStatus.FORBIDDEN, "Only this dashboard's own pages may change a study.")
        return None

    def _route(self, path: str, request: WSGIEnvironment) -> WSGIApplication:
        if not path:
            return _redirect(page.HOME)
        if path == page.HOME:
            return self._overview(parse_qs(request.get("QUERY_STRING", "")).get("study", [""])[0])
        if path == WAY_BACK:
            return _redirect(self._overview_behind(request.get("HTTP_REFERER", "")))
        if (name := path.removeprefix(f"{page.HOME}/")) in page.ASSETS:
            kind = mimetypes.types_map[name[name.index(".") :]]
            return _Reply(
                page.asset(name), kind=kind, headers={"Cache-Control": "max-age=31536000, immutable"}
            )
        if not (stock := self._library.stock_dashboard()):
            return self._unavailable(path, f"There is no study in {self._library.database} yet.")
        # optuna-dashboard fails on a request for a file that lacks this header.
        request.setdefault("HTTP_ACCEPT_ENCODING", "identity")
        return _with_link_back(stock, request) if path.startswith("/dashboard") else stock

    def _overview(self, name: str) -> _Reply:
        with self._library.studies() as studies:
            if not studies:
                return _no_study(f"There is none in {self._library.database}.")
            if not name and len(studies) == 1:
                return _redirect(page.study_url(studies[0].name))
            if not name:
                return _Reply(page.study_list([Summary(study) for study in studies]))
            for study in studies:
                if study.name.casefold() == name.casefold():
                    return _Reply(page.overview(Summary(study), has_siblings=len(studies) > 1))
            unknown = unknown_name("study", name, [study.name for study in studies])
            return _Reply(page.notice("No such study", unknown), HTTPStatus.NOT_FOUND)

    def _overview_behind(self, referrer: str) -> str:
        """The overview of the study that a page of optuna-dashboard shows."""
        shown = re.search(r"/dashboard/studies/(\d+)", referrer)
        with self._library.studies() as studies:
            ids = tables.study_ids(self._library.database) if studies else {}
        for study in studies:
            if shown and int(shown[1]) in (ids.get(study.name), ids.get(study.name + CONFIRM_SUFFIX)):
                return page.study_url(study.name)
        return page.HOME

    def _unavailable(self, path: str, reason: str) -> _Reply:
        if path.startswith(("/dashboard", WAY_BACK)):
            return _redirect(page.HOME)
        if path != page.HOME:
            return _reason(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        if not self._library.has_had_studies:
            return _no_study(reason)
        return _Reply(page.notice("Waiting for the database", reason), HTTPStatus.SERVICE_UNAVAILABLE)


def _domain(host_header: str) -> str | None:
    """The name in a Host header, unless no website could own it: an address, or one word like localhost."""
    name = re.sub(r":\d*$", "", host_header.lower()).strip("[]")
    try:
        ip_address(name)
    except ValueError:
        return name if "." in name else None
    return None


def _with_link_back(stock: WSGIApplication, request: WSGIEnvironment) -> _Reply:
    """optuna-dashboard's one page, under its own security policy, with a link to the overview."""
    headers: dict[str, str] = {}

    def start(status: str, given: list[tuple[str, str]], *error: Any) -> Any:
        headers.update((name, value) for name, value in given if name == "Content-Security-Policy")

    # Without the browser's conditions, to which the answer might be an empty "not modified".
    plain = {key: value for key, value in request.items() if not key.startswith(("HTTP_IF_", "HTTP_RANGE"))}
    content = stock(plain | {"REQUEST_METHOD": "GET"}, start)
    html = b"".join(content).decode()
    getattr(content, "close", lambda: None)()
    return _Reply(html.replace("</body>", f"{LINK_BACK}</body>"), headers=headers)


def _no_study(reason: str) -> _Reply:
    text = f"{reason} This page will show the first study as soon as it starts."
    return _Reply(page.notice("No study yet", text, command="lrsearch run quick"))


def _redirect(location: str) -> _Reply:
    return _Reply("", HTTPStatus.FOUND, headers={"Location": location})


def _reason(status: HTTPStatus, reason: str) -> _Reply:
    """In the form that optuna-dashboard's pages show to the user."""
    return _Reply(json.dumps({"reason": reason}), status, "application/json")
