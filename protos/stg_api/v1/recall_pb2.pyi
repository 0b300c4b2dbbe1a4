import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from stg_api.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Mechanism(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MECHANISM_UNSPECIFIED: _ClassVar[Mechanism]
    MECHANISM_RECENCY: _ClassVar[Mechanism]
    MECHANISM_MULTI_SEED: _ClassVar[Mechanism]
    MECHANISM_CONTEXT_ANCHOR: _ClassVar[Mechanism]
    MECHANISM_EDGE_FALLBACK: _ClassVar[Mechanism]
    MECHANISM_COMMUNITY_FILTER: _ClassVar[Mechanism]
    MECHANISM_GRAVITY: _ClassVar[Mechanism]
    MECHANISM_NAME_CUES: _ClassVar[Mechanism]
    MECHANISM_NAME_LINKS: _ClassVar[Mechanism]
    MECHANISM_THREAD_LINKS: _ClassVar[Mechanism]
    MECHANISM_SPEAKER: _ClassVar[Mechanism]
    MECHANISM_DATE: _ClassVar[Mechanism]
    MECHANISM_USE: _ClassVar[Mechanism]
    MECHANISM_LESSONS: _ClassVar[Mechanism]
    MECHANISM_DENSE: _ClassVar[Mechanism]
    MECHANISM_RELATED_WORDS: _ClassVar[Mechanism]
    MECHANISM_WHOLE_NAMES: _ClassVar[Mechanism]
    MECHANISM_BRIDGES: _ClassVar[Mechanism]
    MECHANISM_OPENING_NAMES: _ClassVar[Mechanism]
    MECHANISM_MANNER: _ClassVar[Mechanism]

class Resolution(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESOLUTION_UNSPECIFIED: _ClassVar[Resolution]
    RESOLUTION_COARSE: _ClassVar[Resolution]
    RESOLUTION_MEDIUM: _ClassVar[Resolution]
    RESOLUTION_FINE: _ClassVar[Resolution]

class ContextFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTEXT_FORMAT_UNSPECIFIED: _ClassVar[ContextFormat]
    CONTEXT_FORMAT_XML: _ClassVar[ContextFormat]
    CONTEXT_FORMAT_TEXT: _ClassVar[ContextFormat]
MECHANISM_UNSPECIFIED: Mechanism
MECHANISM_RECENCY: Mechanism
MECHANISM_MULTI_SEED: Mechanism
MECHANISM_CONTEXT_ANCHOR: Mechanism
MECHANISM_EDGE_FALLBACK: Mechanism
MECHANISM_COMMUNITY_FILTER: Mechanism
MECHANISM_GRAVITY: Mechanism
MECHANISM_NAME_CUES: Mechanism
MECHANISM_NAME_LINKS: Mechanism
MECHANISM_THREAD_LINKS: Mechanism
MECHANISM_SPEAKER: Mechanism
MECHANISM_DATE: Mechanism
MECHANISM_USE: Mechanism
MECHANISM_LESSONS: Mechanism
MECHANISM_DENSE: Mechanism
MECHANISM_RELATED_WORDS: Mechanism
MECHANISM_WHOLE_NAMES: Mechanism
MECHANISM_BRIDGES: Mechanism
MECHANISM_OPENING_NAMES: Mechanism
MECHANISM_MANNER: Mechanism
RESOLUTION_UNSPECIFIED: Resolution
RESOLUTION_COARSE: Resolution
RESOLUTION_MEDIUM: Resolution
RESOLUTION_FINE: Resolution
CONTEXT_FORMAT_UNSPECIFIED: ContextFormat
CONTEXT_FORMAT_XML: ContextFormat
CONTEXT_FORMAT_TEXT: ContextFormat

class RecallRequest(_message.Message):
    __slots__ = ("question", "limit", "concept_limit", "learn", "as_of", "explain", "filter", "min_score", "thread", "disable", "legacy", "resolution", "cues", "rerank", "outline_limit")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_LIMIT_FIELD_NUMBER: _ClassVar[int]
    LEARN_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    DISABLE_FIELD_NUMBER: _ClassVar[int]
    LEGACY_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    CUES_FIELD_NUMBER: _ClassVar[int]
    RERANK_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_LIMIT_FIELD_NUMBER: _ClassVar[int]
    question: str
    limit: int
    concept_limit: int
    learn: bool
    as_of: _timestamp_pb2.Timestamp
    explain: bool
    filter: _resources_pb2.Filter
    min_score: float
    thread: str
    disable: _containers.RepeatedScalarFieldContainer[Mechanism]
    legacy: bool
    resolution: Resolution
    cues: _containers.RepeatedCompositeFieldContainer[ExternalCue]
    rerank: bool
    outline_limit: int
    def __init__(self, question: _Optional[str] = ..., limit: _Optional[int] = ..., concept_limit: _Optional[int] = ..., learn: _Optional[bool] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., explain: _Optional[bool] = ..., filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., min_score: _Optional[float] = ..., thread: _Optional[str] = ..., disable: _Optional[_Iterable[_Union[Mechanism, str]]] = ..., legacy: _Optional[bool] = ..., resolution: _Optional[_Union[Resolution, str]] = ..., cues: _Optional[_Iterable[_Union[ExternalCue, _Mapping]]] = ..., rerank: _Optional[bool] = ..., outline_limit: _Optional[int] = ...) -> None: ...

class ExternalCue(_message.Message):
    __slots__ = ("name", "ids", "weights", "strength")
    NAME_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    name: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    weights: _containers.RepeatedScalarFieldContainer[float]
    strength: float
    def __init__(self, name: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., weights: _Optional[_Iterable[float]] = ..., strength: _Optional[float] = ...) -> None: ...

class RecallResponse(_message.Message):
    __slots__ = ("memories", "concepts", "communities", "revision", "truncated", "seed_count", "activated_count", "concept_count", "outline")
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    SEED_COUNT_FIELD_NUMBER: _ClassVar[int]
    ACTIVATED_COUNT_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_COUNT_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    concepts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.RankedConcept]
    communities: _containers.RepeatedCompositeFieldContainer[_resources_pb2.Community]
    revision: int
    truncated: bool
    seed_count: int
    activated_count: int
    concept_count: int
    outline: Outline
    def __init__(self, memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., concepts: _Optional[_Iterable[_Union[_resources_pb2.RankedConcept, _Mapping]]] = ..., communities: _Optional[_Iterable[_Union[_resources_pb2.Community, _Mapping]]] = ..., revision: _Optional[int] = ..., truncated: _Optional[bool] = ..., seed_count: _Optional[int] = ..., activated_count: _Optional[int] = ..., concept_count: _Optional[int] = ..., outline: _Optional[_Union[Outline, _Mapping]] = ...) -> None: ...

class Outline(_message.Message):
    __slots__ = ("attribute_counts", "fact_counts", "targets", "fact_labels", "labels")
    ATTRIBUTE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    FACT_COUNTS_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    FACT_LABELS_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    attribute_counts: _containers.RepeatedScalarFieldContainer[int]
    fact_counts: _containers.RepeatedScalarFieldContainer[int]
    targets: _containers.RepeatedScalarFieldContainer[str]
    fact_labels: _containers.RepeatedScalarFieldContainer[int]
    labels: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    def __init__(self, attribute_counts: _Optional[_Iterable[int]] = ..., fact_counts: _Optional[_Iterable[int]] = ..., targets: _Optional[_Iterable[str]] = ..., fact_labels: _Optional[_Iterable[int]] = ..., labels: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ...) -> None: ...

class BatchRecallRequest(_message.Message):
    __slots__ = ("requests",)
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[RecallRequest]
    def __init__(self, requests: _Optional[_Iterable[_Union[RecallRequest, _Mapping]]] = ...) -> None: ...

class BatchRecallResponse(_message.Message):
    __slots__ = ("responses",)
    RESPONSES_FIELD_NUMBER: _ClassVar[int]
    responses: _containers.RepeatedCompositeFieldContainer[RecallResponse]
    def __init__(self, responses: _Optional[_Iterable[_Union[RecallResponse, _Mapping]]] = ...) -> None: ...

class PropagateRequest(_message.Message):
    __slots__ = ("recall",)
    RECALL_FIELD_NUMBER: _ClassVar[int]
    recall: RecallRequest
    def __init__(self, recall: _Optional[_Union[RecallRequest, _Mapping]] = ...) -> None: ...

class PropagateResponse(_message.Message):
    __slots__ = ("seeds", "wave", "result")
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    WAVE_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    seeds: Wave
    wave: Wave
    result: RecallResponse
    def __init__(self, seeds: _Optional[_Union[Wave, _Mapping]] = ..., wave: _Optional[_Union[Wave, _Mapping]] = ..., result: _Optional[_Union[RecallResponse, _Mapping]] = ...) -> None: ...

class Wave(_message.Message):
    __slots__ = ("round", "cues", "arrivals")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    CUES_FIELD_NUMBER: _ClassVar[int]
    ARRIVALS_FIELD_NUMBER: _ClassVar[int]
    round: int
    cues: _containers.RepeatedScalarFieldContainer[str]
    arrivals: _containers.RepeatedCompositeFieldContainer[Arrival]
    def __init__(self, round: _Optional[int] = ..., cues: _Optional[_Iterable[str]] = ..., arrivals: _Optional[_Iterable[_Union[Arrival, _Mapping]]] = ...) -> None: ...

class Arrival(_message.Message):
    __slots__ = ("id", "text", "activation", "from_id", "via", "name", "concepts")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    FROM_ID_FIELD_NUMBER: _ClassVar[int]
    VIA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    activation: float
    from_id: str
    via: _resources_pb2.Via
    name: str
    concepts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.ConceptName]
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., activation: _Optional[float] = ..., from_id: _Optional[str] = ..., via: _Optional[_Union[_resources_pb2.Via, str]] = ..., name: _Optional[str] = ..., concepts: _Optional[_Iterable[_Union[_resources_pb2.ConceptName, _Mapping]]] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("query", "limit", "filter")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    query: str
    limit: int
    filter: _resources_pb2.Filter
    def __init__(self, query: _Optional[str] = ..., limit: _Optional[int] = ..., filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("memories", "revision", "truncated")
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    revision: int
    truncated: bool
    def __init__(self, memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., revision: _Optional[int] = ..., truncated: _Optional[bool] = ...) -> None: ...

class GetContextRequest(_message.Message):
    __slots__ = ("recall", "max_chars", "format", "min_activation")
    RECALL_FIELD_NUMBER: _ClassVar[int]
    MAX_CHARS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    MIN_ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    recall: RecallRequest
    max_chars: int
    format: ContextFormat
    min_activation: float
    def __init__(self, recall: _Optional[_Union[RecallRequest, _Mapping]] = ..., max_chars: _Optional[int] = ..., format: _Optional[_Union[ContextFormat, str]] = ..., min_activation: _Optional[float] = ...) -> None: ...

class GetContextResponse(_message.Message):
    __slots__ = ("text", "ids", "truncated", "revision")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    text: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    truncated: bool
    revision: int
    def __init__(self, text: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., truncated: _Optional[bool] = ..., revision: _Optional[int] = ...) -> None: ...
