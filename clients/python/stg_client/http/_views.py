"""Turns the daemon's messages into the gateway's shapes."""

from collections.abc import Iterable
from itertools import islice
from typing import Self

from google.protobuf.struct_pb2 import Struct

from stg_api import plain, v1
from stg_client.aio import AsyncMemory
from stg_client.http._shapes import Edge, RankedMemory, RankedNode

_DEFAULT_STRENGTH = 0.5
_PROVENANCE = frozenset(
    {"source", "created_at", "recorded_at", "superseded_at", "batch_id", "ingested_at"}
)


def _spelled(values: Struct) -> dict[str, str]:
    """Returns each value in Python's spelling, such as "True" and "24"."""
    fields = values.fields
    spelled = {key: fields[key].string_value for key in sorted(fields)}
    # Most values are text, and `plain` costs several times as much as reading that.
    if not all(spelled.values()):
        return {key: str(value) for key, value in plain(values).items()}
    return spelled


def metadata(concept: v1.Concept, full: bool) -> dict[str, str]:
    attributes = _spelled(concept.attributes)
    return {key: value for key, value in attributes.items() if full or key not in _PROVENANCE}


def ranked_memory(memory: v1.MemoryItem) -> RankedMemory:
    return {
        "id": memory.id,
        "text": memory.text,
        "score": memory.score,
        "time": memory.time.ToJsonString(),
        "speaker": memory.speaker or None,
        "superseded_by": memory.superseded_by or None,
    }


class Edges:
    """Makes the edges of one response. Leaving the block marks those that are superseded."""

    def __init__(self, memory: AsyncMemory) -> None:
        self._memory = memory
        self._superseded: list[tuple[dict[str, str], str]] = []

    async def __aenter__(self) -> Self:
        return self

    def of(self, facts: Iterable[v1.MemoryItem]) -> list[Edge]:
        return [self._edge(fact) for fact in facts]

    def ranked_nodes(self, result: v1.RecallResponse) -> list[RankedNode]:
        """Returns the concepts of an answer that has an outline."""
        outline = result.outline
        labels = self.of(outline.labels)  # Edges with no ends. Copies share their modifiers.
        # A slice is read in one step.
        facts = zip(outline.fact_labels[:], outline.targets[:], strict=True)
        counts = zip(outline.attribute_counts[:], outline.fact_counts[:], strict=True)
        nodes: list[RankedNode] = []
        for concept, (attribute_count, fact_count) in zip(result.concepts[:], counts, strict=True):
            name, namespace = concept.name, concept.namespace
            outgoing: list[Edge] = [
                {**labels[label], "source": name, "target": target}
                for label, target in islice(facts, fact_count)
            ]
            if namespace:
                for edge in outgoing:
                    edge["source_namespace"] = namespace
            nodes.append(
                {
                    "name": name,
                    "namespace": namespace or None,
                    "activation": concept.score,
                    "metadata_count": attribute_count,
                    "outgoing": outgoing,
                }
            )
        return nodes

    def _edge(self, fact: v1.MemoryItem) -> Edge:
        stored, source, target = fact.modifiers, fact.source, fact.target
        if "confidence" in stored.fields:
            del stored.fields["confidence"]  # Not text, and shown beside the modifiers.
        modifiers = _spelled(stored)
        edge: Edge = {
            "source": source.name,
            "target": target.name,
            "confidence": fact.confidence,
            "strength": float(modifiers.pop("strength", _DEFAULT_STRENGTH)),
            "rule": modifiers.pop("rule", None),
            "modifiers": modifiers,
        }
        if source.namespace:
            edge["source_namespace"] = source.namespace
        if target.namespace:
            edge["target_namespace"] = target.namespace
        if fact.sources:
            modifiers["source"] = ", ".join(fact.sources)
        if fact.superseded_by:
            self._superseded.append((modifiers, fact.superseded_by))
        return edge

    async def __aexit__(self, failure: object, *details: object) -> None:
        if failure or not self._superseded:
            return
        # A mark names the new target, and a fact knows only its successor's id.
        found = await self._memory.dump({"ids": {id for _, id in self._superseded}})
        successors = {each.id: each for each in found}
        for modifiers, id in self._superseded:
            if successor := successors.get(id):  # If it was erased just now, the fact holds again.
                modifiers["suspected_supersede"] = "True"
                modifiers["superseded_by"] = successor.target.name or successor.text
                modifiers["superseded_at"] = str(successor.time.ToMicroseconds() / 1e6)
