"""The WSGI application: what each address answers."""

import os
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from rulegen.engine.case.why import explain
from rulegen.engine.json_cases import as_case, parse_json
from rulegen.errors import DataError, FileError
from rulegen.service import access, form
from rulegen.service.audit import Audit
from rulegen.service.openapi import openapi_document
from rulegen.service.reloading import Version, WatchedFile
from rulegen.service.wsgi import MOST_CASES, STATUS_LINES, HttpRequest, RefusalError, Reply, json_reply

SWITCHES = {"": True, "true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


class Service:
    """The application. With a `token`, requests must bring it. `report` hears of its troubles, and never of a case."""

    def __init__(
        self,
        file: WatchedFile,
        token: str | None = None,
        audit: Audit | None = None,
        report: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._file = file
        self._token = os.fsencode(token) if token else None
        self._audit = audit
        self._report = report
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
        if request.method != "POST":  # a reply to a POST is never kept anyway
            headers.append(("Cache-Control", "no-store"))
        if request.method == "HEAD":
            headers.append(("Content-Length", str(len(reply.body))))
        start_response(STATUS_LINES[reply.status], headers)
        return [] if request.method == "HEAD" else [reply.body]

    def _reply(self, request: HttpRequest, version: Version) -> Reply:
        if refusal := access.refusal(request, self._token):
            if request.path == "/health":  # a load balancer has no token, and learns only this
                return json_reply({"status": self._status()})
            raise refusal
        if (methods := self._routes.get(request.path)) is None:
            raise RefusalError(HTTPStatus.NOT_FOUND, f"there is no such address. Use {', '.join(self._routes)}")
        if (handle := methods.get("GET" if request.method == "HEAD" else request.method)) is None:
            message = f"{request.path} does not take this method. Use {' or '.join(methods)}."
            raise RefusalError(HTTPStatus.METHOD_NOT_ALLOWED, message, (("Allow", ", ".join(methods)),))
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
        replies = [_decision(version, case, number, explaining) | label for number, case in enumerate(cases, 1)]
        self._record(cases, replies)
        return json_reply(replies if isinstance(sent, list) else replies[0])

    def _health(self, _: HttpRequest, version: Version) -> Reply:
        state = {"status": self._status(), "rulebase": version.identity, "loaded": version.loaded}
        return json_reply(state | ({"error": fault} if (fault := self._file.fault) else {}))

    def _status(self) -> str:
        return "stale" if self._file.fault else "ok"

    def _openapi(self, _: HttpRequest, version: Version) -> Reply:
        return json_reply(openapi_document(version, needs_token=self._token is not None))

    def _blank_form(self, _: HttpRequest, version: Version) -> Reply:
        return form.page(version, {})

    def _filled_form(self, request: HttpRequest, version: Version) -> Reply:
        fields = request.form()
        if request.query().get("seal", [version.seal]) != [version.seal]:  # a unit, say, may be different now
            return form.page(version, fields, is_outdated=True)
        case = form.case_of(version.rulebase, fields)
        result = version.engine.run(case)
        self._record([case], [result.to_dict() | _label(request, version)])
        return form.page(version, fields, result)

    def _record(self, cases: list[Any], replies: list[dict[str, Any]]) -> None:
        """Add the cases to the audit file, if there is one. The request is refused if that fails."""
        try:
            if self._audit:
                self._audit.record(zip(cases, replies, strict=True))
        except FileError as error:
            self._report(str(error))
            message = "the audit file cannot be written, so no case is decided. Tell whoever runs the service."
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from error


def _label(request: HttpRequest, version: Version) -> dict[str, Any]:
    return {"rulebase": version.identity, "request_id": request.id}


def _wants_explanation(request: HttpRequest) -> bool:
    if not (query := request.query()):
        return False
    word = query.pop("explain", ["false"])[-1].lower()
    if query or word not in SWITCHES:
        raise RefusalError(
            HTTPStatus.BAD_REQUEST, "the only query is ?explain=true. Put the case in the body, as JSON."
        )
    return SWITCHES[word]


def _decision(version: Version, case: object, number: int, explaining: bool) -> dict[str, Any]:
    """The result of a case as `rulegen run --json` gives it, or an error if the item is no case."""
    try:
        result = version.engine.run(as_case(case))
    except DataError as error:
        return {"error": f"case {number}: {error}"}
    return result.to_dict() | {"explanation": explain(result).to_dict()} if explaining else result.to_dict()
