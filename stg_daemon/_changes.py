"""Committed changes as encoded responses, described once for all who read them."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

import trio

from stg_api import CursorExpiredError, v1
from stg_engine import Agent

BATCH_BYTES = 64 << 10  # What a subscriber takes at once, and so holds if it stops reading.
_PAGE_BYTES = 256 << 10  # What one turn of an actor describes.
_PAGE_ENTRIES = 128
_CACHE_BYTES = 2 << 20  # For each watched agent.
_STEP_OVERHEAD_BYTES = 400


class Place(NamedTuple):
    """A `stg.v1.Cursor`. Before the first write it has no incarnation, and so fits any."""

    incarnation: str
    revision: int
    offset: int

    @staticmethod
    def after(agent: Agent) -> "Place":
        revision = agent.core.revision
        return Place(agent.core.incarnation, revision, 0) if revision else START

    def leads_to(self, head: "Place") -> bool:
        """Returns whether this is a place in the history that ends at `head`."""
        return self == START or (self.incarnation == head.incarnation and self <= head)

    def cursor(self) -> v1.Cursor:
        return v1.Cursor(incarnation=self.incarnation, revision=self.revision, offset=self.offset)


START = Place("", 0, 0)


class Step(NamedTuple):
    """An encoded `WatchResponse`, and the places before and after it."""

    start: Place
    response: bytes
    end: Place


Key: TypeAlias = tuple[bytes, Place]


def entries_after(agent: Agent, place: Place, limit: int) -> list[tuple[int, bytes]]:
    """Returns the next log entries, or raises `CursorExpiredError`."""
    if place == START:
        place = Place(agent.core.incarnation, 0, 0)
    entries = agent.history(place.cursor(), limit)
    if place.offset and not entries:
        raise CursorExpiredError("the cursor points into a change that was never made")
    return entries


def describe_page(agent: Agent, filter: bytes, place: Place, now: float) -> list[Step]:
    """Returns the next steps from a place."""
    steps: list[Step] = []
    size, incarnation = 0, agent.core.incarnation
    for revision, entry in entries_after(agent, place, _PAGE_ENTRIES):
        while place.revision < revision and size < _PAGE_BYTES:
            response, offset = agent.core.describe(entry, filter, place.offset, now)
            end = Place(incarnation, revision if offset is None else revision - 1, offset or 0)
            steps.append(Step(place, response, end))
            place, size = end, size + len(response)
    return steps


class ChangeCache:
    """The steps described lately. A subscriber that falls behind it reads the store's log again."""

    def __init__(self) -> None:
        self.size_bytes = 0
        self._steps: OrderedDict[Key, Step] = OrderedDict()
        self._fetches: dict[Key, trio.Event] = {}
        self._one_fetch = trio.Lock()  # So that subscribers never crowd callers out of a turn.
        self._generation = 0

    def clear(self) -> None:
        """Drops all text, and any that is being described, because some of it has been erased."""
        self.drop_steps()
        self._generation += 1

    def drop_steps(self) -> None:
        """Drops all text but what is being described."""
        self._steps.clear()
        self.size_bytes = 0

    async def read(
        self, filter: bytes, place: Place, fetch: Callable[[], Awaitable[list[Step]]]
    ) -> tuple[list[bytes], Place]:
        """Returns the next responses and the place after them. It may return none: ask again."""
        key = (filter, place)
        if key in self._fetches:
            await self._fetches[key].wait()
        elif key not in self._steps:
            await self._fill(key, fetch)
        responses: list[bytes] = []
        size = 0
        while size < BATCH_BYTES and (step := self._steps.get((filter, place))):
            responses.append(step.response)
            place, size = step.end, size + len(step.response)
        return responses, place

    async def _fill(self, key: Key, fetch: Callable[[], Awaitable[list[Step]]]) -> None:
        self._fetches[key] = trio.Event()
        try:
            async with self._one_fetch:
                generation = self._generation
                steps = [] if key in self._steps else await fetch()
                if generation == self._generation:
                    self._keep(key[0], steps)
        finally:
            self._fetches.pop(key).set()

    def _keep(self, filter: bytes, steps: list[Step]) -> None:
        while self.size_bytes > _CACHE_BYTES:  # First, so that the new page is whole.
            self.size_bytes -= _cost(self._steps.popitem(last=False)[1])
        for step in steps:
            if self._steps.setdefault((filter, step.start), step) is step:
                self.size_bytes += _cost(step)


def _cost(step: Step) -> int:
    return len(step.response) + _STEP_OVERHEAD_BYTES
