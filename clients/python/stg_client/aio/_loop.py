"""The sync client, with each of its waits made on the event loop."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, Self, TypeVar

import grpc

from stg_client._client import Client
from stg_client._connection import Connection
from stg_client.aio._bridge import run, wait

T = TypeVar("T")


class _Channel:
    """A `grpc.aio` channel in the shape of a sync one. It joins the loop that first uses it.

    Calls that stream their requests go by a sync channel instead. If the daemon ends such a call
    while a request is on its way, `grpc.aio` replaces the daemon's status with INTERNAL.
    """

    def __init__(self, open: Callable[[Any], Any]) -> None:
        self._open = open
        self._channels: dict[Any, Any] = {}

    def unary_unary(self, path: str) -> Callable[..., bytes]:
        async def reply(request: bytes, **options: Any) -> bytes:
            call = self._channel(grpc.aio).unary_unary(path)(request, **options)
            return bytes(await _outcome(call))

        return lambda request, **options: wait(reply(request, **options))

    def unary_stream(self, path: str) -> Callable[..., "_Replies"]:
        async def replies(request: bytes, **options: Any) -> _Replies:
            return _Replies(self._channel(grpc.aio).unary_stream(path)(request, **options))

        return lambda request, **options: wait(replies(request, **options))

    def stream_unary(self, path: str) -> Callable[..., bytes]:
        def reply(requests: Iterator[bytes], **options: Any) -> bytes:
            call = self._channel(grpc).stream_unary(path).future(requests, **options)
            with closing(_SyncCall(call)) as awaited:
                return bytes(awaited.wait_for(call.result))

        return reply

    def stream_stream(self, path: str) -> Callable[..., "_SyncCall"]:
        start = self._channel(grpc).stream_stream(path)
        return lambda requests, **options: _SyncCall(start(requests, **options))

    def _channel(self, api: Any) -> Any:
        if api not in self._channels:
            self._channels[api] = self._open(api)
        return self._channels[api]

    def close(self) -> None:
        if grpc in self._channels:
            self._channels[grpc].close()
        if grpc.aio in self._channels:
            wait(self._channels[grpc.aio].close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Replies:
    def __init__(self, call: Any) -> None:
        self._call = call
        self._loop = asyncio.get_running_loop()

    def __iter__(self) -> Iterator[bytes]:
        while isinstance(reply := wait(_outcome(self._call.read())), bytes):
            yield reply

    def cancel(self) -> None:
        if not self._loop.is_closed():  # The collector may call this from any thread, at any time.
            self._loop.call_soon_threadsafe(self._call.cancel)


class _SyncCall:
    """A sync channel's call. It has its own thread, as a skill may outlast the loop's few."""

    def __init__(self, call: Any) -> None:
        self._call = call
        self._thread = ThreadPoolExecutor(1)

    def wait_for(self, blocking: Callable[[], T]) -> T:
        async def outcome() -> T:
            return await asyncio.wrap_future(self._thread.submit(blocking))

        return wait(outcome())

    def __iter__(self) -> Iterator[bytes]:
        while (reply := self.wait_for(partial(next, self._call, None))) is not None:
            yield reply

    def close(self) -> None:
        self._call.cancel()
        self._thread.shutdown(wait=False)

    cancel = close


async def _outcome(pending: Any) -> Any:
    """Tells a call that gRPC cancelled, as on closing, from the cancellation of the caller."""
    task = asyncio.current_task()
    assert task is not None
    requested = task.cancelling()
    try:
        return await pending
    except asyncio.CancelledError:
        if task.cancelling() > requested:
            raise
        none = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.CANCELLED, none, none, "", "") from None


class _Connection(Connection):
    def _open(self, api: Any = None) -> Any:
        return _Channel(super()._open)

    def sleep(self, seconds: float) -> None:
        wait(asyncio.sleep(seconds))

    def together(self, calls: Sequence[Callable[[], T]]) -> list[T]:
        async def gather() -> list[T]:
            tasks = [asyncio.create_task(run(call)) for call in calls]
            try:
                return await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()

        return wait(gather())


class LoopClient(Client):
    _connection_type = _Connection
