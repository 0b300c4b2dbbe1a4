"""The page, the link that opens it, and what keeps everyone else out."""

import hmac
import secrets
from functools import partial
from importlib import metadata
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from stg_client.aio import AsyncMemory
from stg_client.dashboard._calls import forward, problem
from stg_client.http._guard import Guard, Policy

MAX_BODY_BYTES = 8 << 20  # Room to correct the longest memory.

_STATIC = Path(__file__).with_name("static")
# Only this file of pyvis is used, and none of its Python.
_GRAPH_LIBRARY = str(
    metadata.distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
)
_CONTENT_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    b"require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = (
    (b"content-security-policy", _CONTENT_POLICY),
    (b"cross-origin-opener-policy", b"same-origin"),
)


def make_app(memory: AsyncMemory, code: str) -> ASGIApp:
    """The first request with `code` gets the token that every call needs."""
    # No cookie: a browser would send it to every other port of this host too.
    token = secrets.token_urlsafe()
    used = False

    async def enter(request: Request) -> Response:
        nonlocal used
        if not hmac.compare_digest(await request.body(), code.encode()) or used:
            return problem("This link has been used, or is not this dashboard's.", 403)
        used = True
        return JSONResponse({"token": token})

    async def agent(request: Request) -> Response:
        return JSONResponse({"name": memory.name})

    async def graph_library(request: Request) -> Response:
        return FileResponse(_GRAPH_LIBRARY)

    app = Starlette(
        routes=[
            Route("/enter", enter, methods=["POST"]),
            Route("/v1/agent", agent, methods=["POST"]),
            Route("/v1/{call}", partial(forward, memory), methods=["POST"]),
            Route("/vis-network.js", graph_library),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
    )
    policy = Policy(frozenset({"127.0.0.1"}), frozenset(), token, fixed=True, headers=_HEADERS)
    return Guard(RequestBodyLimitMiddleware(app, MAX_BODY_BYTES), policy)
