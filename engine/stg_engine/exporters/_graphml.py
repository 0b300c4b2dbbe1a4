"""The whole graph as GraphML, for Gephi, yEd, Cytoscape or networkx."""

import io
import json
import re
from collections import Counter
from typing import Any

import networkx

from stg_api import plain, qualified, v1
from stg_engine.exporters._snapshot import Snapshot

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(snapshot: Snapshot) -> tuple[bytes, Counter[str]]:
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    losses: Counter[str] = Counter()

    def data(**values: Any) -> dict[str, Any]:
        """GraphML has only scalars, and one type for each key."""
        kept = {name: it for name, it in values.items() if it not in ("", {}, [])}
        for name, value in kept.items():
            if isinstance(value, dict | list):
                value = json.dumps(value, ensure_ascii=False)
            if isinstance(value, str):
                kept[name], replaced = _NOT_IN_XML.subn("\ufffd", value)
                losses["Control characters replaced"] += replaced
        return kept

    for concept in snapshot.concepts():
        own = data(
            label=qualified(concept),
            name=concept.name,
            namespace=concept.namespace,
            definition=concept.definition,
            aliases=list(concept.aliases),
            attributes=plain(concept.attributes),
        )
        graph.add_node(concept.id, kind="concept", activation=concept.activation, **own)
    for memory in snapshot.memories():
        common = data(
            time=memory.time.ToJsonString(),
            salience=memory.salience,
            superseded_by=memory.superseded_by,
            sources=list(memory.sources),
            metadata=plain(memory.metadata),
        )
        if memory.kind == v1.KIND_FACT:
            own = data(
                label=memory.relation,
                relation=memory.relation,
                confidence=memory.confidence,
                modifiers=plain(memory.modifiers),
            )
            source, target = memory.source.id, memory.target.id
            graph.add_edge(source, target, memory.id, kind="fact", **own, **common)
            continue
        kind = "episode" if memory.kind == v1.KIND_EPISODE else "state"
        own = data(label=memory.text, speaker=memory.speaker, thread=memory.thread)
        graph.add_node(memory.id, kind=kind, activation=memory.activation, **own, **common)
        for about in memory.about:
            graph.add_edge(memory.id, about.id, f"about:{memory.id}:{about.id}", kind="about")
    for source, target, weight in snapshot.core.links():
        if source in graph and target in graph:
            graph.add_edge(source, target, f"link:{source}:{target}", kind="link", weight=weight)
        else:
            losses["Links to facts left out"] += 1
    file = io.BytesIO()
    networkx.write_graphml(graph, file)
    return file.getvalue(), losses
