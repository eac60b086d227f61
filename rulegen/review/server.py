"""Serving the live page to one reviewer on this computer, and to nobody else."""

import secrets
import socket
import threading
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, Response, redirect, request
from werkzeug.exceptions import BadRequest, Forbidden
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Response as BaseResponse

from rulegen.errors import Diagnostic, OptionError, RulebaseError, RulegenError
from rulegen.review.editing.actions import COMMANDS, Request, UnconfirmedError, perform
from rulegen.review.editing.controls import CONTROLS
from rulegen.review.editing.session import Session
from rulegen.review.page.page import Page, View, report

SHOW = "show"  # the action that changes nothing
LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 50_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Gate:
    """The token is the first part of every path: a cookie would also go to every other port of this computer.

    A browser is started with the `ticket`, which works once, since other users can read its command line.
    """

    port: int
    token: str = field(default_factory=secrets.token_urlsafe)
    ticket: str | None = field(default_factory=secrets.token_urlsafe)

    def address(self, secret: str | None) -> str:
        return f"http://{LOOPBACK}:{self.port}/{secret}/"

    def admit(self) -> BaseResponse | None:
        hosts = [name if self.port == 80 else f"{name}:{self.port}" for name in (LOOPBACK, "localhost")]
        own_origin = f"http://{request.headers.get('Host')}"
        origin = request.headers.get("Origin", own_origin if request.method == "GET" else None)
        given = request.path.split("/")[1].encode()
        if request.headers.get("Host") in hosts and origin == own_origin:
            if secrets.compare_digest(given, self.token.encode()):
                return None
            if self.ticket and secrets.compare_digest(given, self.ticket.encode()):
                self.ticket = None
                return redirect(f"/{self.token}/")
        raise Forbidden("This page opens only at the whole address that was printed when the review was started.")


def create_app(session: Session, gate: Gate, by: str | None = None) -> Flask:
    app = Flask("rulegen.review.page", static_url_path=f"/{gate.token}/static")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.before_request(gate.admit)
    turn = threading.Lock()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.get(f"/{gate.token}/")
    def page() -> str:
        with turn:
            return Page(session, View(by=by)).render("page.html")

    @app.post(f"/{gate.token}/")
    def act() -> dict[str, Any]:
        with turn:
            return _act(session, *_parsed(request.get_json()))

    @app.post(f"/{gate.token}/case")
    def try_case() -> dict[str, Any]:
        asked, view = _parsed(request.get_json())
        with turn:
            if session.has_moved_on(asked.tab, asked.version):  # an answer must not stand beside other rules
                return _act(session, asked, view)
            return {"verdict": Page(session, view).render("case/verdict.html")}

    @app.get(f"/{gate.token}/report")
    def download_report() -> str:
        with turn:
            return report(session, request.args.get("by", by))

    @app.get(f"/{gate.token}/copy")
    def download_copy() -> Response:
        with turn:
            return Response(session.file_text(session.finished()), mimetype="application/octet-stream")

    return app


def _parsed(sent: Any) -> tuple[Request, View]:
    match sent:
        case {
            "fields": dict(fields),
            "tab": str(tab),
            "version": int(version),
            "opened": list(opened),
            "by": str() | None as by,
            "case": dict() | None as case,
        } if all(isinstance(text, str) for text in [*fields.values(), *opened, *(case or {}).values()]):
            if fields.get("action") in (SHOW, *COMMANDS, *CONTROLS):
                return Request(fields, tab, version), View(opened, by, case)
    raise BadRequest


def _act(session: Session, asked: Request, view: View) -> dict[str, Any]:
    """The page afresh, with what was done, or the question or the mistakes that kept it from being done."""
    reply: dict[str, Any] = {"said": "", "question": None, "mistakes": []}
    reply["movedOn"] = session.has_moved_on(asked.tab, asked.version)
    try:
        if asked.fields["action"] != SHOW:
            reply["said"] = perform(session, asked)
    except UnconfirmedError as unconfirmed:
        reply["question"] = {"text": unconfirmed.args[0], "consent": unconfirmed.consent}
    except RulegenError as error:
        diagnostics = error.diagnostics if isinstance(error, RulebaseError) else (Diagnostic(str(error)),)
        reply["mistakes"] = [_mistake(each, placed=asked.fields["action"] == "rewrite") for each in diagnostics]
    return reply | {"html": Page(session, view).render("body.html")}


def _mistake(diagnostic: Diagnostic, placed: bool) -> dict[str, Any]:
    text, span = str(Diagnostic(diagnostic.message, help=diagnostic.help)), diagnostic.span
    place = {"line": span.line, "column": span.column, "length": span.length, "code": span.text} if span else None
    return {"text": text, "place": place if placed else None}


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Requests are not logged, since their paths hold the token."""


class Server:
    """Listens from the moment that it is made; port 0 takes any that is free."""

    def __init__(self, session: Session, port: int = 0, by: str | None = None) -> None:
        try:
            listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise OptionError(f"cannot listen on port {port}. Choose another, or leave out --port.") from error
        with listener:
            self.gate = Gate(listener.getsockname()[1])
            app = create_app(session, self.gate, by)
            self.http = make_server(LOOPBACK, port, app, True, request_handler=_QuietHandler, fd=listener.fileno())

    @property
    def address(self) -> str:
        return self.gate.address(self.gate.token)

    def __enter__(self) -> "Server":
        threading.Thread(target=self.http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.http.shutdown()
