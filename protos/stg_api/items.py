"""Builds the items of a write. `Memory.write` stores a list of them, all or nothing."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from stg_api import v1
from stg_api._values import Strings, Time, build, strings, struct, timestamp

__all__ = ["Options", "concept", "episode", "fact", "link", "state", "stl"]


class Options(TypedDict, total=False):
    """What any memory may carry. `stg.v1.WriteItem` describes each."""

    key: str | None
    replace: bool
    supersedes: Strings | None
    metadata: Mapping[str, Any] | None
    sources: Strings | None
    pinned: bool
    origin: str | None


def _item(time: Time | None, options: Options, **content: Any) -> v1.WriteItem:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fields: dict[str, Any] = {**options, **content}
    if options:
        fields["supersedes"] = strings(options.get("supersedes"))
        fields["sources"] = strings(options.get("sources"))
        fields["metadata"] = struct(options.get("metadata"))
    return build(v1.WriteItem, time=timestamp(time), **fields)


def stl(text: str, *, time: Time | None = None, **options: Unpack[Options]) -> v1.WriteItem:
    """Any number of STL statements."""
    return _item(time, options, stl=text)


def fact(
    source: str,
    target: str,
    relation: str | None = None,
    confidence: float | None = None,
    *,
    modifiers: Mapping[str, Any] | None = None,
    source_namespace: str | None = None,
    target_namespace: str | None = None,
    time: Time | None = None,
    **options: Unpack[Options],
) -> v1.WriteItem:
    """An edge between two concepts, whose names are taken literally."""
    content = build(
        v1.FactInput,
        source=source,
        source_namespace=source_namespace,
        target=target,
        target_namespace=target_namespace,
        relation=relation,
        confidence=confidence,
        modifiers=struct(modifiers),
    )
    return _item(time, options, fact=content)


def episode(
    text: str,
    speaker: str | None = None,
    time: Time | None = None,
    thread: str | None = None,
    about: Strings | None = None,
    **options: Unpack[Options],
) -> v1.WriteItem:
    """A sentence or a passage."""
    content = build(
        v1.EpisodeInput, text=text, speaker=speaker, thread=thread, about=strings(about)
    )
    return _item(time, options, episode=content)


def concept(
    name: str,
    definition: str | None = None,
    *,
    namespace: str | None = None,
    aliases: Strings | None = None,
    attributes: Mapping[str, Any] | None = None,
    time: Time | None = None,
    **options: Unpack[Options],
) -> v1.WriteItem:
    """A concept, new or to be added to."""
    content = build(
        v1.ConceptInput,
        name=name,
        namespace=namespace,
        definition=definition,
        aliases=strings(aliases),
        attributes=struct(attributes),
    )
    return _item(time, options, concept=content)


def state(
    valence: float, arousal: float, *, time: Time | None = None, **options: Unpack[Options]
) -> v1.WriteItem:
    """A mood: valence from -1 to 1, and arousal from 0 to 1."""
    return _item(time, options, state=build(v1.StateInput, valence=valence, arousal=arousal))


def link(source: str | int, target: str | int, weight: float = 1.0) -> v1.WriteItem:
    """A signed link. Each end is an id, a concept's name, or the index of an earlier item."""
    ends = [
        build(v1.NodeRef, **{"item" if isinstance(end, int) else "node": end})
        for end in (source, target)
    ]
    return v1.WriteItem(link=build(v1.LinkInput, source=ends[0], target=ends[1], weight=weight))
