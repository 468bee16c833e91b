"""What every request must pass: a token or a local name, no web page's origin, a bounded body."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 1 << 20
_TOO_LARGE = f"A body may have {MOST_BYTES:,} bytes at most. Send the records in parts."
_PAGES = ("/docs", "/openapi.json")
"""They describe the interface, and hold nothing of the model."""


@dataclass(frozen=True)
class Guard:
    """ASGI middleware that refuses a request before any route sees it."""

    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(scope, Headers(scope=scope)):
            status, detail = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            return await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send)
        received = 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self.app(scope, bounded, send)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        # A page can point its own name at this machine (DNS rebinding), but can't hide that name.
        if self.token is None and not _is_local(host):
            return 403, "Without a token, the service answers only to localhost or 127.0.0.1."
        if scope["path"] in _PAGES and scope["method"] == "GET":
            return None
        own_origin = headers.get("origin", f"//{host}").partition("//")[2] == host
        if not own_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "Requests from web pages are refused. Call the service from your server."
        if self.token is not None and not _bears(headers.get("authorization", ""), self.token):
            return 401, "Send the service's token in the header 'Authorization: Bearer TOKEN'."
        # A form can't send this type, and a script would first have to ask.
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and kind != "application/json":
            return 415, "Send a JSON list of records, with 'Content-Type: application/json'."
        return None


def _is_local(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())
