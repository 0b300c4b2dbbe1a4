"""What the models read of a memory, and how it is fetched from the core."""

from collections.abc import Iterator

from stg_api import v1
from stg_engine._native import Core

MAX_CHARS = 4_000  # Well over the tokens that a model reads. It bounds the tokenizer's work.
PAGE_SIZE = 1_000  # Under a millisecond of decoding, which holds the GIL.
READABLE_KINDS = (v1.KIND_FACT, v1.KIND_EPISODE, v1.KIND_CONCEPT)


def text_of(memory: v1.MemoryItem) -> str:
    """Returns what a model reads. It is empty for a state, a bare name and an erased memory."""
    text = memory.text[:MAX_CHARS]
    if memory.kind == v1.KIND_EPISODE:
        lead = [memory.speaker] if memory.speaker else []
        if memory.about:
            lead.append(", ".join(concept.name for concept in memory.about))
        if memory.time != memory.create_time:
            time = memory.time.ToDatetime()
            lead.append(f"({time.day} {time:%B} {time.year})")
        return f"{' '.join(lead)}: {text}"[:MAX_CHARS] if lead else text
    if memory.kind == v1.KIND_FACT:
        # A concept can adopt a namespace later, and the change log does not list its facts then.
        for concept in (memory.source, memory.target):
            if concept.namespace:
                text = text.replace(f"{concept.namespace}:{concept.name}", concept.name, 1)
        return text
    return text if memory.definition or memory.attributes.fields else ""


def first_page(core: Core, request: v1.ListMemoriesRequest, now: float) -> v1.ListMemoriesResponse:
    reply = core.call("ListMemories", request.SerializeToString(), now, False, False)
    return v1.ListMemoriesResponse.FromString(reply)


def memories(core: Core, request: v1.ListMemoriesRequest, now: float) -> Iterator[v1.MemoryItem]:
    """Yields all that a request lists. It pages by changing the request."""
    request.page_size = PAGE_SIZE
    while True:
        page = first_page(core, request, now)
        yield from page.memories
        request.page_token = page.next_page_token
        if not request.page_token:
            return


def changed(core: Core, entry: bytes, now: float) -> Iterator[v1.ChangedItem]:
    """Yields the items of an entry of the change log, as they are now."""
    offset: int | None = 0
    while offset is not None:
        part, offset = core.describe(entry, b"", offset, now)
        yield from v1.WatchResponse.FromString(part).change.items
