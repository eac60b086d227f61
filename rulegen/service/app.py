"""The WSGI application: what each address answers."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from rulegen.engine.blocks import reason_stems
from rulegen.engine.case.case_reader import as_case, parse_json
from rulegen.engine.case.why import explain
from rulegen.engine.case.wording import listed
from rulegen.errors import DataError, FileError
from rulegen.report.rule_words import sentence
from rulegen.service import access
from rulegen.service.audit import Audit
from rulegen.service.form import FormPage, case_of, doubts
from rulegen.service.openapi import openapi_document
from rulegen.service.reloading import Version, WatchedFile
from rulegen.service.sentences import rule_edits
from rulegen.service.wsgi import MOST_CASES, STATUS_LINES, Fields, HttpRequest, RefusalError, Reply, json_reply

SWITCHES = {"": True, "true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
NO_AUDIT = "the audit file cannot be written, so no case is decided. Tell whoever runs the service."
MOST_SPENT = 10_000  # forms that are remembered as decided


class Service:
    """The application. With a `token`, requests must bring it. `report` hears of its troubles, and never of a case."""

    def __init__(
        self,
        file: WatchedFile,
        token: str | None = None,
        audit: Audit | None = None,
        report: Callable[[str], None] = lambda _: None,
        reasons: int = 0,
    ) -> None:
        reason_stems(file.version.rulebase, reasons)  # refuses them where there is no sum
        self._reasons = reasons
        self._file = file
        self._token = os.fsencode(token) if token else None
        self._audit = audit
        self._report = report
        self._spent: deque[int] = deque(maxlen=MOST_SPENT)
        self._routes: dict[str, dict[str, Callable[[HttpRequest, Version], Reply]]] = {
            "/decide": {"POST": self._decide},
            "/health": {"GET": self._health},
            "/openapi.json": {"GET": self._openapi},
            "/": {"GET": self._blank_form, "POST": self._filled_form},
        }

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = HttpRequest(environ)
        try:
            reply = self._reply(request, self._file.version)
        except RefusalError as refusal:
            reply = json_reply({"error": str(refusal), "request_id": request.id}, refusal.status, refusal.headers)
        headers = [("Content-Type", reply.content_type), *reply.headers]
        if request.has_own_id:
            headers.append(("X-Request-Id", request.id))
        if request.path != "/decide":  # whose replies no client keeps anyway
            headers.append(("Cache-Control", "no-store"))
        if request.method == "HEAD":
            headers.append(("Content-Length", str(len(reply.body))))
        start_response(STATUS_LINES[reply.status], headers)
        return [] if request.method == "HEAD" else [reply.body]

    def _reply(self, request: HttpRequest, version: Version) -> Reply:
        if refusal := access.refusal(request, self._token):
            if request.path == "/health" and request.method in ("GET", "HEAD"):  # a load balancer has no token
                return self._health(request, version, in_full=False)
            raise refusal
        if (methods := self._routes.get(request.path)) is None:
            raise RefusalError(HTTPStatus.NOT_FOUND, f"there is no such address. Use {', '.join(self._routes)}")
        if (handle := methods.get("GET" if request.method == "HEAD" else request.method)) is None:
            message = f"{request.path} does not take this method. Use {' or '.join(methods)}."
            allowed = ", ".join([*methods, "HEAD"] if "GET" in methods else methods)
            raise RefusalError(HTTPStatus.METHOD_NOT_ALLOWED, message, (("Allow", allowed),))
        return handle(request, version)

    def _decide(self, request: HttpRequest, version: Version) -> Reply:
        explaining = _wants_explanation(request)
        try:
            sent = parse_json(request.body())
            cases = sent if isinstance(sent, list) else [as_case(sent)]
        except DataError as error:
            raise RefusalError(HTTPStatus.BAD_REQUEST, str(error)) from error
        if len(cases) > MOST_CASES:
            message = f"the list has {len(cases):,} cases, and the limit is {MOST_CASES:,}. Send fewer at a time."
            raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        label = _label(request, version)
        reasons = self._reasons_for(version)
        replies = [
            _decision(version, case, number, explaining, reasons) | label for number, case in enumerate(cases, 1)
        ]
        self._record(cases, replies)
        return json_reply(replies if isinstance(sent, list) else replies[0])

    def _health(self, _: HttpRequest, version: Version, in_full: bool = True) -> Reply:
        is_failing = self._audit is not None and not self._audit.is_writable()
        error = NO_AUDIT if is_failing else self._file.fault
        state: dict[str, Any] = {"status": "failing" if is_failing else "stale" if error else "ok"}
        if in_full:
            state |= {"rulebase": version.identity, "loaded": version.loaded} | ({"error": error} if error else {})
        return json_reply(state, HTTPStatus.SERVICE_UNAVAILABLE if is_failing else HTTPStatus.OK)

    def _openapi(self, _: HttpRequest, version: Version) -> Reply:
        return json_reply(openapi_document(version, needs_token=self._token is not None))

    def _blank_form(self, _: HttpRequest, version: Version) -> Reply:
        return FormPage(version).reply()

    def _filled_form(self, request: HttpRequest, version: Version) -> Reply:
        fields, query = request.form(), request.query()
        # Without the script, Back and Reload send a case again. Its address then has a key that was used already.
        key = hash(query["once"][0]) if "once" in query else None
        if key in self._spent:
            return FormPage(version, warning="That case was decided already, and is not kept.").reply()
        if (seal := query.get("seal", [version.seal])[0]) != version.seal:
            return self._outdated_form(version, fields, seal).reply()
        if marks := doubts(version.rulebase, fields):
            warning = f"Nothing is decided yet. Check {listed(list(marks))}, then decide again."
            return FormPage(version, fields, warning=warning, marks=marks).reply()
        case = case_of(version.rulebase, fields)
        result = version.engine.run(case, self._reasons_for(version))
        try:
            self._record([case], [result.to_dict() | _label(request, version)])
        except RefusalError as refusal:
            return FormPage(version, fields, warning=sentence(str(refusal))).reply(refusal.status)
        if key is not None:
            self._spent.append(key)
        return FormPage(version, fields, result).reply()

    def _outdated_form(self, version: Version, fields: Fields, seal: str) -> FormPage:
        """The form with its values and no answer, for a page that was opened before the rules, or a unit, changed."""
        earlier = self._file.earlier(seal)
        edits = list(rule_edits(earlier, version.rulebase)) if earlier else []
        marks = {edit.name: "This has changed. Check its value." for edit in edits}
        warning = "The rules have changed since this page was opened. Check each value, then decide again."
        return FormPage(version, fields, warning=warning, marks=marks, edits=edits)

    def _reasons_for(self, version: Version) -> int:
        """How many reasons to give: none if the file has lost its sum since the service began."""
        return self._reasons and self._reasons * any(output.is_sum for output in version.rulebase.outputs)

    def _record(self, cases: list[Any], replies: list[dict[str, Any]]) -> None:
        """Add the cases to the audit file, if there is one. The request is refused if that fails."""
        try:
            if self._audit:
                self._audit.record(zip(cases, replies, strict=True))
        except FileError as error:
            self._report(str(error))
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, NO_AUDIT) from error


def _label(request: HttpRequest, version: Version) -> dict[str, Any]:
    return {"rulebase": version.identity, "request_id": request.id}


def _wants_explanation(request: HttpRequest) -> bool:
    if not (query := request.query()):
        return False
    word = query.pop("explain", ["false"])[-1].lower()
    if query or word not in SWITCHES:
        message = "the only query is ?explain=true. Put the case in the body, as JSON."
        raise RefusalError(HTTPStatus.BAD_REQUEST, message)
    return SWITCHES[word]


def _decision(version: Version, case: object, number: int, explaining: bool, reasons: int) -> dict[str, Any]:
    """The result of a case as `rulegen run --json` gives it, or an error if the item is no case."""
    try:
        result = version.engine.run(as_case(case), reasons)
    except DataError as error:
        return {"error": f"case {number}: {error}"}
    return result.to_dict() | {"explanation": explain(result).to_dict()} if explaining else result.to_dict()
