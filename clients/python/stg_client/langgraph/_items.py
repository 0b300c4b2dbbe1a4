"""How an item is held: as an episode whose text is what can be searched, and whose key is its path.

The value itself is JSON in the metadata, which is returned exactly and is never a cue.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from langgraph.store.base import PutOp, SearchItem, get_text_at_path

from stg_api import items, plain, v1

_ROOT = "langgraph."
_NO_TEXT = "…"  # An episode needs some text, and this has no word to be found by.


def key_prefix(namespace: Sequence[str]) -> str:
    return _ROOT + "".join(f"{label}." for label in namespace)


def memory_key(namespace: Sequence[str], key: str) -> str:
    """A label is never empty and holds no full stop, so the first two in a row end the path."""
    return f"{key_prefix(namespace)}.{key}"


def path_of(memory: v1.MemoryItem) -> tuple[tuple[str, ...], str]:
    path, _, key = memory.key.partition("..")
    return tuple(path.split(".")[1:]), key


def value_of(memory: v1.MemoryItem) -> dict[str, Any]:
    value: dict[str, Any] = json.loads(memory.metadata.fields["value"].string_value)
    return value


def _created(memory: v1.MemoryItem) -> datetime:
    first = plain(memory.metadata).get("created")
    return datetime.fromisoformat(first) if first else memory.create_time.ToDatetime(UTC)


def to_item(memory: v1.MemoryItem, score: float | None = None) -> SearchItem:
    updated = memory.create_time.ToDatetime(UTC)
    return SearchItem(*path_of(memory), value_of(memory), _created(memory), updated, score)


def _lines(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _lines(each, f"{label} {key}".lstrip())
    elif isinstance(value, list):
        for each in value:
            yield from _lines(each, label)
    elif value is not None:
        yield f"{label}: {value}"


def _text(value: dict[str, Any], paths: Sequence[str] | Literal[False]) -> str:
    lines = (
        line
        for path in paths or ()
        for line in (_lines(value) if path == "$" else get_text_at_path(value, path))
    )
    return "\n".join(lines).strip() or _NO_TEXT


def to_write(put: PutOp, fields: Sequence[str], holder: v1.MemoryItem | None) -> v1.WriteItem:
    """Returns the write that stores a value in place of the key's present holder."""
    encoded = json.dumps(dict(put.value or {}), ensure_ascii=False)
    metadata = {"store": "langgraph", "value": encoded}
    text = _text(json.loads(encoded), fields if put.index is None else put.index)
    if holder is not None:
        held = plain(holder.metadata)
        if (holder.text, held["value"]) == (text, encoded):
            metadata = held  # It is then only restated, and keeps what it has learned.
        else:
            metadata["created"] = _created(holder).isoformat()
    key = memory_key(put.namespace, put.key)
    return items.episode(text, key=key, replace=True, metadata=metadata)


def selecting(**fields: Any) -> dict[str, Any]:
    """Returns a filter that passes only items, since the agent may hold other memories too."""
    return {"metadata": {"store": "langgraph"}, "superseded": False, **fields}
