"""The WSGI application: the overview under /schedules, and optuna-dashboard everywhere else."""

import json
import mimetypes
import re
from collections.abc import Callable, Iterable
from http import HTTPStatus
from ipaddress import ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.test import EnvironBuilder
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from lrsearch.dashboard import page
from lrsearch.dashboard.stock_page import WAY_BACK, with_additions
from lrsearch.dashboard.study_cache import StudyCache
from lrsearch.errors import LrsearchError, unknown_name
from lrsearch.results.summary import Summary
from lrsearch.store import tables
from lrsearch.store.database import DatabaseError
from lrsearch.store.housekeeping import delete_study, rename_study
from lrsearch.store.study import StoredStudy

# Plotly styles its elements inline, and saves a picture by way of a blob.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Site:
    def __init__(self, studies: StudyCache, *, writable: bool, host_names: Iterable[str]) -> None:
        """`host_names` are the domain names that the server answers to."""
        self._cache = studies
        self._writable = writable
        self._host_names = {name.lower() for name in host_names}
        assets = ", ".join(map(json.dumps, page.ASSETS))
        rules = [
            Rule("/", endpoint=lambda request: redirect(page.HOME)),
            Rule(page.HOME, endpoint=self._overview),
            Rule(WAY_BACK, endpoint=self._way_back),
            Rule(f"{page.HOME}/<any({assets}):name>", endpoint=_asset),
            Rule("/dashboard", endpoint=self._stock_page),
            Rule("/dashboard/<path:rest>", endpoint=self._stock_page),
            Rule("/api/studies/<int:study_id>/param_importances", endpoint=self._importances),
            # optuna-dashboard would take the search and its confirmation runs for two studies.
            Rule("/api/studies/<int:study_id>/rename", methods=["POST"], endpoint=self._rename),
            Rule("/api/studies/<int:study_id>", methods=["DELETE"], endpoint=self._delete),
        ]
        self._routes = Map(rules, strict_slashes=False, merge_slashes=False)

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            reply = self._refusal(request) or self._route(request)
        except LrsearchError as error:
            reply = self._unavailable(request.path.rstrip("/"), str(error))
        return reply(environ, start)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("Host", "")
        # Any website can point a name of its own at 127.0.0.1, and so read from a visitor's loopback.
        if (domain := _domain(host)) and domain not in self._host_names:
            return _reason(HTTPStatus.FORBIDDEN, "To use this host name, start with --allow-host NAME.")
        if request.method in ("GET", "HEAD"):
            return None
        if not self._writable:
            return _reason(HTTPStatus.FORBIDDEN, "This dashboard is read-only. Start it with --writable.")
        if request.headers.get("Origin", f"//{host}").partition("//")[2] != host:
            return _reason(HTTPStatus.FORBIDDEN, "Only this dashboard's own pages may change a study.")
        return None

    def _route(self, request: Request) -> WSGIApplication:
        try:
            view, arguments = self._routes.bind("", path_info=request.path).match(method=request.method)
        except HTTPException:
            return self._stock(request)
        reply: WSGIApplication = view(request, **arguments)
        return reply

    def _stock(self, request: Request) -> WSGIApplication:
        if not (stock := self._cache.stock_dashboard()):
            raise LrsearchError(f"There is no study in {self._cache.database} yet.")
        # optuna-dashboard fails on a request for a file that lacks this header.
        request.environ.setdefault("HTTP_ACCEPT_ENCODING", "identity")
        return stock

    def _get_from_stock(self, request: Request, path: str) -> Response:
        """Without the browser's conditions, to which the answer might be an empty "not modified"."""
        environ = EnvironBuilder(path, headers=[("Accept-Encoding", "identity")]).get_environ()
        return Response.from_app(self._stock(request), environ, buffered=True)

    def _stock_page(self, request: Request, rest: str = "") -> Response:
        """optuna-dashboard's one page, under its own security policy, with a link to the overview."""
        stock = self._get_from_stock(request, "/dashboard")
        reply = _reply(with_additions(stock.get_data(as_text=True), writable=self._writable))
        reply.headers["Content-Security-Policy"] = stock.headers.get("Content-Security-Policy", POLICY)
        return reply

    def _overview(self, request: Request) -> Response:
        name = request.args.get("study", "")
        with self._cache.studies() as studies:
            if not studies:
                return _no_study(f"There is none in {self._cache.database}.")
            if not name and len(studies) == 1:
                return redirect(page.study_url(studies[0].name))
            if not name:
                return _reply(page.study_list([Summary(study) for study in studies]))
            for study in studies:
                if study.name.casefold() == name.casefold():
                    return _reply(page.overview(Summary(study), has_siblings=len(studies) > 1))
            unknown = unknown_name("study", name, [study.name for study in studies])
            return _reply(page.notice("No such study", unknown), HTTPStatus.NOT_FOUND)

    def _way_back(self, request: Request) -> Response:
        """To the overview of the study that a page of optuna-dashboard shows."""
        shown = re.search(r"/dashboard/studies/(\d+)", request.referrer or "")
        study = self._owner(int(shown[1])) if shown else None
        return redirect(page.study_url(study.name) if study else page.HOME)

    def _importances(self, request: Request, study_id: int) -> WSGIApplication:
        """optuna-dashboard fails on trials with no parameters, such as named schedules."""
        stock = self._stock(request)
        if tables.has_params(self._cache.database, study_id):
            return stock
        return _reply(json.dumps({"param_importances": [[]]}), kind="application/json")

    def _rename(self, request: Request, study_id: int) -> WSGIApplication:
        if not (study := self._owner(study_id)):
            return self._stock(request)
        body = request.get_json(silent=True)
        name = body.get("study_name") if isinstance(body, dict) else None
        if refusal := _changed(
            study, study_id, lambda: rename_study(study, name if isinstance(name, str) else "")
        ):
            return refusal
        listed = self._get_from_stock(request, "/api/studies").get_json(force=True)["study_summaries"]
        renamed = next(each for each in listed if each["study_id"] == study_id)
        return _reply(json.dumps(renamed), HTTPStatus.CREATED, "application/json")

    def _delete(self, request: Request, study_id: int) -> WSGIApplication:
        if not (study := self._owner(study_id)):
            return self._stock(request)
        return _changed(study, study_id, lambda: delete_study(study)) or _reply("", HTTPStatus.NO_CONTENT)

    def _owner(self, study_id: int) -> StoredStudy | None:
        """The study whose search or confirmation has this id. It is the caller's own, not the cache's."""
        with self._cache.studies() as studies:
            for study in studies:
                study.refresh(progress=False)
                if study_id in (log.study_id for log in (study.search, study.reruns) if log):
                    return StoredStudy(study.database, study.name)
        return None

    def _unavailable(self, path: str, reason: str) -> Response:
        if path.startswith(("/dashboard", WAY_BACK)):
            return redirect(page.HOME)
        if path != page.HOME:
            return _reason(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        if not self._cache.has_had_studies:
            return _no_study(reason)
        return _reply(page.notice("Waiting for the database", reason), HTTPStatus.SERVICE_UNAVAILABLE)


def _changed(study: StoredStudy, study_id: int, change: Callable[[], None]) -> Response | None:
    """Make a change to a whole study, or return the refusal."""
    if study_id != study.search.study_id:
        return _reason(
            HTTPStatus.BAD_REQUEST, f"These runs are part of {study.name!r}, and go wherever it does."
        )
    try:
        change()
    except DatabaseError:
        raise
    except LrsearchError as error:
        return _reason(HTTPStatus.BAD_REQUEST, str(error))
    return None


def _domain(host_header: str) -> str | None:
    """The name in a Host header, unless no website could own it: an address, or one word like localhost."""
    name = re.sub(r":\d*$", "", host_header.lower()).strip("[]")
    try:
        ip_address(name)
    except ValueError:
        return name if "." in name else None
    return None


def _asset(request: Request, name: str) -> Response:
    reply = _reply(page.asset(name), kind=mimetypes.types_map[name[name.index(".") :]])
    reply.headers["Cache-Control"] = "max-age=31536000, immutable"
    return reply


def _reply(body: str, status: HTTPStatus = HTTPStatus.OK, kind: str = "text/html") -> Response:
    headers = {
        "Content-Security-Policy": POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(body.encode(errors="replace"), status, headers, content_type=f"{kind}; charset=utf-8")


def _no_study(reason: str) -> Response:
    text = f"{reason} This page will show the first study as soon as it starts."
    return _reply(page.notice("No study yet", text, command="lrsearch run quick"))


def _reason(status: HTTPStatus, reason: str) -> Response:
    """In the form that optuna-dashboard's pages show to the user."""
    return _reply(json.dumps({"reason": reason}), status, "application/json")
