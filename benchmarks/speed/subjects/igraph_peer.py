"""igraph's personalised PageRank and Leiden."""

import igraph

_RESOLUTIONS = (0.3, 1.0, 2.0)  # Those of our gravity.


class Subject:
    def add_facts(self, facts: list[tuple[str, str, str]]) -> None:
        self._graph = igraph.Graph.TupleList(
            ((source, target) for source, _, target in facts), directed=True
        )
        self._vertices = {
            name.replace("_", " "): index for index, name in enumerate(self._graph.vs["name"])
        }
        self._undirected = self._graph.as_undirected()

    def propagate(self, name: str) -> list[float]:
        scores: list[float] = self._graph.personalized_pagerank(reset_vertices=self._vertices[name])
        return scores

    def refresh_gravity(self) -> None:
        for resolution in _RESOLUTIONS:
            self._undirected.community_leiden("modularity", resolution=resolution)
