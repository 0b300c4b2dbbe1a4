"""The endpoints. Each asks the daemon afresh, with calls that leave no trace."""

import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Path, Query, Response
from pydantic_core import to_json

from stg_api import qualified, v1
from stg_client._extras import distribution
from stg_client.aio import AsyncMemory
from stg_client.http import _shapes as shapes
from stg_client.http._batching import Batcher
from stg_client.http._views import Edges, metadata, ranked_memory

VERSION = distribution().version
PROPAGATE_PATH = "/v1/propagate"

Propagate: TypeAlias = Callable[[shapes.PropagateRequest], Awaitable[Response]]

_NAME: dict[str, Any] = {
    "min_length": 1,
    "max_length": 512,
    "description": "A name, an alias or `Namespace:Name`.",
    "examples": ["Elden Ring"],
}
Name = Annotated[str, Path(**_NAME)]
End = Annotated[str, Query(**_NAME)]
Full = Annotated[bool, Query(description="Also show the attributes that record provenance.")]


def _json(body: object) -> Response:
    # mypy has checked the shape. FastAPI would check each edge again.
    return Response(to_json(body), media_type="application/json")


def _note_namesakes(body: shapes.NodeDetail | shapes.Attributes, others: list[v1.Node]) -> None:
    if others:
        body["namesakes"] = [qualified(each.concept) for each in others]


def add_routes(router: APIRouter, memory: AsyncMemory) -> Propagate:
    """Returns the endpoint at `PROPAGATE_PATH`."""
    agent, started = memory.name, time.monotonic()
    batcher = Batcher(memory)

    @router.get("/v1/health", response_model=shapes.Health)
    async def health() -> Response:
        """Says that the daemon answers, and when the memory last changed."""
        stats = await memory.call(v1.GetStatsRequest(), v1.GetStatsResponse)
        body: shapes.Health = {
            "agent": agent,
            "status": "ok",
            "node_count": stats.node_count,
            "edge_count": stats.edge_count,
            "server_version": VERSION,
            "engine_mtime": stats.change_time.ToMicroseconds() / 1e6,
            "uptime_seconds": time.monotonic() - started,
        }
        return _json(body)

    @router.get("/v1/stats", response_model=shapes.Stats)
    async def stats() -> Response:
        """Counts what the memory holds."""
        return _json(shapes.Stats(agent=agent, stats=await memory.get_stats()))

    @router.post(
        PROPAGATE_PATH,
        response_model=shapes.Propagation,
        responses={
            400: {"model": shapes.Problem, "description": "The body is not text."},
            413: {"description": "The body is over 64 KiB."},
        },
    )
    async def propagate(asked: shapes.PropagateRequest) -> Response:
        """Spreads activation from a query, and returns the nodes that it reaches, best first."""
        start = time.perf_counter()
        request = v1.RecallRequest(
            question=asked.query,
            limit=asked.max_memories,
            concept_limit=asked.max_nodes,
            outline_limit=asked.edge_limit_per_node if asked.include_edges else 0,
            learn=False,
        )
        result = await batcher.recall(request)
        async with Edges(memory) as edges:
            nodes = edges.ranked_nodes(result)
        body: shapes.Propagation = {
            "agent": agent,
            "query": asked.query,
            "elapsed_ms": round((time.perf_counter() - start) * 1_000),
            "seed_count": result.seed_count,
            "activated_count": result.concept_count,
            "truncated": result.concept_count > asked.max_nodes,
            "nodes": nodes,
        }
        if asked.max_memories:
            body["memories"] = [ranked_memory(each) for each in result.memories]
        return _json(body)

    @router.get("/v1/node/{name:path}", response_model=shapes.NodeDetail)
    async def node(
        name: Name,
        full: Full = False,
        edge_limit: Annotated[int, Query(ge=0, le=500, description="In each direction.")] = 50,
    ) -> Response:
        """Returns one node with its newest edges, oldest first."""
        first, *others = await memory.nodes(name, edge_limit)
        concept = first.concept
        async with Edges(memory) as edges:
            shown: shapes.Node = {
                "name": concept.name,
                "namespace": concept.namespace or None,
                "anchor_type": None,
                "activation": concept.activation,
                "tension": concept.tension,
                "self_relevance": 0.0,
                "metadata": metadata(concept, full),
                "metadata_count": len(concept.attributes.fields),
                "incoming": edges.of(first.incoming),
                "outgoing": edges.of(first.outgoing),
            }
        if concept.definition:
            shown["definition"] = concept.definition
        body: shapes.NodeDetail = {"agent": agent, "node": shown}
        _note_namesakes(body, others)
        return _json(body)

    @router.get("/v1/query", response_model=shapes.Matches)
    async def query(
        pattern: Annotated[str, Query(max_length=200, description="Part of a name.")] = "",
        namespace: Annotated[str, Query(max_length=256)] = "",
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Response:
        """Finds nodes by part of a name or alias, in any letter case."""
        page = await memory.query(pattern, namespace=namespace, page_size=limit)
        body: shapes.Matches = {
            "agent": agent,
            "pattern": pattern,
            "namespace_filter": namespace or None,
            "matches": [
                {
                    "name": each.name,
                    "namespace": each.namespace or None,
                    "edge_count_out": each.outgoing_count,
                    "edge_count_in": each.incoming_count,
                }
                for each in page.concepts
            ],
            "total_matched": page.total_size,
            "truncated": bool(page.next_page_token),
        }
        return _json(body)

    @router.get("/v1/attrs/{name:path}", response_model=shapes.Attributes)
    async def attrs(
        name: Name,
        key: Annotated[str, Query(max_length=256, description="Only this attribute.")] = "",
        full: Full = False,
    ) -> Response:
        """Returns one node's attributes."""
        first, *others = await memory.nodes(name, 0)
        concept = first.concept
        shown = metadata(concept, full or bool(key))
        body: shapes.Attributes = {
            "agent": agent,
            "name": concept.name,
            "namespace": concept.namespace or None,
            "metadata": {own: value for own, value in shown.items() if key in ("", own)},
            "metadata_count": len(concept.attributes.fields),
        }
        _note_namesakes(body, others)
        return _json(body)

    @router.get("/v1/paths", response_model=shapes.Paths)
    async def paths(
        source: End,
        target: End,
        max_depth: Annotated[int, Query(ge=1, le=16, description="Edges on a path.")] = 5,
        limit: Annotated[int, Query(ge=1, le=200)] = 10,
        undirected: Annotated[bool, Query(description="Also walk edges backwards.")] = False,
    ) -> Response:
        """Finds chains of current edges between two nodes: the shortest, then the surest."""
        found = await memory.paths(
            source, target, max_depth=max_depth, limit=limit, undirected=undirected
        )
        async with Edges(memory) as edges:
            chains: list[shapes.Chain] = [
                {
                    "nodes": [each.name for each in path.concepts],
                    "edges": edges.of(path.facts),
                    "confidence": path.confidence,
                }
                for path in found.paths
            ]
        body: shapes.Paths = {
            "agent": agent,
            "source": source,
            "target": target,
            "paths": chains,
            "truncated": found.truncated,
        }
        return _json(body)

    return propagate
