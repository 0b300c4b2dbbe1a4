"""The shape of the graph of facts, through networkx."""

import heapq
from collections.abc import Iterable

import networkx

from stg_api import v1

_BETWEENNESS_SOURCES = 32  # Each costs a pass over the whole graph.


def analyze(edges: v1.GetGraphResponse, limit: int) -> v1.AnalyzeResponse:
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(len(edges.concepts)))
    graph.add_edges_from(
        (a, b) for a, b in zip(edges.sources, edges.targets, strict=True) if a != b
    )

    def best(values: Iterable[tuple[int, float]]) -> list[v1.Standing]:
        return [
            v1.Standing(concept=edges.concepts[node], value=value)
            for node, value in heapq.nlargest(limit, values, key=lambda entry: entry[1])
            if value > 0
        ]

    sizes = [len(component) for component in networkx.connected_components(graph)]
    sources = _BETWEENNESS_SOURCES if len(graph) > _BETWEENNESS_SOURCES else None
    return v1.AnalyzeResponse(
        concept_count=len(graph),
        pair_count=graph.number_of_edges(),
        component_count=len(sizes),
        largest_component_size=max(sizes, default=0),
        bridge_count=sum(1 for _ in networkx.bridges(graph)),
        hubs=best(graph.degree),
        brokers=best(networkx.betweenness_centrality(graph, k=sources, seed=0).items()),
    )
