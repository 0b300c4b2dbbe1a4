"""Runs the sync client's code on an event loop, so that none of it is written twice.

The code runs in a greenlet on the loop's own thread. Where it would block, it calls `wait`, which
hands an awaitable to the caller's task and goes on with the outcome, cancellation included.
"""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast

from greenlet import getcurrent, greenlet

P = ParamSpec("P")
T = TypeVar("T")

_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("loop")


class _Worker(greenlet):
    pass


async def run(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a function that blocks only in `wait`."""
    worker = _Worker(function)
    value = worker.switch(*args, **kwargs)
    while not worker.dead:
        try:
            outcome = await value
        except BaseException as error:  # noqa: BLE001 - It is raised where `wait` was called.
            value = worker.throw(type(error), error, error.__traceback__)
        else:
            value = worker.switch(outcome)
    return cast(T, value)


async def run_in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a function that also blocks on files. If this is cancelled, it runs to its end."""
    _loop.set(asyncio.get_running_loop())
    return await asyncio.to_thread(function, *args, **kwargs)


def wait(coroutine: Coroutine[Any, Any, T]) -> T:
    """Awaits a coroutine, from within `run` or `run_in_thread`."""
    worker = getcurrent()
    if isinstance(worker, _Worker) and worker.parent is not None:
        return cast(T, worker.parent.switch(coroutine))
    return asyncio.run_coroutine_threadsafe(coroutine, _loop.get()).result()


class Stream(Generic[T]):
    """The responses of a streaming call, for `async for`.

    The call is made when the stream is first awaited, entered or read. Leaving `async with` ends
    it, and so does cancelling a read.
    """

    def __init__(self, start: Callable[[], Iterator[T]]) -> None:
        self._start = start
        self._responses: Iterator[T] | None = None

    async def __aenter__(self) -> Self:
        if self._responses is None:
            self._responses = await run(self._start)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        await self
        assert self._responses is not None
        response = await run(next, self._responses, None)
        if response is None:
            raise StopAsyncIteration
        return response

    async def aclose(self) -> None:
        """Ends the call."""
        if isinstance(self._responses, Generator):
            await run(self._responses.close)
        self._responses = iter(())
