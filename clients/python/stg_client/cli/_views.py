"""How memories, concepts and the outcome of a write look."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from stg_api import plain, qualified, v1
from stg_client.cli._output import Styled, count, dim, joined, note, say, styled, table
from stg_client.cli._session import memory


def short_name(enum: Any, value: int) -> str:
    """Returns "fact" for `KIND_FACT`."""
    return str(enum.Name(value).removeprefix(enum.Name(0).removesuffix("UNSPECIFIED")).lower())


def when(time: Timestamp, precision: str = "minutes") -> str:
    """Returns a time in UTC, which is how a time with no zone is read back."""
    return time.ToDatetime().isoformat(" ", precision)


def fields(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in values.items())


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _details(memory: v1.MemoryItem) -> dict[str, Any]:
    details = plain(memory.modifiers) | plain(memory.attributes)
    details.pop("relation", None)
    if memory.kind == v1.KIND_FACT:
        details["confidence"] = round(memory.confidence, 3)
    details |= {"salience": round(memory.salience, 3), "activation": round(memory.activation, 3)}
    named = {
        "key": memory.key,
        "thread": memory.thread,
        "about": "; ".join(map(qualified, memory.about)),
        "source": "; ".join(memory.sources),
    }
    return details | {key: value for key, value in named.items() if value} | plain(memory.metadata)


def describe(memory: v1.MemoryItem, *, full: bool = False) -> Styled:
    """Returns a memory's text and marks, and with `full` all else that it carries."""
    marks = {
        f"superseded by {memory.superseded_by}": memory.superseded_by,
        "pinned": memory.pinned,
        "dormant": memory.dormant,
        "event edge": memory.event_edge,
    }
    return joined(
        styled(f"{memory.speaker}:", fg="cyan") if memory.speaker else "",
        memory.text,
        *(styled(f"[{mark}]", fg="yellow") for mark, applies in marks.items() if applies),
        dim(f"({fields(_details(memory))})") if full else "",
    )


def show_memories(
    memories: Iterable[v1.MemoryItem], *, full: bool = False, indent: int = 0, headed: bool = True
) -> None:
    rows = [(each.id, dim(when(each.time)), describe(each, full=full)) for each in memories]
    table(["id", "time (UTC)", "memory"] if headed else [], rows, indent=indent)


def memories_count(number: int) -> str:
    return count(number, "memory", "memories")


def texts_by_id(ids: Sequence[str]) -> dict[str, str]:
    """Reads what the ids in a reply stand for. One that has been erased since has no text."""
    agent = memory()
    texts = {each.id: each.text for each in agent.dump({"ids": ids})} if ids else {}
    for id in set(ids) - texts.keys():
        concept = agent.get_node(id)  # With no definition it is no memory, and so not listed.
        texts[id] = qualified(concept) if concept else ""
    return texts


def show_rest(shown: int, total: int, flag: str = "--limit") -> None:
    """Says so if a list is cut short."""
    if shown < total:
        note(f"Showing {shown:,} of {total:,}. Raise {flag} for more.")


def some(ids: Sequence[str], most: int = 10) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def show_written(response: v1.WriteResponse, noun: str) -> None:
    """Says what a write created, restated, superseded and erased."""
    results = response.results
    created = sum(result.created for result in results)
    if len(results) == 1:
        say(f"{'Stored' if created else 'Restated'} {noun} {results[0].id}.")
    else:
        known = len(results) - created
        say(f"Stored {count(len(results), noun)}: {created:,} new, {known:,} already known.")
    superseded = dict.fromkeys(id for result in results for id in result.superseded)
    effects = {
        "Superseded": list(superseded),
        "Erased": [id for result in results for id in result.erased],
        "Already superseded by something later": [
            result.id for result in results if result.superseded_by and result.id not in superseded
        ],
    }
    for effect, ids in effects.items():
        if ids:
            say(f"{effect}: {some(ids)}.")
    if namesakes := sorted({id for result in results for id in result.namesakes}):
        note(f"A bare name could also mean {some(namesakes)}. Give a namespace to choose one.")
