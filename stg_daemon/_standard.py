"""gRPC's own services, health and reflection. Their stock handlers read any request from anyone."""

from collections.abc import AsyncIterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from stg_api import UnauthenticatedError, wire
from stg_daemon._tokens import Tokens

Request = TypeVar("Request", bound=Message)

MAX_REQUEST_BYTES = 4 << 10


class StandardServices:
    """`tokens` is `None` on the Unix socket, where none is needed."""

    def __init__(self, checks: Any, services: list[str], tokens: Tokens | None) -> None:
        self._checks = checks
        self._tokens = tokens
        self._described: Any = reflection.aio.ReflectionServicer(
            [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        )

    def handlers(self) -> dict[str, dict[str, Any]]:
        # As streams, so that gRPC reads no request before the handler asks for it.
        def streaming(function: Any) -> Any:
            return grpc.stream_stream_rpc_method_handler(function, None, _encode)

        return {
            health.SERVICE_NAME: {"Check": streaming(self._check), "Watch": streaming(self._watch)},
            reflection.SERVICE_NAME: {"ServerReflectionInfo": streaming(self._describe)},
        }

    async def _check(self, requests: Any, context: Any) -> None:
        await context.write(await self._checks.Check(await self._asked(context), context))

    async def _watch(self, requests: Any, context: Any) -> None:
        await self._checks.Watch(await self._asked(context), context)

    async def _asked(self, context: Any) -> health_pb2.HealthCheckRequest:
        """A stranger is told of the whole daemon, whose services are all as well as it is."""
        kind = health_pb2.HealthCheckRequest
        request = None if self._refusal(context) else await _read(kind, context)
        return kind() if request is None else request

    async def _describe(self, requests: Any, context: Any) -> None:
        async def admit() -> None:
            if refusal := self._refusal(context):
                await context.abort(grpc.StatusCode.UNAUTHENTICATED, refusal)

        async def admitted() -> AsyncIterator[Message]:
            await admit()
            kind = reflection_pb2.ServerReflectionRequest
            while (request := await _read(kind, context)) is not None:
                await admit()  # The token may have been revoked meanwhile.
                yield request

        async for response in self._described.ServerReflectionInfo(admitted(), context):
            await context.write(response)

    def _refusal(self, context: Any) -> str:
        try:
            if self._tokens is not None:
                headers = dict(context.invocation_metadata())
                self._tokens.authenticate(headers.get(wire.TOKEN_HEADER))
        except UnauthenticatedError as error:
            return str(error)
        return ""


def _encode(response: Message) -> bytes:
    return response.SerializeToString()


async def _read(kind: type[Request], context: Any) -> Request | None:
    data = await context.read()
    if not isinstance(data, bytes):
        return None
    try:
        if len(data) <= MAX_REQUEST_BYTES:
            return kind.FromString(data)
        cause = f"is over the limit of {MAX_REQUEST_BYTES >> 10} KiB"
    except DecodeError:
        cause = "is malformed"
    await context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"the request {cause}")
    return None
