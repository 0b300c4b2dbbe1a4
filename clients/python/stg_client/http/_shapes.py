"""The JSON that the gateway takes and gives. It is stg-engine's, with a few optional fields."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, field_validator
from typing_extensions import TypedDict  # Pydantic refuses the standard one before Python 3.12.


class PropagateRequest(BaseModel):
    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"query": "Elden Ring", "max_nodes": 5}]}
    )

    query: str = Field(min_length=1, max_length=2_000, description="Plain text.")
    max_nodes: int = Field(20, ge=1, le=200)
    include_edges: bool = True
    edge_limit_per_node: int = Field(10, ge=0, le=100)
    full: bool = Field(False, description="Has no effect.")
    max_memories: int = Field(
        0, ge=0, le=200, description="Also return this many ranked facts and sentences."
    )

    @field_validator("max_nodes", "edge_limit_per_node", "max_memories", mode="before")
    @classmethod
    def _whole(cls, number: object) -> object:
        """In JSON 5.0 is an integer, which strict mode would refuse along with "5" and true."""
        return int(number) if isinstance(number, float) and number.is_integer() else number


class Edge(TypedDict):
    """A fact. One that no longer holds has `superseded_by` among its modifiers."""

    source: str
    target: str
    confidence: float
    strength: float
    rule: str | None
    modifiers: dict[str, str]
    source_namespace: NotRequired[str]
    target_namespace: NotRequired[str]


class RankedNode(TypedDict):
    name: str
    namespace: str | None
    activation: Annotated[float, Field(description="How well it matched: about 1 at best.")]
    metadata_count: int
    outgoing: list[Edge]


class RankedMemory(TypedDict):
    id: str
    text: str
    score: float
    time: Annotated[str, Field(description="When it holds from, in RFC 3339.")]
    speaker: str | None
    superseded_by: str | None


class Node(TypedDict):
    name: str
    namespace: str | None
    anchor_type: None
    activation: float
    tension: float
    self_relevance: float
    metadata: dict[str, str]
    metadata_count: int
    incoming: list[Edge]
    outgoing: list[Edge]
    definition: NotRequired[str]


class Match(TypedDict):
    name: str
    namespace: str | None
    edge_count_out: int
    edge_count_in: int


class Chain(TypedDict):
    nodes: list[str]
    edges: list[Edge]
    confidence: Annotated[float, Field(description="The product of the edges' confidences.")]


class Health(TypedDict):
    agent: str
    status: Literal["ok"]
    node_count: int
    edge_count: int
    server_version: str
    engine_mtime: Annotated[float, Field(description="The last change, in epoch seconds, or 0.")]
    uptime_seconds: float


class Stats(TypedDict):
    agent: str
    stats: dict[str, int | float | str]


class Propagation(TypedDict):
    agent: str
    query: str
    elapsed_ms: int
    seed_count: Annotated[int, Field(description="Memories that the query matched directly.")]
    activated_count: Annotated[int, Field(description="Nodes ranked, before `max_nodes`.")]
    truncated: bool
    nodes: list[RankedNode]
    memories: NotRequired[list[RankedMemory]]


class _OfOneName(TypedDict):
    agent: str
    namesakes: NotRequired[
        Annotated[list[str], Field(description="Other nodes of this name, as `Namespace:Name`.")]
    ]


class NodeDetail(_OfOneName):
    node: Node


class Attributes(_OfOneName):
    name: str
    namespace: str | None
    metadata: dict[str, str]
    metadata_count: int


class Matches(TypedDict):
    agent: str
    pattern: str
    namespace_filter: str | None
    matches: list[Match]
    total_matched: int
    truncated: bool


class Paths(TypedDict):
    agent: str
    source: str
    target: str
    paths: list[Chain]
    truncated: bool


class Problem(TypedDict):
    detail: str
