"""An export, opened for reading."""

from collections.abc import Iterator

from stg_api import v1
from stg_engine._native import Core

_PAGE_SIZE = 10_000


class Snapshot:
    def __init__(self, export: bytes, now: float) -> None:
        self.core = Core.from_export(export)
        self._now = now

    def memories(self) -> Iterator[v1.MemoryItem]:
        """Yields facts, episodes and states, in the order written."""
        kinds = v1.Filter(kinds=[v1.KIND_FACT, v1.KIND_EPISODE, v1.KIND_STATE])
        request = v1.ListMemoriesRequest(filter=kinds, page_size=_PAGE_SIZE)
        while True:
            reply = self._call("ListMemories", request.SerializeToString())
            page = v1.ListMemoriesResponse.FromString(reply)
            yield from page.memories
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return

    def concepts(self) -> Iterator[v1.Concept]:
        request = v1.ListConceptsRequest(page_size=_PAGE_SIZE)
        while True:
            reply = self._call("ListConcepts", request.SerializeToString())
            page = v1.ListConceptsResponse.FromString(reply)
            yield from page.concepts
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return

    def _call(self, method: str, request: bytes) -> bytes:
        return self.core.call(method, request, self._now, False, False)
