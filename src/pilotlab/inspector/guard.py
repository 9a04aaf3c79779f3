"""Keeps other sites and other users out, and sets the headers of every response.

Loopback is open to every user of a computer, so a call must bring the server's secret. It is never
a cookie, which a browser would also send to every other port.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that an SSH tunnel works. A site that points its own name at loopback fails this.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)

_NO_SECRET = "The inspector lets in only the user who started it."
_WRONG_SECRET = "This secret is not the inspector's: it makes a new one each time that it starts."
_REMEDY = "Open the whole address that it printed in the terminal, which ends in ?token=..."

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "font", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser refuses to parse any string as markup
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "strict-origin",  # the address may hold the secret
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app = app
        self._secret = secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = _refuse_other_site(scope) or self._refuse_other_user(scope) or self._app
        await app(scope, receive, send_with_headers)

    def _refuse_other_user(self, scope: Scope) -> Response | None:
        if scope["method"] in ("GET", "HEAD"):
            return None  # the page's own files are no secret; the user's are behind a POST
        header = Headers(scope=scope).get("authorization", "")
        offered = header.partition(" ")[2] or QueryParams(scope["query_string"]).get("token", "")
        if secrets.compare_digest(offered.encode(), self._secret):
            return None
        cause = _WRONG_SECRET if offered else _NO_SECRET
        return PlainTextResponse(f"{cause} {_REMEDY}", 401, {"WWW-Authenticate": "Bearer"})


def _refuse_other_site(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return PlainTextResponse("Host refused: open the inspector at 127.0.0.1 or localhost.", 403)
    own = f"http://{host}"
    if headers.get("origin", own) != own:
        return PlainTextResponse("Origin refused: the inspector answers only its own page.", 403)
    return None
