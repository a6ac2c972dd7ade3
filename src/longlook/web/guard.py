"""Who may talk to the server. Any page that the user has open elsewhere can try to."""

import ipaddress
import secrets
import socket
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Access:
    token: str | None = None
    """Without one, the server answers only as localhost."""
    names: Collection[str] = ()
    """With a token, the host names that it also answers to."""

    @classmethod
    def for_host(cls, host: str, token: str | None = None, names: Collection[str] = ()) -> Self:
        """For a server that listens on `host`. Whatever other machines can reach gets a token."""
        if _is_loopback(host) and not names:
            return cls(token)
        return cls(token or secrets.token_urlsafe(24), [*names, host, socket.gethostname()])

    def answers_to(self, host: str) -> bool:
        """A stranger's name can be pointed at this machine, which would make their page same-origin."""
        if _is_loopback(host):
            return True
        return bool(self.token) and (bool(_address(host)) or host in map(str.lower, self.names))

    def admits(self, token: str) -> bool:
        return not self.token or secrets.compare_digest(token.encode(), self.token.encode())


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not refusal and self._access.token and "token" in request.query_params:
                    cookie = Response()
                    cookie.set_cookie(
                        _cookie(request), quote(self._access.token), httponly=True, samesite="strict"
                    )
                    headers.append("Set-Cookie", cookie.headers["Set-Cookie"])
            await send(message)

        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("Host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._access.answers_to(name):
            return _refused(
                403, f"This server does not answer to {name!r}. Start it with --name to allow that."
            )
        if _is_foreign(request, host):
            return _refused(403, "Requests from other sites are refused. Open longlook's own page.")
        offered = (
            request.query_params.get("token", ""),
            request.headers.get("Authorization", "").removeprefix("Bearer "),
            unquote(request.cookies.get(_cookie(request), "")),
        )
        if not any(map(self._access.admits, offered)):
            cure = "Open the address that `longlook serve` printed, or send Authorization: Bearer TOKEN."
            return _refused(401, f"The token is missing or wrong. {cure}", **{"WWW-Authenticate": "Bearer"})
        return None


def _is_foreign(request: Request, host: str) -> bool:
    headers = request.headers
    if "Origin" in headers and headers["Origin"].lower() not in (f"http://{host}", f"https://{host}"):
        return True
    is_link = (
        headers.get("Sec-Fetch-Dest") == "document"
        and request.scope["path"] == "/"
        and not any("://" in name for name in request.query_params.getlist("video"))  # it would be fetched
    )
    return headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not is_link


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _cookie(request: Request) -> str:
    """Cookies ignore ports, and two servers on one machine must not overwrite each other's."""
    return f"longlook-{request.scope['server'][1]}"


def _refused(status: int, detail: str, **headers: str) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
