"""Trio as a guest on uvloop's thread, because grpcio speaks only asyncio.

There is one thread, so either side may call the other's synchronous functions. Only waiting has
to cross, and a wait that is cancelled cancels what it waits for.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import trio
import uvloop

from stg_api import UnavailableError

T = TypeVar("T")


def run(main: Callable[[], Awaitable[None]]) -> None:
    """Runs a Trio function, with an asyncio loop beside it."""

    async def host() -> None:
        loop = asyncio.get_running_loop()
        ended: asyncio.Future[Any] = loop.create_future()
        trio.lowlevel.start_guest_run(
            main,
            run_sync_soon_threadsafe=loop.call_soon_threadsafe,
            run_sync_soon_not_threadsafe=loop.call_soon,
            done_callback=ended.set_result,
            host_uses_signal_set_wakeup_fd=True,
        )
        (await ended).unwrap()

    uvloop.run(host())


def on_signal(number: int, handler: Callable[[], object]) -> None:
    asyncio.get_running_loop().add_signal_handler(number, handler)


async def in_asyncio(coroutine: Coroutine[Any, Any, T]) -> T:
    """From Trio, runs asyncio code."""
    task = asyncio.get_running_loop().create_task(coroutine)
    done = trio.Event()
    task.add_done_callback(lambda _: done.set())
    try:
        await done.wait()
    finally:
        if not task.cancel() and not task.cancelled():
            task.exception()  # Or asyncio logs a failure that came as we were cancelled.
    if task.cancelled():  # Not by us. Trio would take asyncio's `CancelledError` for a crash.
        raise UnavailableError("the call was cancelled")
    return task.result()


async def in_trio(nursery: trio.Nursery, function: Callable[[], Awaitable[T]]) -> T:
    """From asyncio, runs Trio code."""
    result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    scope = trio.CancelScope()

    async def task() -> None:
        try:
            with scope:
                value = await function()
                if not result.done():
                    result.set_result(value)
        except Exception as error:  # noqa: BLE001 (raised again in the waiter)
            if not result.done():
                result.set_exception(error)
        finally:
            result.cancel()

    nursery.start_soon(task)
    try:
        return await result
    finally:
        scope.cancel()
