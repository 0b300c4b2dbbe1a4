"""Serves every method of the API from its descriptor. Coroutines are asyncio's unless they say."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

import grpc
import trio
from google.protobuf.message import DecodeError, Message

import stg_engine
from stg_api import (
    InvalidArgumentError,
    Method,
    StgError,
    UnauthenticatedError,
    UnavailableError,
    v1,
    wire,
)
from stg_daemon import _calls, _detached, _faults
from stg_daemon._access import Access, authorize
from stg_daemon._agents import LARGE_REQUEST_BYTES
from stg_daemon._bridge import in_asyncio, in_trio
from stg_daemon._mailbox import Signal
from stg_daemon._room import Room
from stg_daemon._tokens import OWNER, Grant

_KINDS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, False): grpc.stream_unary_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}

_log = logging.getLogger(__name__)


class Servicer:
    """Authorises each call, and passes it to an actor still encoded, or to a daemon's handler."""

    def __init__(self, daemon: _calls.Daemon, nursery: trio.Nursery) -> None:
        self._daemon = daemon
        self._nursery = nursery
        self._tasks: set[trio.CancelScope] = set()  # One for each call that runs as a Trio task.
        self._task_ended = Signal()
        self._room = Room()
        self._measures = daemon.agents.measures
        self._last_call_at = time.monotonic()

    def handlers(self, methods: Iterable[Method], *, local: bool) -> dict[str, dict[str, Any]]:
        """Returns gRPC's handlers by service and method. `local` is for the Unix socket."""
        services: dict[str, dict[str, Any]] = defaultdict(dict)
        for method in methods:
            if method.request in _calls.HANDLERS:
                answer = self._answer_in_daemon
            else:
                assert method.handler in stg_engine.HANDLERS, f"{method.path} has no handler"
                answer = self._answer_in_actor
            # gRPC reads a lone request before its handler runs, and so before its token is checked.
            make = _KINDS[method.streams_requests or not local, method.streams]
            services[method.service][method.name] = make(
                partial(self._serve, method, answer, local)
            )
        return services

    def idle_s(self) -> float:
        """Returns how long there has been no call."""
        return 0.0 if self._measures.open_calls else time.monotonic() - self._last_call_at

    async def drain(self, grace_s: float) -> None:
        """From Trio, lets the calls that run as tasks finish, and cancels them after a while."""
        deadline = trio.current_time() + grace_s
        for scope in self._tasks:
            scope.deadline = deadline
        while self._tasks:
            await self._task_ended.wait()

    async def _serve(
        self,
        method: Method,
        answer: Callable[[Method, Any, Access, Any], Awaitable[bytes | None]],
        local: bool,
        request: Any,
        context: Any,
    ) -> bytes | None:
        measures, began, access, ending = self._measures, time.monotonic(), None, "CANCELLED"
        measures.open_calls += 1
        try:
            metadata, tokens = context.invocation_metadata(), self._daemon.tokens
            if tokens.is_shared and not tokens.is_sure_of(dict(metadata).get(wire.TOKEN_HEADER)):
                await in_trio(self._nursery, tokens.catch_up)
            access = authorize(method, metadata, tokens, local)
            if not (local or method.streams_requests):
                request = await context.read()
                if not isinstance(request, bytes):
                    raise InvalidArgumentError("the call has no request")
            answering = answer(method, request, access, context)
            if (method.streams or method.streams_requests) and access.grant is not OWNER:
                answering = _until_revoked(access.grant, answering)
            response = await answering
            ending = "OK"
            return response
        except Exception as error:  # noqa: BLE001 (gRPC would log its message)
            status = wire.to_status(error if isinstance(error, StgError) else _faults.report(error))
            ending = status.code
        finally:
            measures.open_calls -= 1
            self._last_call_at = time.monotonic()
            measures.calls[method.handler].add(self._last_call_at - began, ending)
            if _log.isEnabledFor(logging.DEBUG):
                ms = round((self._last_call_at - began) * 1e3, 2)
                fields = {"method": method.handler, "code": ending, "ms": ms}
                _log.debug("call", extra=fields | (access.log_fields() if access else {}))
        if not context.done():
            code = grpc.StatusCode[status.code]
            await context.abort(code, status.details, tuple(status.trailers.items()))
        return None

    async def _answer_in_actor(
        self, method: Method, request: bytes, access: Access, context: Any
    ) -> bytes | None:
        remaining_s = context.time_remaining()
        deadline = math.inf if remaining_s is None else trio.current_time() + remaining_s
        submit = self._daemon.agents.submit
        if len(request) <= LARGE_REQUEST_BYTES:
            reply = await submit(method, request, access, deadline).result(asyncio.Event)
        else:
            with self._room.held() as hold:
                hold(len(request))
                reply = await submit(method, request, access, deadline).result(asyncio.Event)
        if isinstance(reply, bytes):
            return reply
        if isinstance(reply, list):
            await _write(context, reply)
            return None
        finished: bytes = await self._as_task(partial(_detached.run, reply, self._daemon.processes))
        return finished

    async def _answer_in_daemon(
        self, method: Method, request: Any, access: Access, context: Any
    ) -> bytes | None:
        async def receive() -> Message | None:
            return await in_asyncio(_read(method, context))

        async def send(responses: list[bytes]) -> None:
            await in_asyncio(_write(context, responses))

        first = await _read(method, context) if method.streams_requests else _parse(method, request)
        if first is None:
            raise InvalidArgumentError("the stream has no request")

        async def handle() -> Message | None:
            with self._room.held() as hold:
                call = _calls.Call(self._daemon, access, first, receive, send, hold)
                return await _calls.HANDLERS[method.request](call)

        if method.request is v1.StopRequest:  # It waits for the drain, so the drain must not wait.
            response = await in_trio(self._nursery, handle)
        else:
            response = await self._as_task(handle)
        return None if response is None else response.SerializeToString()

    async def _as_task(self, function: Callable[[], Awaitable[Any]]) -> Any:
        async def task() -> Any:
            if not self._daemon.stopping.is_set():
                with trio.CancelScope() as scope:
                    self._tasks.add(scope)
                    try:
                        return await function()
                    finally:
                        self._tasks.remove(scope)
                        self._task_ended.set()
            raise UnavailableError("the daemon is stopping")

        return await in_trio(self._nursery, task)


async def _until_revoked(grant: Grant, answering: Awaitable[bytes | None]) -> bytes | None:
    def end() -> None:
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            grant.on_revoke.add(end)
            return await answering
    except TimeoutError:
        raise UnauthenticatedError("the token was revoked") from None
    finally:
        grant.on_revoke.discard(end)


def _parse(method: Method, request: bytes) -> Message:
    wire.check_request_size(method.request, len(request))
    try:
        return method.request.FromString(request)
    except DecodeError as error:
        raise InvalidArgumentError(f"the request is malformed: {error}") from None


async def _read(method: Method, context: Any) -> Message | None:
    try:
        request = await context.read()
    except (grpc.aio.BaseError, asyncio.InvalidStateError):
        raise UnavailableError("the stream has ended") from None
    return _parse(method, request) if isinstance(request, bytes) else None


async def _write(context: Any, responses: list[bytes]) -> None:
    try:
        for response in responses:
            await context.write(response)
    except (grpc.aio.BaseError, asyncio.InvalidStateError):
        raise UnavailableError("the stream has ended") from None
