import datetime

from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from stg_api.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ORDER_UNSPECIFIED: _ClassVar[Order]
    ORDER_WRITTEN: _ClassVar[Order]
    ORDER_OLDEST: _ClassVar[Order]
    ORDER_NEWEST: _ClassVar[Order]
ORDER_UNSPECIFIED: Order
ORDER_WRITTEN: Order
ORDER_OLDEST: Order
ORDER_NEWEST: Order

class GetMemoryRequest(_message.Message):
    __slots__ = ("id", "key")
    ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    id: str
    key: str
    def __init__(self, id: _Optional[str] = ..., key: _Optional[str] = ...) -> None: ...

class GetMemoryResponse(_message.Message):
    __slots__ = ("memory", "revision")
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    memory: _resources_pb2.MemoryItem
    revision: int
    def __init__(self, memory: _Optional[_Union[_resources_pb2.MemoryItem, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class ListMemoriesRequest(_message.Message):
    __slots__ = ("filter", "pattern", "order", "as_of", "page_size", "page_token")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    pattern: str
    order: Order
    as_of: _timestamp_pb2.Timestamp
    page_size: int
    page_token: str
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., pattern: _Optional[str] = ..., order: _Optional[_Union[Order, str]] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListMemoriesResponse(_message.Message):
    __slots__ = ("memories", "next_page_token", "total_size", "revision")
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    next_page_token: str
    total_size: int
    revision: int
    def __init__(self, memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total_size: _Optional[int] = ..., revision: _Optional[int] = ...) -> None: ...

class GetNodeRequest(_message.Message):
    __slots__ = ("name", "limit")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    name: str
    limit: int
    def __init__(self, name: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class GetNodeResponse(_message.Message):
    __slots__ = ("nodes", "revision")
    NODES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    revision: int
    def __init__(self, nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...

class BatchGetNodesRequest(_message.Message):
    __slots__ = ("ids", "outgoing_limit")
    IDS_FIELD_NUMBER: _ClassVar[int]
    OUTGOING_LIMIT_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    outgoing_limit: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., outgoing_limit: _Optional[int] = ...) -> None: ...

class BatchGetNodesResponse(_message.Message):
    __slots__ = ("nodes", "revision")
    NODES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    revision: int
    def __init__(self, nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("concept", "outgoing", "incoming", "episodes", "links")
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    OUTGOING_FIELD_NUMBER: _ClassVar[int]
    INCOMING_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    concept: _resources_pb2.Concept
    outgoing: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    incoming: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    episodes: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    links: _containers.RepeatedCompositeFieldContainer[_resources_pb2.Link]
    def __init__(self, concept: _Optional[_Union[_resources_pb2.Concept, _Mapping]] = ..., outgoing: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., incoming: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., episodes: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., links: _Optional[_Iterable[_Union[_resources_pb2.Link, _Mapping]]] = ...) -> None: ...

class ListConceptsRequest(_message.Message):
    __slots__ = ("contains", "namespace", "attributes", "with_attributes_only", "page_size", "page_token")
    CONTAINS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    WITH_ATTRIBUTES_ONLY_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    contains: str
    namespace: str
    attributes: _struct_pb2.Struct
    with_attributes_only: bool
    page_size: int
    page_token: str
    def __init__(self, contains: _Optional[str] = ..., namespace: _Optional[str] = ..., attributes: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., with_attributes_only: _Optional[bool] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListConceptsResponse(_message.Message):
    __slots__ = ("concepts", "next_page_token", "total_size", "attribute_counts", "revision")
    class AttributeCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    concepts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.Concept]
    next_page_token: str
    total_size: int
    attribute_counts: _containers.ScalarMap[str, int]
    revision: int
    def __init__(self, concepts: _Optional[_Iterable[_Union[_resources_pb2.Concept, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total_size: _Optional[int] = ..., attribute_counts: _Optional[_Mapping[str, int]] = ..., revision: _Optional[int] = ...) -> None: ...

class ListAliasesRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListAliasesResponse(_message.Message):
    __slots__ = ("aliases", "next_page_token")
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    aliases: _containers.RepeatedCompositeFieldContainer[Alias]
    next_page_token: str
    def __init__(self, aliases: _Optional[_Iterable[_Union[Alias, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Alias(_message.Message):
    __slots__ = ("alias", "concept")
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    alias: str
    concept: _resources_pb2.ConceptName
    def __init__(self, alias: _Optional[str] = ..., concept: _Optional[_Union[_resources_pb2.ConceptName, _Mapping]] = ...) -> None: ...

class FindPathsRequest(_message.Message):
    __slots__ = ("source", "target", "max_depth", "limit", "undirected", "include_superseded", "filter", "as_of")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    MAX_DEPTH_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    max_depth: int
    limit: int
    undirected: bool
    include_superseded: bool
    filter: _resources_pb2.Filter
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., max_depth: _Optional[int] = ..., limit: _Optional[int] = ..., undirected: _Optional[bool] = ..., include_superseded: _Optional[bool] = ..., filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class FindPathsResponse(_message.Message):
    __slots__ = ("paths", "truncated", "revision")
    PATHS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    paths: _containers.RepeatedCompositeFieldContainer[Path]
    truncated: bool
    revision: int
    def __init__(self, paths: _Optional[_Iterable[_Union[Path, _Mapping]]] = ..., truncated: _Optional[bool] = ..., revision: _Optional[int] = ...) -> None: ...

class Path(_message.Message):
    __slots__ = ("concepts", "facts", "confidence", "tension")
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    TENSION_FIELD_NUMBER: _ClassVar[int]
    concepts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.ConceptName]
    facts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    confidence: float
    tension: float
    def __init__(self, concepts: _Optional[_Iterable[_Union[_resources_pb2.ConceptName, _Mapping]]] = ..., facts: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., confidence: _Optional[float] = ..., tension: _Optional[float] = ...) -> None: ...

class GetHistoryRequest(_message.Message):
    __slots__ = ("id", "key")
    ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    id: str
    key: str
    def __init__(self, id: _Optional[str] = ..., key: _Optional[str] = ...) -> None: ...

class GetHistoryResponse(_message.Message):
    __slots__ = ("memories", "truncated", "revision")
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    truncated: bool
    revision: int
    def __init__(self, memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., truncated: _Optional[bool] = ..., revision: _Optional[int] = ...) -> None: ...

class ListConflictsRequest(_message.Message):
    __slots__ = ("filter", "page_size", "page_token")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    page_size: int
    page_token: str
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListConflictsResponse(_message.Message):
    __slots__ = ("conflicts", "next_page_token", "total_size")
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    next_page_token: str
    total_size: int
    def __init__(self, conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total_size: _Optional[int] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("field", "facts")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    field: str
    facts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    def __init__(self, field: _Optional[str] = ..., facts: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ...) -> None: ...

class GetStatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatsResponse(_message.Message):
    __slots__ = ("node_count", "edge_count", "fact_count", "episode_count", "concept_count", "state_count", "link_count", "alias_count", "thread_count", "superseded_count", "dormant_count", "pinned_count", "lesson_count", "community_count", "psi", "max_tension", "graph_density", "tick", "revision", "incarnation", "resident_bytes", "change_time")
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    EDGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    FACT_COUNT_FIELD_NUMBER: _ClassVar[int]
    EPISODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_COUNT_FIELD_NUMBER: _ClassVar[int]
    STATE_COUNT_FIELD_NUMBER: _ClassVar[int]
    LINK_COUNT_FIELD_NUMBER: _ClassVar[int]
    ALIAS_COUNT_FIELD_NUMBER: _ClassVar[int]
    THREAD_COUNT_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DORMANT_COUNT_FIELD_NUMBER: _ClassVar[int]
    PINNED_COUNT_FIELD_NUMBER: _ClassVar[int]
    LESSON_COUNT_FIELD_NUMBER: _ClassVar[int]
    COMMUNITY_COUNT_FIELD_NUMBER: _ClassVar[int]
    PSI_FIELD_NUMBER: _ClassVar[int]
    MAX_TENSION_FIELD_NUMBER: _ClassVar[int]
    GRAPH_DENSITY_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    RESIDENT_BYTES_FIELD_NUMBER: _ClassVar[int]
    CHANGE_TIME_FIELD_NUMBER: _ClassVar[int]
    node_count: int
    edge_count: int
    fact_count: int
    episode_count: int
    concept_count: int
    state_count: int
    link_count: int
    alias_count: int
    thread_count: int
    superseded_count: int
    dormant_count: int
    pinned_count: int
    lesson_count: int
    community_count: int
    psi: float
    max_tension: float
    graph_density: float
    tick: int
    revision: int
    incarnation: str
    resident_bytes: int
    change_time: _timestamp_pb2.Timestamp
    def __init__(self, node_count: _Optional[int] = ..., edge_count: _Optional[int] = ..., fact_count: _Optional[int] = ..., episode_count: _Optional[int] = ..., concept_count: _Optional[int] = ..., state_count: _Optional[int] = ..., link_count: _Optional[int] = ..., alias_count: _Optional[int] = ..., thread_count: _Optional[int] = ..., superseded_count: _Optional[int] = ..., dormant_count: _Optional[int] = ..., pinned_count: _Optional[int] = ..., lesson_count: _Optional[int] = ..., community_count: _Optional[int] = ..., psi: _Optional[float] = ..., max_tension: _Optional[float] = ..., graph_density: _Optional[float] = ..., tick: _Optional[int] = ..., revision: _Optional[int] = ..., incarnation: _Optional[str] = ..., resident_bytes: _Optional[int] = ..., change_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetGraphRequest(_message.Message):
    __slots__ = ("filter", "page_size", "page_token")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    page_size: int
    page_token: str
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class GetGraphResponse(_message.Message):
    __slots__ = ("concepts", "next_page_token", "sources", "targets", "confidences", "relations")
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCES_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_FIELD_NUMBER: _ClassVar[int]
    concepts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.ConceptName]
    next_page_token: str
    sources: _containers.RepeatedScalarFieldContainer[int]
    targets: _containers.RepeatedScalarFieldContainer[int]
    confidences: _containers.RepeatedScalarFieldContainer[float]
    relations: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, concepts: _Optional[_Iterable[_Union[_resources_pb2.ConceptName, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., sources: _Optional[_Iterable[int]] = ..., targets: _Optional[_Iterable[int]] = ..., confidences: _Optional[_Iterable[float]] = ..., relations: _Optional[_Iterable[str]] = ...) -> None: ...

class AnalyzeRequest(_message.Message):
    __slots__ = ("filter", "limit")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    limit: int
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., limit: _Optional[int] = ...) -> None: ...

class AnalyzeResponse(_message.Message):
    __slots__ = ("concept_count", "pair_count", "component_count", "largest_component_size", "bridge_count", "hubs", "brokers")
    CONCEPT_COUNT_FIELD_NUMBER: _ClassVar[int]
    PAIR_COUNT_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    LARGEST_COMPONENT_SIZE_FIELD_NUMBER: _ClassVar[int]
    BRIDGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    HUBS_FIELD_NUMBER: _ClassVar[int]
    BROKERS_FIELD_NUMBER: _ClassVar[int]
    concept_count: int
    pair_count: int
    component_count: int
    largest_component_size: int
    bridge_count: int
    hubs: _containers.RepeatedCompositeFieldContainer[Standing]
    brokers: _containers.RepeatedCompositeFieldContainer[Standing]
    def __init__(self, concept_count: _Optional[int] = ..., pair_count: _Optional[int] = ..., component_count: _Optional[int] = ..., largest_component_size: _Optional[int] = ..., bridge_count: _Optional[int] = ..., hubs: _Optional[_Iterable[_Union[Standing, _Mapping]]] = ..., brokers: _Optional[_Iterable[_Union[Standing, _Mapping]]] = ...) -> None: ...

class Standing(_message.Message):
    __slots__ = ("concept", "value")
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    concept: _resources_pb2.ConceptName
    value: float
    def __init__(self, concept: _Optional[_Union[_resources_pb2.ConceptName, _Mapping]] = ..., value: _Optional[float] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("cursor", "changes", "activations", "filter", "min_activation", "namespaces", "nodes")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    MIN_ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    cursor: _resources_pb2.Cursor
    changes: bool
    activations: bool
    filter: _resources_pb2.Filter
    min_activation: float
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, cursor: _Optional[_Union[_resources_pb2.Cursor, _Mapping]] = ..., changes: _Optional[bool] = ..., activations: _Optional[bool] = ..., filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., min_activation: _Optional[float] = ..., namespaces: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("cursor", "change", "activations")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    cursor: _resources_pb2.Cursor
    change: _resources_pb2.Change
    activations: _resources_pb2.Activations
    def __init__(self, cursor: _Optional[_Union[_resources_pb2.Cursor, _Mapping]] = ..., change: _Optional[_Union[_resources_pb2.Change, _Mapping]] = ..., activations: _Optional[_Union[_resources_pb2.Activations, _Mapping]] = ...) -> None: ...
