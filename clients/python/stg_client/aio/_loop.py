"""The sync client, with each of its waits made on the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import grpc

from stg_client._client import Client
from stg_client._connection import Connection
from stg_client.aio._bridge import run, wait

T = TypeVar("T")


class _Channel:
    """A `grpc.aio` channel in the shape of a sync one. It joins the loop that first uses it."""

    def __init__(self, open: Callable[[], Any]) -> None:
        self._open = open
        self._is_open = False

    @cached_property
    def _channel(self) -> Any:
        self._is_open = True
        return self._open()

    def unary_unary(self, path: str) -> Callable[..., bytes]:
        return lambda *args, **options: wait(self._reply("unary_unary", path, *args, **options))

    def stream_unary(self, path: str) -> Callable[..., bytes]:
        return lambda *args, **options: wait(self._reply("stream_unary", path, *args, **options))

    def unary_stream(self, path: str) -> Callable[..., "_Replies"]:
        return lambda *args, **options: wait(self._replies("unary_stream", path, *args, **options))

    def stream_stream(self, path: str) -> Callable[..., "_Replies"]:
        return lambda *args, **options: wait(self._replies("stream_stream", path, *args, **options))

    def _start(self, shape: str, path: str, sent: bytes | Iterator[bytes], **options: Any) -> Any:
        requests = sent if isinstance(sent, bytes) else _read_in_thread(sent)
        return getattr(self._channel, shape)(path)(requests, **options)

    async def _reply(self, *args: Any, **options: Any) -> bytes:
        return bytes(await _outcome(self._start(*args, **options)))

    async def _replies(self, *args: Any, **options: Any) -> "_Replies":
        return _Replies(self._start(*args, **options))

    def close(self) -> None:
        if self._is_open:
            wait(self._channel.close())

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


async def _read_in_thread(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (part := await asyncio.to_thread(next, parts, None)) is not None:
        yield part


class _Connection(Connection):
    def _open(self, api: Any = grpc.aio) -> Any:
        return _Channel(partial(super()._open, api))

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
