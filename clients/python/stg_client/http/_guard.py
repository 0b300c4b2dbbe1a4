"""Decides who may read: by host name, by web origin, and by token."""

import hmac
import re
from dataclasses import dataclass

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PORT = re.compile(r":\d*\Z")
_HEADERS = (
    (b"cache-control", b"no-store"),
    # Another site can send a GET with no Origin, as for a script or an image. These keep the
    # answer from it, and even whether there was one.
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
)


@dataclass(frozen=True, slots=True)
class Policy:
    hosts: frozenset[str] | None
    """The names that the server answers to, or `None` for any."""
    origins: frozenset[str]
    """The web origins that may read, besides the server's own."""
    token: str | None
    fixed: bool = False
    """No option allows more hosts or origins."""
    headers: tuple[tuple[bytes, bytes], ...] = ()
    """Added to every response."""


class Guard:
    """Refuses the requests that a policy does not allow."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app = app
        self._policy = policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, *self._policy.headers]
            await send(message)

        return await (self._refusal(scope) or self._app)(scope, receive, send_guarded)

    def _forbidden(self, what: str, option: str) -> JSONResponse:
        advice = "" if self._policy.fixed else f": see {option}"
        return JSONResponse({"detail": f"This {what} is not allowed{advice}."}, 403)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        policy, headers = self._policy, dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        # A page can point its own name at this machine, and is then of the same origin.
        if policy.hosts is not None and _PORT.sub("", host) not in policy.hosts:
            return self._forbidden("host name", "--allow-host")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if origin and origin not in policy.origins and origin.partition("://")[2] != host:
            return self._forbidden("origin", "--allow-origin")
        # A browser sends no token for the description, which holds nothing of the memory, nor
        # when it asks whether it may send one.
        if policy.token and scope["path"].startswith("/v1/") and scope["method"] != "OPTIONS":
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if not (
                scheme.lower() == b"bearer"
                and hmac.compare_digest(given.strip(), policy.token.encode())
            ):
                detail = {"detail": "Send the server's token as `Authorization: Bearer TOKEN`."}
                return JSONResponse(detail, 401, {"www-authenticate": "Bearer"})
        return None
