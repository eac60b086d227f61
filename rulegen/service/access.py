"""Who may use the service."""

import base64
import ipaddress
import secrets
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import urlsplit

from rulegen.service.wsgi import HttpRequest, RefusalError

TOKEN_VARIABLE = "RULEGEN_TOKEN"
# Programs send a bearer token. Offering Basic too makes a browser ask for the token, as a password.
CHALLENGES = (
    ("WWW-Authenticate", 'Basic realm="rulegen", charset="UTF-8"'),
    ("WWW-Authenticate", 'Bearer realm="rulegen"'),
)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(request: HttpRequest, token: bytes | None) -> RefusalError | None:
    """Why a request is not let in, if it is not."""
    if token is None and not _names_this_computer(request.environ.get("HTTP_HOST", "localhost")):
        # A web page could otherwise point a name of its own at this computer, and read the replies.
        message = f"without a token, only requests for localhost are answered. To use any name, set {TOKEN_VARIABLE}."
        return RefusalError(HTTPStatus.FORBIDDEN, message)
    if token is not None and not secrets.compare_digest(_token_of(request), token):
        message = (
            "the token is missing or wrong. Send the header Authorization: Bearer TOKEN, or give it as a password."
        )
        return RefusalError(HTTPStatus.UNAUTHORIZED, message, CHALLENGES)
    if request.method == "POST" and _is_from_another_site(request):
        return RefusalError(HTTPStatus.FORBIDDEN, "a page of another site sent this case. Send it from a server.")
    return None


@lru_cache(maxsize=16)
def _names_this_computer(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def _token_of(request: HttpRequest) -> bytes:
    header: str = request.environ.get("HTTP_AUTHORIZATION", "")
    scheme, _, credentials = header.encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""


def _is_from_another_site(request: HttpRequest) -> bool:
    """Whether a browser says that another site's page sent the request."""
    # Unlike Origin, this header holds behind a proxy. But it is sent only over HTTPS or to localhost.
    if site := request.environ.get("HTTP_SEC_FETCH_SITE"):
        return site not in ("same-origin", "none")
    origin = request.environ.get("HTTP_ORIGIN")
    return origin is not None and origin.partition("://")[2] != request.environ.get("HTTP_HOST")
