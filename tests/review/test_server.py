import re
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from rulegen.review.keys import key
from rulegen.review.server import Gate, Server, create_app

HOME = "http://127.0.0.1:8123"
VIEW = {"tab": "one", "opened": [], "by": None, "case": None}
REMOVAL = {"fields": {"action": "remove_rule", "rule": key("diagnosis", "r1")}, **VIEW}


@pytest.fixture
def ask(session):
    client = create_app(session, Gate(8123, "token", "ticket")).test_client()
    return lambda path, method="GET", **more: client.open(path, method=method, base_url=HOME, **more)


def post(ask, sent=REMOVAL | {"version": 0}, path="/token/", **headers):
    return ask(path, "POST", json=sent, headers={"Origin": HOME} | headers)


@pytest.mark.parametrize(
    "path", ["/", "/toke/", "/tokén/", "/report", "/static/review.js", "/x/token/", "/?token=token"]
)
def test_nothing_is_served_without_the_token(ask, session, path):
    for response in (ask(path), post(ask, path=path)):
        assert response.status_code == 403 and "Ward" not in response.text
    assert not session.unsaved


def test_another_host_or_origin_is_refused(ask, session):
    assert ask("/token/", headers={"Host": "elsewhere.invalid:8123"}).status_code == 403
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:9", "null"):
        assert post(ask, Origin=origin).status_code == 403
    assert ask("/token/", "POST", json=REMOVAL | {"version": 0}).status_code == 403
    assert not session.unsaved
    assert post(ask).json["said"] == "Removed r1."


def test_the_ticket_works_once(ask):
    assert ask("/ticket/").location == "/token/"
    assert ask("/ticket/").status_code == 403


def test_the_page_may_not_be_cached_or_load_from_elsewhere(ask):
    headers = ask("/token/").headers
    assert headers["Cache-Control"] == "no-store" and "default-src 'none'" in headers["Content-Security-Policy"]


def test_a_page_that_is_out_of_date_cannot_edit(ask, session):
    assert "another window" in post(ask, REMOVAL | {"version": 5}).json["mistakes"][0]["text"]
    assert not session.unsaved


@pytest.mark.parametrize("sent", [[], {}, REMOVAL | {"fields": {"action": "x"}}, REMOVAL | {"case": {"a": 1}}])
def test_a_malformed_request_is_refused(ask, sent):
    assert post(ask, sent).status_code == 400


def test_the_downloads_hold_the_draft(ask):
    post(ask)
    assert "rule r1" not in ask("/token/copy").text and "rule r2" in ask("/token/copy").text
    assert "r1 removed" in ask("/token/report").text


def test_it_listens_on_loopback_only(session):
    with Server(session) as server:
        assert server.http.socket.getsockname()[0] == "127.0.0.1"


def test_a_port_in_use_is_a_plain_error(cli, session):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli(
            "review", session.path, session.current.table.source, "--no-browser", "--port", taken.getsockname()[1]
        )
    assert result.exit_code == 1 and "cannot listen" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_until_it_is_interrupted(session):
    words = [sys.executable, "-m", "rulegen", "review", session.path, session.current.table.source, "--no-browser"]
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background job inherits "ignore")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            address = re.search(r"http\S+", process.stdout.readline())[0]
            assert b"<h1>Ward</h1>" in build_opener(ProxyHandler({})).open(address).read()
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
