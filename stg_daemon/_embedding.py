"""Makes the vectors that a loaded agent lacks, while its actor goes on serving."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import trio

from stg_api import StgError
from stg_daemon import _faults
from stg_daemon._mailbox import Signal, Ticket
from stg_engine import Agent

T = TypeVar("T")

RETRY_S = 60.0

_log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._turn = trio.CapacityLimiter(1)  # So a question waits behind one batch at most.

    async def attend(self, name: str, post: Callable[[Ticket[Any]], None], behind: Signal) -> None:
        """Catches up each time that it is signalled, until it is cancelled as the agent unloads."""
        while True:
            await behind.wait()
            try:
                while await self._make_batch(post):
                    pass
            except Exception as error:  # noqa: BLE001 (a bug fails one job, not the daemon)
                if not isinstance(error, StgError):
                    _faults.report(error)
                _log.error("embedding failed", extra={"agent": name, "error": type(error).__name__})
                await trio.sleep(RETRY_S)
                behind.set()

    async def _make_batch(self, post: Callable[[Ticket[Any]], None]) -> bool:
        async def ask(work: Callable[[Agent], T]) -> T:
            ticket = Ticket(work, slow=True, missing_ok=True, background=True)
            post(ticket)
            return await ticket.result()

        batch = await ask(lambda agent: agent.semantic.index.next_batch(self._clock()))
        if batch is not None:
            await trio.to_thread.run_sync(batch.run, abandon_on_cancel=True, limiter=self._turn)
            await ask(lambda agent: agent.semantic.index.accept(batch, self._clock()))
        return batch is not None
