"""The facade's calls that look things up. None of them leaves a trace."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stg_api import v1
from stg_api._errors import NodeNotFoundError
from stg_api._transport import Transport
from stg_api._values import (
    FilterLike,
    Time,
    as_filter,
    build,
    choice,
    qualified,
    struct,
    timestamp,
)

if TYPE_CHECKING:
    import networkx


class Reading(Transport):
    def get_memory(self, id: str | None = None, *, key: str | None = None) -> v1.MemoryItem:
        """Returns the memory with an id, or the current one with a key."""
        return self.call(build(v1.GetMemoryRequest, id=id, key=key), v1.GetMemoryResponse).memory

    def list_memories(
        self,
        filter: FilterLike | None = None,
        *,
        pattern: str | None = None,
        order: str = "written",
        as_of: Time | None = None,
        page_size: int | None = None,
        page_token: str | None = None,
    ) -> v1.ListMemoriesResponse:
        """Returns one page of memories, in the order "written", "oldest" or "newest"."""
        request = build(
            v1.ListMemoriesRequest,
            filter=as_filter(filter),
            pattern=pattern,
            order=choice(v1.Order, order),
            as_of=timestamp(as_of),
            page_size=page_size,
            page_token=page_token,
        )
        return self.call(request, v1.ListMemoriesResponse)

    def dump(
        self, filter: FilterLike | None = None, *, order: str = "written", as_of: Time | None = None
    ) -> list[v1.MemoryItem]:
        """Returns every memory that matches, from all pages."""
        memories: list[v1.MemoryItem] = []
        token = ""
        while True:
            page = self.list_memories(
                filter, order=order, as_of=as_of, page_size=10_000, page_token=token
            )
            memories.extend(page.memories)
            if not (token := page.next_page_token):
                return memories

    def grep(
        self, pattern: str, limit: int = 20, *, filter: FilterLike | None = None
    ) -> list[v1.MemoryItem]:
        """Returns memories whose text or modifiers match a regular expression, in any case."""
        return list(self.list_memories(filter, pattern=pattern, page_size=limit).memories)

    def timeline(self, start: Time | None = None, end: Time | None = None) -> list[v1.MemoryItem]:
        """Returns the memories that hold from `start` on and before `end`, oldest first."""
        return self.dump({"start_time": start, "end_time": end}, order="oldest")

    def pruned(self, limit: int = 100) -> list[v1.MemoryItem]:
        """Returns dormant memories."""
        return list(self.list_memories({"dormant": True}, page_size=limit).memories)

    def history(self, id: str | None = None, *, key: str | None = None) -> list[v1.MemoryItem]:
        """Returns every version of a memory, oldest first."""
        request = build(v1.GetHistoryRequest, id=id, key=key)
        return list(self.call(request, v1.GetHistoryResponse).memories)

    def conflicts(
        self,
        filter: FilterLike | None = None,
        *,
        page_size: int | None = None,
        page_token: str | None = None,
    ) -> v1.ListConflictsResponse:
        """Returns one page of groups of current facts that disagree."""
        request = build(
            v1.ListConflictsRequest,
            filter=as_filter(filter),
            page_size=page_size,
            page_token=page_token,
        )
        return self.call(request, v1.ListConflictsResponse)

    def nodes(self, name: str, limit: int | None = None) -> list[v1.Node]:
        """Returns each concept of this name with its facts, episodes and links."""
        request = build(v1.GetNodeRequest, name=name, limit=limit)
        return list(self.call(request, v1.GetNodeResponse).nodes)

    def get_node(self, name: str) -> v1.Concept | None:
        """Returns the first concept with this name, alias or id, or `None`."""
        try:
            return self.nodes(name, 0)[0].concept
        except NodeNotFoundError:
            return None

    def get_edges(
        self, source: str | None = None, target: str | None = None
    ) -> list[v1.MemoryItem]:
        """Returns the facts from `source` to `target`, oldest first. Either may be left out."""
        sources = source and {node.concept.id for node in self.nodes(source, 0)}
        targets = target and {node.concept.id for node in self.nodes(target, 0)}
        return [
            fact
            for fact in self.dump({"kind": "fact", "concepts": sources or targets})
            if (not sources or fact.source.id in sources)
            and (not targets or fact.target.id in targets)
        ]

    def query(
        self,
        contains: str = "",
        *,
        namespace: str | None = None,
        attributes: Mapping[str, Any] | None = None,
        with_attributes_only: bool = False,
        page_size: int | None = None,
        page_token: str | None = None,
    ) -> v1.ListConceptsResponse:
        """Returns one page of concepts, chosen by part of a name, namespace or attributes."""
        request = build(
            v1.ListConceptsRequest,
            contains=contains,
            namespace=namespace,
            attributes=struct(attributes),
            with_attributes_only=with_attributes_only,
            page_size=page_size,
            page_token=page_token,
        )
        return self.call(request, v1.ListConceptsResponse)

    def aliases(self) -> list[v1.Alias]:
        """Returns every alias."""
        request = v1.ListAliasesRequest(page_size=1_000)
        aliases: list[v1.Alias] = []
        while True:
            page = self.call(request, v1.ListAliasesResponse)
            aliases.extend(page.aliases)
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return aliases

    def paths(
        self,
        source: str,
        target: str,
        *,
        max_depth: int | None = None,
        limit: int | None = None,
        undirected: bool = False,
        include_superseded: bool = False,
        filter: FilterLike | None = None,
        as_of: Time | None = None,
    ) -> v1.FindPathsResponse:
        """Returns chains of facts between two concepts: the shortest, then the most confident."""
        request = build(
            v1.FindPathsRequest,
            source=source,
            target=target,
            max_depth=max_depth,
            limit=limit,
            undirected=undirected,
            include_superseded=include_superseded,
            filter=as_filter(filter),
            as_of=timestamp(as_of),
        )
        return self.call(request, v1.FindPathsResponse)

    def get_stats(self) -> dict[str, Any]:
        """Returns the fields of `stg.v1.GetStatsResponse`, and stg-engine's other keys."""
        response = self.call(v1.GetStatsRequest(), v1.GetStatsResponse)
        stats = {name: getattr(response, name) for name in response.DESCRIPTOR.fields_by_name}
        del stats["change_time"]  # The dict holds only what JSON can.
        # stg-engine counts kinds of record that do not exist here.
        absent = ["virtual_edge_count", "active_tensions", "total_tensions"]
        absent += ["belief_evolutions", "snapshots"]
        return {
            **stats,
            "real_edge_count": response.edge_count,
            "session_count": response.thread_count,
            "event_count": response.episode_count,
            **dict.fromkeys(absent, 0),
        }

    def analyze(
        self, filter: FilterLike | None = None, *, limit: int | None = None
    ) -> v1.AnalyzeResponse:
        """Returns the components, bridges, hubs and brokers of the graph of facts."""
        request = build(v1.AnalyzeRequest, filter=as_filter(filter), limit=limit)
        return self.call(request, v1.AnalyzeResponse)

    def to_networkx(self, filter: FilterLike | None = None) -> "networkx.MultiDiGraph[str]":
        """Returns the facts as a graph whose nodes are concept ids, with a `label` each."""
        import networkx  # It takes longer to import than all the rest.

        graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
        request = v1.GetGraphRequest(filter=as_filter(filter))
        while True:
            page = self.call(request, v1.GetGraphResponse)
            ids = [concept.id for concept in page.concepts]
            graph.add_nodes_from((each.id, {"label": qualified(each)}) for each in page.concepts)
            edges = zip(page.sources, page.targets, page.relations, page.confidences, strict=True)
            for source, target, relation, confidence in edges:
                graph.add_edge(ids[source], ids[target], relation=relation, confidence=confidence)
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return graph
