import base64
import json
import resource
import socket
import stat
from urllib.parse import urlsplit

import pytest
from jsonschema import Draft202012Validator

from rulegen.language import load, loads
from rulegen.model.seals import logic_seal
from rulegen.service.openapi import openapi_document
from rulegen.service.reloading import Version
from rulegen.service.wsgi import LARGEST_BODY, MOST_CASES

WHOLE = {
    "age": 71,
    "tsh": "<0.01",
    "diabetes": "yes",
    "ward": "north",
    "born": "1950-02-01",
    "admitted": "2024-01-31T14:30",
    "icd": "e11.9",
    "symptoms": ["fever"],
}
CASES = [WHOLE, {}, {"age": 85, "diabetes": None}]
TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def served(serve, clinic):
    return serve(clinic)


@pytest.fixture(scope="module")
def guarded(serve, clinic):
    return serve(clinic, token=TOKEN)


@pytest.mark.parametrize(("query", "options"), [("", []), ("?explain=true", ["--explain"])])
def test_cases_are_answered_as_run_answers_them(served, clinic, cli, query, options):
    cases = [*CASES, {"age": -5, "agee": 3, "symptoms": {"a": 1}}]
    printed = cli("run", clinic, "--json", *options, input="\n".join(map(json.dumps, cases))).stdout
    label = {"rulebase": {"seal": logic_seal(load(clinic)), "approval": "none"}, "request_id": "visit-7"}
    expected = [json.loads(line) | label for line in printed.splitlines()]
    assert served.decide(cases, query, X_Request_Id="visit-7").json == expected
    answer = served.decide(WHOLE, query, X_Request_Id="visit-7")
    assert (answer.json, answer.headers["X-Request-Id"]) == (expected[0], "visit-7")


@pytest.mark.parametrize("headers", [{}, {"X_Request_Id": "x" * 500}])
def test_a_request_without_a_usable_id_is_given_a_new_one(served, headers):
    first, second = (served.decide({}, **headers) for _ in range(2))
    assert first.json["request_id"] != second.json["request_id"]


def test_an_item_that_is_no_case_gets_an_error_in_its_place(served):
    first, second = served.decide([7, WHOLE]).json
    assert first["error"].startswith("case 1: a case must be a JSON object")
    assert second["outputs"]["band"]["answer"] == "high"


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/decide", "{age: 7}", 400, "not JSON"),
        ("POST", "/decide", "", 400, "not JSON"),
        ("POST", "/decide", b"\xff\xfe\xfd", 400, "not JSON"),
        ("POST", "/decide", "[" * 100_000, 400, "not JSON"),
        ("POST", "/decide", "7", 400, "JSON object"),
        ("POST", "/decide", '{"age": 1, "age": 2}', 400, "given twice"),
        ("POST", "/decide?age=7", "{}", 400, "in the body"),
        ("POST", "/decide", json.dumps([{}] * (MOST_CASES + 1)), 413, "Send fewer"),
        ("POST", "/decide", " " * (LARGEST_BODY + 1), 413, "Send fewer"),
        ("GET", "/decide", None, 405, "Use POST"),
        ("GET", "/clinic.rules", None, 404, "no such address"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_request_is_refused_with_its_cause(served, method, path, body, status, words):
    answer = served.ask(method, path, body)
    assert answer.status == status
    assert words in answer.json["error"]


def test_a_huge_body_is_refused_before_it_is_sent(served):
    assert served.ask("POST", "/decide", Content_Length=str(10**10)).status == 413


def test_cases_and_replies_fit_the_description(served):
    components = served.ask("GET", "/openapi.json").json["components"]
    for schema in components["schemas"].values():
        Draft202012Validator.check_schema(schema)

    def fits(name, content):
        return Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": components}).is_valid(
            content
        )

    for case in CASES:
        assert fits("Case", case)
        assert fits("Decision", served.decide(case, "?explain").json)
    assert not any(fits("Case", case) for case in ({"age": 121}, {"ward": "roof"}, {"symptoms": ["rash"]}))


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("", 401),
        ("Bearer wrong", 401),
        ("Basic é", 401),
        (f"Bearer {TOKEN}", 200),
        ("Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode(), 200),
    ],
)
def test_a_token_guards_all_but_the_bare_status(guarded, header, status):
    for method, path, body in ("POST", "/decide", "{}"), ("GET", "/", None), ("GET", "/openapi.json", None):
        assert guarded.ask(method, path, body, Authorization=header).status == status
    health = guarded.ask("GET", "/health", Authorization=header).json
    assert (health["status"], "rulebase" in health) == ("ok", status == 200)


def test_it_listens_on_this_computer_and_answers_only_to_its_own_name(served, guarded):
    assert urlsplit(served.address).hostname == "127.0.0.1"
    assert served.decide({}, Host="localhost:8000").status == 200
    assert served.decide({}, Host="rules.example").status == 403
    assert guarded.decide({}, Host="rules.example", Authorization=f"Bearer {TOKEN}").status == 200


@pytest.mark.parametrize("headers", [{"Origin": "https://other.example"}, {"Sec_Fetch_Site": "cross-site"}])
def test_a_page_of_another_site_cannot_send_a_case(served, headers):
    assert served.decide({}, **headers).status == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "rules.example", "127.0.0.1.example"])
def test_any_other_address_is_refused_without_a_token(cli, clinic, monkeypatch, host):
    monkeypatch.delenv("RULEGEN_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it went on to listen"))
    assert "Set RULEGEN_TOKEN" in cli("serve", clinic, "--host", host).output


def test_a_port_that_is_taken_is_named(cli, clinic, served):
    assert "cannot listen on 127.0.0.1" in cli("serve", clinic, "--port", urlsplit(served.address).port).output


def test_no_case_is_logged_unless_that_is_asked_for(serve, clinic):
    served = serve(clinic)
    served.decide({"icd": "private", "age": "private"})
    served.ask("POST", "/decide", "private")
    served.ask("POST", "/", "icd=private")
    assert "private" not in served.stop().replace(str(clinic), "")
    assert [path.name for path in clinic.parent.iterdir()] == [clinic.name]


def test_the_audit_has_each_case_with_its_reply_or_no_answer_is_given(serve, clinic, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    audit = folder / "audit.jsonl"
    served = serve(clinic, "--audit", audit)
    assert stat.S_IMODE(audit.stat().st_mode) == 0o600
    replies = served.decide([WHOLE, {"age": float("nan")}]).json
    served.ask("POST", "/", "age=60")
    entries = [json.loads(line) for line in audit.read_text().splitlines()]
    assert [entry["case"] for entry in entries] == [WHOLE, {"age": "NaN"}, {"age": "60"}]
    assert all(reply.items() <= entry.items() for reply, entry in zip(replies, entries, strict=False))
    folder.rename(tmp_path / "moved")
    assert served.ask("GET", "/health").status == 503
    assert served.decide(WHOLE).status == 503
    folder.mkdir()
    assert served.ask("GET", "/health").json["status"] == "ok"
    audit.write_text('{"cut short')
    assert served.decide(WHOLE).status == 200
    assert json.loads(audit.read_text().splitlines()[1])["case"] == WHOLE


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the size of a process's files cannot be limited")
def test_health_is_failing_for_as_long_as_the_audit_has_no_room(serve, clinic, tmp_path):
    served = serve(clinic, "--audit", tmp_path / "audit.jsonl")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (100, limits[1]))
    assert served.decide(WHOLE).status == 503
    health = served.ask("GET", "/health")
    assert (health.status, health.json["status"]) == (503, "failing")
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, limits)
    assert served.ask("GET", "/health").json["status"] == "ok"


def test_refusals_say_what_would_be_taken(served, guarded):
    assert served.ask("PUT", "/").headers["Allow"] == "GET, POST, HEAD"
    assert served.ask("GET", "/decide").headers["Allow"] == "POST"
    assert guarded.ask("POST", "/health", Authorization=f"Bearer {TOKEN}").status == 405
    refused = guarded.ask("POST", "/health")
    assert (refused.status, refused.headers.get_all("WWW-Authenticate")[1]) == (401, 'Bearer realm="rulegen"')


def test_the_description_has_the_refusals_and_takes_the_markers():
    rulebase = loads('format 2 @missing {"not done"} input x: number, range 0 to 9, missing {"-9"} output y: sum')
    document = openapi_document(Version(rulebase), needs_token=True)
    assert document["paths"]["/health"]["get"]["security"] == []
    assert {"401", "403"} <= document["paths"]["/decide"]["post"]["responses"].keys()
    case = Draft202012Validator(document["components"]["schemas"]["Case"])
    assert [x for x in (-9, "-9", "not done", "", -8, "NA") if not case.is_valid({"x": x})] == [-8, "NA"]


def test_the_audit_is_never_the_rulebase(cli, clinic):
    assert "Choose another name" in cli("serve", clinic, "--audit", clinic, "--port", "0").output


def test_reasons_come_with_each_reply_and_on_the_form(serve, rulebases):
    served = serve(rulebases / "liver.rules", "--reasons", "1")
    score = served.decide({"edema": "resistant", "sex": "male"}).json["outputs"]["failed_score"]
    assert score["reasons"] == [{"input": "edema", "points": 4}]
    form = served.ask("POST", "/", "edema=resistant", Content_Type="application/x-www-form-urlencoded")
    assert "reasons for failed_score: edema (+4)" in form.text
