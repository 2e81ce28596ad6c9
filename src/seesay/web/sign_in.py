"""Asking each request for the token.

A browser gives the token once, and gets a key that lasts until the server stops. That is no
cookie, which a browser would also send to every other port of the host: static/sign-in.js keeps it
in the storage of this one origin, and the pages send it as a header.
"""

import secrets

from starlette.requests import Request
from starlette.responses import Response

from seesay.web.rendering import is_navigation, refusal, render

_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class SignIn:
    def __init__(self, token: str) -> None:
        self._token, self._key = token, secrets.token_urlsafe()

    def stop(self, request: Request) -> Response | None:
        """What to answer in the server's place, unless the request may go on."""
        link = request.query_params.get("token") if request.method == "GET" else None
        # In an address a + reads as a space, which no token has.
        if link and _is_same(link.replace(" ", "+"), self._token):
            return render("sign_in.html", key=self._key)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        key = request.headers.get("seesay-key", "")
        if (
            request.scope["path"].startswith("/static/")  # the same for everyone who has seesay
            or (scheme.lower() == "bearer" and _is_same(bearer, self._token))
            or _is_same(key, self._key)
        ):
            return None
        if is_navigation(request):
            alert = None if link is None else "That is not this server's token."
            page = render("sign_in.html", 401, key="", alert=alert)
            page.headers.update(_CHALLENGE)
            return page
        advice = "reload the page to sign in again" if key else "send Authorization: Bearer TOKEN"
        return refusal(401, f"this server needs its token: {advice}", _CHALLENGE)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
