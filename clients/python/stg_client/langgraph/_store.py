"""The store's operations, as calls of the memory."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from stg_api import AgentNotFoundError, Memory, v1
from stg_client import Client
from stg_client.langgraph import _items
from stg_client.langgraph._matching import fields_test, fits

_MAX_RANKED = 1_000  # The most that one recall returns.
_MAX_PAGE_SIZE = 10_000


class StgStore(BaseStore):
    """Keeps LangGraph's items in one agent's memory: by default that of `Client().agent()`.

    `fields` are the paths in a value that a query searches, unless `put` gives its own `index`.
    With `min_score` above 0, a query returns only the items that score so much. With `learn`, a
    query counts as use of what it finds, which can change the order of the next.
    """

    def __init__(
        self,
        memory: Memory | None = None,
        *,
        fields: str | Sequence[str] = "$",
        min_score: float = 0.0,
        learn: bool = False,
    ) -> None:
        self.memory = Client().agent() if memory is None else memory
        self._fields = [fields] if isinstance(fields, str) else list(fields)
        self._min_score = min_score
        self._learn = learn

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Answers the reads from the state before the batch, then applies its puts and deletes."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = [self._read(op) for op in ops]
        puts = {_items.memory_key(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        if stored := {key: put for key, put in puts.items() if put.value is not None}:
            holders = {each.key: each for each in self._scan(keys=list(stored))}
            self.memory.write(
                _items.to_write(put, self._fields, holders.get(key)) for key, put in stored.items()
            )
        if deleted := puts.keys() - stored.keys():
            with suppress(AgentNotFoundError):
                self.memory.forget(key=deleted)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Runs `batch` in a thread. If it is cancelled, its writes may still be applied."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                return self._get(op)
            case SearchOp() | ListNamespacesOp() if min(op.offset, op.limit) < 0:
                raise ValueError("neither limit nor offset can be negative")
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp():
                return None
        raise ValueError(f"{type(op).__name__} is no operation of a store")

    def _scan(self, wanted: int = _MAX_PAGE_SIZE, **fields: Any) -> Iterator[v1.MemoryItem]:
        """Yields items as they were written. `wanted` is how many the caller expects to need."""
        filter, token = _items.selecting(**fields), ""
        with suppress(AgentNotFoundError):  # Nothing has been put yet.
            while True:
                size = min(wanted, _MAX_PAGE_SIZE)
                page = self.memory.list_memories(filter, page_size=size, page_token=token)
                yield from page.memories
                if not (token := page.next_page_token):
                    return
                wanted = size * 10

    def _get(self, op: GetOp) -> Item | None:
        for memory in self._scan(key=_items.memory_key(op.namespace, op.key)):
            found = _items.to_item(memory).dict()
            del found["score"]
            return Item(**found)
        return None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix, end = _items.key_prefix(op.namespace_prefix), op.offset + op.limit
        found: Iterable[v1.MemoryItem] = self._scan(end, key_prefix=prefix)
        if op.filter:
            passes = fields_test(op.filter)
            found = (each for each in found if passes(_items.value_of(each)))
        if not op.query:
            return [_items.to_item(each) for each in islice(found, op.offset, end)]
        scope: dict[str, Any] = {"key_prefix": prefix}
        if op.filter:  # It must apply before the limit, and the daemon does not look into values.
            found = list(found)
            if not found:
                return []
            scope = {"keys": [each.key for each in found]}
        ranked = self._recall(op.query, min(end, _MAX_RANKED), _items.selecting(**scope))
        # As in a vector store, what does not match comes last rather than not at all.
        keys = {each.key for each in ranked}
        rest = () if self._min_score > 0 else (each for each in found if each.key not in keys)
        page = islice(chain(ranked, rest), op.offset, end)
        return [_items.to_item(each, each.score) for each in page]

    def _recall(self, query: str, limit: int, filter: dict[str, Any]) -> Sequence[v1.MemoryItem]:
        try:
            return self.memory.recall(
                query, limit, self._learn, filter=filter, concept_limit=0, min_score=self._min_score
            ).memories
        except AgentNotFoundError:
            return ()

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        conditions = op.match_conditions or ()
        start = next((each.path for each in conditions if each.match_type == "prefix"), ())
        prefix = _items.key_prefix(list(takewhile(lambda label: label != "*", start)))
        held = {_items.path_of(each)[0] for each in self._scan(key_prefix=prefix)}
        fitting = (each for each in held if all(fits(each, it) for it in conditions))
        return sorted({each[: op.max_depth] for each in fitting})[op.offset : op.offset + op.limit]
