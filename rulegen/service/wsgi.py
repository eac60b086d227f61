"""Requests, replies and the server. They are plain WSGI, since a framework takes longer than deciding a case does."""

import json
import logging
import random
import re
import socket
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import parse_qs
from wsgiref.types import WSGIApplication, WSGIEnvironment

from waitress.server import create_server

from rulegen.errors import OptionError

LARGEST_BODY = 4_000_000  # bytes
MOST_CASES = 1_000  # in one request
MOST_FIELDS = 20_000  # of a form or a query
MOST_CONNECTIONS = 500
IDLE_SECONDS = 30  # after which a connection is closed, to make room for others
# A body that is somewhat too large is still taken in, since a client that is cut off while sending sees no reply.
LARGEST_RECEIVED = 16 * LARGEST_BODY
REQUEST_ID = re.compile(r"[!-~]{1,200}")
STATUS_LINES = {status: f"{status.value} {status.phrase}" for status in HTTPStatus}

Headers = tuple[tuple[str, str], ...]
Fields = dict[str, list[str]]


class Reply(NamedTuple):
    body: bytes
    content_type: str
    status: HTTPStatus = HTTPStatus.OK
    headers: Headers = ()


class RefusalError(Exception):
    """A request that gets no answer. The message gives the cause, then the remedy."""

    def __init__(self, status: HTTPStatus, message: str, headers: Headers = ()) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


class HttpRequest:
    """One request. Its `id` is the client's own if it sent a printable one, and else a new one."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self.environ = environ
        self.method: str = environ["REQUEST_METHOD"]
        self.path: str = environ["PATH_INFO"] or "/"
        given: str = environ.get("HTTP_X_REQUEST_ID", "")
        self.has_own_id = bool(given and REQUEST_ID.fullmatch(given))
        self.id = given if self.has_own_id else f"{random.getrandbits(128):032x}"  # it need not be secret

    def query(self) -> Fields:
        text = self.environ.get("QUERY_STRING")
        return _fields(text) if text else {}

    def form(self) -> Fields:
        return _fields(self.body().decode(errors="replace"))

    def body(self) -> bytes:
        length = int(self.environ.get("CONTENT_LENGTH") or 0)
        if length > LARGEST_BODY:
            message = f"the body has {length:,} bytes, and the limit is {LARGEST_BODY:,}. Send fewer cases at a time."
            raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        body: bytes = self.environ["wsgi.input"].read(length)
        return body


class HttpServer:
    """Waitress, listening from the moment that it is made. Port 0 takes any that is free."""

    def __init__(self, application: WSGIApplication, host: str, port: int) -> None:
        is_ipv6 = ":" in host
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise OptionError(
                f"cannot listen on {host}, port {port}: {cause}. Try another --host or --port."
            ) from error
        self.address = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every request that has to wait
        self._waitress = create_server(
            application,
            sockets=[listener],
            ident="rulegen",
            connection_limit=MOST_CONNECTIONS,
            channel_timeout=IDLE_SECONDS,
            max_request_body_size=LARGEST_RECEIVED,
            inbuf_overflow=LARGEST_BODY,  # or cases would pass through a temporary file
            outbuf_overflow=LARGEST_RECEIVED,
            asyncore_use_poll=True,
        )

    def run(self) -> None:
        """Serve until the process is interrupted or told to stop."""
        self._waitress.run()


def json_reply(content: Any, status: HTTPStatus = HTTPStatus.OK, headers: Headers = ()) -> Reply:
    return Reply(json.dumps(content).encode(), "application/json", status, headers)


def _fields(text: str) -> Fields:
    try:
        return parse_qs(text, keep_blank_values=True, max_num_fields=MOST_FIELDS)
    except ValueError as error:
        message = f"the request has more than {MOST_FIELDS:,} fields. Send only the rulebase's inputs."
        raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message) from error
