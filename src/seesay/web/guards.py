"""Who may ask, and how much at once. These run before any of a request's body is read."""

import asyncio
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seesay.errors import InputError
from seesay.web.rendering import is_navigation, refusal
from seesay.web.sign_in import SignIn

MAX_UPLOAD_BYTES = 128 << 20
MAX_WAITING = 32
UPLOAD_PATIENCE = 30  # seconds of silence, after which an upload gives up its place in the queue
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_TOKEN = re.compile(r"[\w.~+/=-]{16,}", re.ASCII)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:;"
    " style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self';"
    " frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    """`host` is the address listened on, and `names` are other host names that lead to it."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError("a token is 16 or more of these: A-Z a-z 0-9 _ . ~ + / = -")
        if self.token is None and (self.names or not _is_loopback(self.host)):
            raise InputError(
                "other machines could reach this server, so it needs a token:"
                " set SEESAY_TOKEN, for instance to the output of `openssl rand -hex 16`"
            )

    def accepts_host(self, header: str) -> bool:
        """A web site can point its own name at this machine, but not one of these."""
        if (match := _HOST.fullmatch(header.lower())) is None:
            return False
        name = match[1] or match[2]
        is_named = name in (known.lower() for known in (self.host, *self.names))
        is_open = not _is_loopback(self.host)
        return _is_loopback(name) or is_named or (is_open and _address(name) is not None)


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._waiting = app, access, 0
        self._signing_in = SignIn(access.token).stop if access.token else lambda _: None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                added = [(name.lower().encode(), value.encode()) for name, value in HEADERS.items()]
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        async def receive_in_time() -> Message:
            try:
                return await asyncio.wait_for(receive(), UPLOAD_PATIENCE)
            except TimeoutError:
                raise HTTPException(408, "the upload stalled") from None

        request = Request(scope)
        if early := self._foreign(request) or self._signing_in(request) or self._excess(request):
            return await early(scope, receive, send_with_headers)
        is_work = request.method == "POST"
        self._waiting += is_work
        try:
            await self._app(scope, receive_in_time if is_work else receive, send_with_headers)
        finally:
            self._waiting -= is_work

    def _foreign(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._access.accepts_host(host):
            why = "this server is not known by that host name: see --allow-host"
            return PlainTextResponse(why, 403) if is_navigation(request) else refusal(403, why)
        # Another site's <img> or <script> sends no Origin. A link from one may open a page.
        is_embedded = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
        if is_embedded or origin not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, "requests from other web sites are refused")
        return None

    def _excess(self, request: Request) -> Response | None:
        # An upload that does not state its length is stopped by Starlette's limit, further in.
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES:
            return refusal(413, f"the upload is over the limit of {MAX_UPLOAD_BYTES >> 20} MiB")
        if request.method == "POST" and self._waiting >= MAX_WAITING:
            busy = f"the queue of {MAX_WAITING} requests is full: try again in a moment"
            return refusal(503, busy, {"Retry-After": "1"})
        return None
