"""Lets recalls that arrive together share one call, which costs several times what a recall does.

Nothing waits for company: a batch is what one turn of the loop has read, or what came while the
daemon was busy with earlier ones.
"""

import asyncio
from typing import NamedTuple

from stg_api import InvalidArgumentError, v1
from stg_client.aio import AsyncMemory

_MAX_BATCH = 16
_BUSY_CALLS = 2  # One for the daemon to work on while the gateway works on another.


class _Asked(NamedTuple):
    request: v1.RecallRequest
    answer: asyncio.Future[v1.RecallResponse]


class Batcher:
    def __init__(self, memory: AsyncMemory) -> None:
        self._memory = memory
        self._open: list[_Asked] = []
        self._tasks: set[asyncio.Task[None]] = set()  # The loop holds them only weakly.

    def recall(self, request: v1.RecallRequest) -> asyncio.Future[v1.RecallResponse]:
        if len(self._open) in (0, _MAX_BATCH):
            self._open = []
            task = asyncio.create_task(self._send(self._open, set(self._tasks)))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._open.append(_Asked(request, asyncio.get_running_loop().create_future()))
        return self._open[-1].answer

    async def _send(self, batch: list[_Asked], earlier: set[asyncio.Task[None]]) -> None:
        if len(earlier) >= _BUSY_CALLS:
            await asyncio.wait(earlier, return_when=asyncio.FIRST_COMPLETED)
        if batch is self._open:
            self._open = []
        await self._answer(batch)

    async def _answer(self, batch: list[_Asked]) -> None:
        try:
            responses = await self._call([each.request for each in batch])
        except Exception as error:  # noqa: BLE001 - It is raised in each request that waits.
            if isinstance(error, InvalidArgumentError) and len(batch) > 1:
                # One question was refused, or they ask for too much together.
                await asyncio.gather(*(self._answer([each]) for each in batch))
                return
            for each in batch:
                if not each.answer.cancelled():
                    each.answer.set_exception(error)
        else:
            for each, response in zip(batch, responses, strict=True):
                if not each.answer.cancelled():
                    each.answer.set_result(response)

    async def _call(self, requests: list[v1.RecallRequest]) -> list[v1.RecallResponse]:
        if len(requests) == 1:  # The daemon would hand a batch to a thread.
            return [await self._memory.call(requests[0], v1.RecallResponse)]
        batch = v1.BatchRecallRequest(requests=requests)
        return (await self._memory.call(batch, v1.BatchRecallResponse)).responses[:]
