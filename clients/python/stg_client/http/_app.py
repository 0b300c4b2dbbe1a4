"""Puts the endpoints, their description, their errors and their guard together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from stg_api import InvalidArgumentError, NotFoundError, StgError, v1
from stg_client.aio import AsyncClient, AsyncMemory
from stg_client.http._guard import Guard, Policy
from stg_client.http._routes import VERSION, add_routes
from stg_client.http._shapes import Problem
from stg_client.http._shortcut import Shortcut

MAX_BODY_BYTES = 64 << 10  # The longest query takes 24 KB when each character is escaped.
_HEARTBEAT_S = 60.0

_PROBLEMS = {
    401: "The server has a token, and the request lacks it.",
    403: "The host name or the web origin is not allowed.",
    404: "No node has that name, or the agent was deleted.",
    503: "The daemon did not answer.",
}


def _invalid(faults: list[dict[str, Any]]) -> JSONResponse:
    return JSONResponse({"detail": faults}, 422)


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    # FastAPI's own handler repeats the input, and fails on one that JSON cannot hold, such as NaN.
    return _invalid([{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()])


def _problem(error: StgError) -> JSONResponse:
    if isinstance(error, InvalidArgumentError):
        return _invalid([{"type": "value_error", "loc": [], "msg": str(error)}])
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 503)


async def _failed(request: Request, error: StgError) -> JSONResponse:
    return _problem(error)


async def _keep_resident(memory: AsyncMemory) -> None:
    """Keeps the agent loaded, and a daemon that a command started from leaving when idle."""
    while True:
        await asyncio.sleep(_HEARTBEAT_S)
        with suppress(StgError):  # The next request will report it.
            await memory.call(v1.BatchGetNodesRequest(), v1.BatchGetNodesResponse)


def make_app(client: AsyncClient, agent: str, policy: Policy) -> ASGIApp:
    """The client is closed when the server stops."""
    memory = client.agent(agent)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with client, asyncio.TaskGroup() as tasks:
            heartbeat = tasks.create_task(_keep_resident(memory))
            yield
            heartbeat.cancel()

    app = FastAPIOffline(
        title="stg-server",
        summary="One agent's memory, read-only. A request leaves no trace in it.",
        version=VERSION,
        redoc_url=None,
        # The page would otherwise send the server's address to a public validator.
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
        responses={
            code: {"model": Problem, "description": text} for code, text in _PROBLEMS.items()
        },
        exception_handlers={RequestValidationError: _malformed, StgError: _failed},
        generate_unique_id_function=lambda route: route.name,
    )
    propagate = add_routes(app.router, memory)
    if policy.token:
        description = app.openapi()  # It is made once, and kept.
        description["components"]["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        description["security"] = [{"token": []}]
    served: ASGIApp = RequestBodyLimitMiddleware(Shortcut(app, propagate, _problem), MAX_BODY_BYTES)
    if policy.origins:
        served = CORSMiddleware(served, list(policy.origins), ["GET", "POST"], ["Authorization"])
    return Guard(served, policy)
