import json
import signal
import socket
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from sqlalchemy import inspect

from lrsearch.dashboard.page import study_url
from lrsearch.dashboard.server import serve
from lrsearch.errors import LrsearchError
from lrsearch.store.database import Database
from lrsearch.store.study import study_names
from tests.dashboard.browsing import dashboard
from tests.dashboard.studies import MARKUP, Page, add_trial, confirmed_study, named_study, new_study
from tests.support.postgres import PASSWORD


def ask(server, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    reply = SimpleNamespace(status=response.status, headers=response.headers, text=response.read().decode())
    connection.close()
    return reply


def start(storage, host="127.0.0.1", port=0):
    serve(storage, host, port, writable=False, notify=pytest.fail)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    storage = f"sqlite:///{tmp_path_factory.mktemp('served') / 'studies.db'}"
    confirmed_study(storage)
    named_study(storage, MARKUP)
    with dashboard(storage) as running:
        running.storage = storage
        yield running


def test_lists_several_studies_and_serves_each_by_name(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert ask(server, "/").headers["Location"] == "/schedules"
    listing = ask(server, "/schedules")
    assert MARKUP in Page(listing.text).text
    assert "default-src 'none'" in listing.headers["Content-Security-Policy"]
    assert "2 fixed schedules" in ask(server, study_url(MARKUP)).text
    assert "Use wsd" in Page(ask(server, study_url("STUDY")).text).text
    mistyped = ask(server, study_url("stdy"))
    assert mistyped.status == 404
    assert "Did you mean 'study'?" in Page(mistyped.text).text


def test_the_stock_page_keeps_its_policy_and_leads_back_to_its_study(server):
    stock = ask(server, "/dashboard/studies/2")
    assert 'href="/schedules/back"' in stock.text
    assert "default-src 'self'" in stock.headers["Content-Security-Policy"]
    for path, overview in [("/studies/2/trials", study_url("study")), ("", "/schedules")]:
        back = ask(server, "/schedules/back", Referer=f"{server.url}/dashboard{path}")
        assert back.headers["Location"] == overview


def test_is_read_only(server):
    for method, path in [("DELETE", ""), ("PUT", "/note"), ("POST", "/rename")]:
        refusal = ask(server, f"/api/studies/1{path}", method)
        assert refusal.status == 403
        assert "--writable" in refusal.text
    assert "study" in study_names(Database(server.storage))


@pytest.mark.parametrize("path", ["/schedules", "/api/studies"])
def test_answers_only_to_local_names(server, path):
    for host in ("localhost:9000", "LOCALHOST", "127.0.0.1", "[::1]:80"):
        assert ask(server, path, Host=host).status == 200
    for host in ("other.invalid", "localhost.other.invalid:80", "127.0.0.1.other.invalid"):
        assert ask(server, path, Host=host).status == 403


def test_answers_to_a_domain_name_that_it_was_given(server):
    with dashboard(server.storage, "--allow-host", "Lab.invalid") as named:
        assert ask(named, "/api/studies", Host="lab.invalid:8080").status == 200
        assert ask(named, "/api/studies", Host="other.invalid").status == 403


def test_refuses_to_start_on_a_taken_port_or_an_empty_host(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(LrsearchError, match=f"Port {port} on 127.0.0.1 is taken"):
            start(server.storage, port=port)
    with pytest.raises(LrsearchError, match="--host must be"):
        start(server.storage, host="")


def test_a_missing_file_is_an_error_and_is_not_created(tmp_path):
    with pytest.raises(LrsearchError, match="There is no database"):
        start(f"sqlite:///{tmp_path / 'missing.db'}")
    assert not list(tmp_path.iterdir())


def test_a_wrong_password_is_an_error_that_hides_it(postgres):
    with pytest.raises(LrsearchError, match="authentication failed") as error:
        start(postgres.new_database().replace(PASSWORD, "mistaken"))
    assert "mistaken" not in str(error.value)


def test_writable_follows_a_replaced_file_deletes_and_stops_on_ctrl_c(tmp_path):
    storage = f"sqlite:///{tmp_path / 'studies.db'}"
    old = new_study(storage)
    add_trial(old, "rex:peak=0.1", 0.8)
    with dashboard(storage, "--writable") as server:
        assert "rex leads" in Page(ask(server, study_url("study")).text).text
        assert "rex" in str(json.loads(ask(server, "/api/studies/1").text)["trials"])

        old.database.close()
        for file in tmp_path.iterdir():
            file.unlink()
        assert "No study yet" in ask(server, "/schedules").text
        assert not list(tmp_path.iterdir())
        add_trial(new_study(storage), "wsd:peak=0.1", 0.7)
        assert "wsd leads" in Page(ask(server, study_url("study")).text).text
        assert "wsd" in str(json.loads(ask(server, "/api/studies/1").text)["trials"])

        assert ask(server, "/api/studies/1", "DELETE", Origin="http://other.invalid").status == 403
        assert ask(server, "/api/studies/1", "DELETE", Origin=server.url).status == 204
        assert "No study yet" in ask(server, "/schedules").text
        server.process.send_signal(signal.SIGINT)
        assert "Traceback" not in server.wait().stderr


def test_outlasts_a_late_empty_and_restarted_postgresql_and_stops_on_sigterm(postgres):
    storage, seen = postgres.new_database(), []

    def get(path, status=200):
        reply = ask(server, path)
        assert reply.status == status
        seen.append(reply.text)
        return Page(reply.text).text

    postgres.stop()
    with dashboard(storage) as server:
        try:
            assert "No study yet" in get("/schedules")
        finally:
            postgres.start()
        assert "No study yet" in get("/schedules")
        get("/dashboard", 302)
        get("/api/studies", 503)
        with Database(storage).connect() as connection:
            assert inspect(connection).get_table_names() == []

        confirmed_study(storage)
        assert ask(server, "/schedules").headers["Location"] == study_url("study")
        get("/api/studies/1")
        postgres.stop()
        try:
            assert "Waiting for the database" in get(study_url("study"), 503)
            get("/api/studies/1", 503)
        finally:
            postgres.start()
        assert "Use wsd" in get(study_url("study"))
        get("/api/studies/1")

        server.process.terminate()
        assert "Traceback" not in server.wait().stderr
        assert not any(PASSWORD[:4] in text for text in (*seen, server.stderr))
