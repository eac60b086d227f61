import datetime
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from rulegen.language import loads, save
from rulegen.model import Approval
from rulegen.model.seals import logic_seal
from rulegen.service.reloading import WatchedFile


def version(number):
    return f"input x: number\noutput y: number\nrule r: if x > 0 then y = {number}\notherwise y = -{number}\n"


def seal(number):
    return logic_seal(loads(version(number)))


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "x.rules").write_text(version(1))
    return path


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_file_that_is_still_being_written_is_not_loaded(path):
    file = WatchedFile(path)
    path.write_text(version(2).partition("otherwise")[0])
    file.look()
    path.write_text(version(2))
    file.look()
    assert file.version.seal == seal(1)
    file.look()
    assert file.version.seal == seal(2)


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_file_leaves_the_last_good_one_and_is_reported_once(path, spoil):
    news = []
    file = WatchedFile(path, news.append)
    spoil(path)
    for _ in range(4):
        file.look()
    assert (file.version.seal, bool(file.fault), len(news)) == (seal(1), True, 1)


def test_the_approval_is_named_only_while_it_holds(path):
    approval = Approval("Reviewer A", datetime.date(2024, 1, 31), seal(1))
    save(replace(loads(version(1)), approval=approval), path)
    signed = {"approval": "approved", "approved_by": "Reviewer A", "approved_on": "2024-01-31"}
    assert WatchedFile(path).version.identity == {"seal": seal(1), **signed}
    save(replace(loads(version(2)), approval=approval), path)
    assert WatchedFile(path).version.identity == {"seal": seal(2), "approval": "void"}


def test_under_fifty_clients_no_request_fails_or_mixes_two_rulebases(serve, path):
    served = serve(path)
    numbers = {seal(number): number for number in (1, 2, 3)}
    seen = set()
    done = threading.Event()

    def client():
        connection = served.connect()
        while not done.wait(0.05):
            connection.request("POST", "/decide", json.dumps([{"x": 1}, {"x": -1}] * 5))
            replies = json.load(connection.getresponse())
            (number,) = {numbers[reply["rulebase"]["seal"]] for reply in replies}
            assert [reply["outputs"]["y"]["answer"] for reply in replies] == [number, -number] * 5
            seen.add(number)

    def health():
        return served.ask("GET", "/health").json

    with ThreadPoolExecutor(50) as pool:
        clients = [pool.submit(client) for _ in range(50)]
        try:
            until(lambda: 1 in seen)
            save(loads(version(2)), path)
            until(lambda: 2 in seen)
            path.write_text("rule r: if")
            until(lambda: health()["status"] == "stale")
            assert "x.rules:1" in health()["error"]
            assert health()["rulebase"]["seal"] == seal(2)
            path.write_text(version(3))
            until(lambda: 3 in seen)
        finally:
            done.set()
    assert [each.exception() for each in clients] == [None] * 50
    assert health()["status"] == "ok"
