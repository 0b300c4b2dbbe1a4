import datetime

from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from stg_api.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WriteRequest(_message.Message):
    __slots__ = ("items", "if_revision", "counts_only", "request_id")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    IF_REVISION_FIELD_NUMBER: _ClassVar[int]
    COUNTS_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[WriteItem]
    if_revision: int
    counts_only: bool
    request_id: str
    def __init__(self, items: _Optional[_Iterable[_Union[WriteItem, _Mapping]]] = ..., if_revision: _Optional[int] = ..., counts_only: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class WriteItem(_message.Message):
    __slots__ = ("stl", "fact", "episode", "concept", "state", "link", "time", "key", "replace", "supersedes", "metadata", "sources", "pinned", "origin")
    STL_FIELD_NUMBER: _ClassVar[int]
    FACT_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    stl: str
    fact: FactInput
    episode: EpisodeInput
    concept: ConceptInput
    state: StateInput
    link: LinkInput
    time: _timestamp_pb2.Timestamp
    key: str
    replace: bool
    supersedes: _containers.RepeatedScalarFieldContainer[str]
    metadata: _struct_pb2.Struct
    sources: _containers.RepeatedScalarFieldContainer[str]
    pinned: bool
    origin: str
    def __init__(self, stl: _Optional[str] = ..., fact: _Optional[_Union[FactInput, _Mapping]] = ..., episode: _Optional[_Union[EpisodeInput, _Mapping]] = ..., concept: _Optional[_Union[ConceptInput, _Mapping]] = ..., state: _Optional[_Union[StateInput, _Mapping]] = ..., link: _Optional[_Union[LinkInput, _Mapping]] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., key: _Optional[str] = ..., replace: _Optional[bool] = ..., supersedes: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., sources: _Optional[_Iterable[str]] = ..., pinned: _Optional[bool] = ..., origin: _Optional[str] = ...) -> None: ...

class FactInput(_message.Message):
    __slots__ = ("source", "source_namespace", "target", "target_namespace", "relation", "confidence", "modifiers")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    TARGET_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    source: str
    source_namespace: str
    target: str
    target_namespace: str
    relation: str
    confidence: float
    modifiers: _struct_pb2.Struct
    def __init__(self, source: _Optional[str] = ..., source_namespace: _Optional[str] = ..., target: _Optional[str] = ..., target_namespace: _Optional[str] = ..., relation: _Optional[str] = ..., confidence: _Optional[float] = ..., modifiers: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class EpisodeInput(_message.Message):
    __slots__ = ("text", "speaker", "thread", "about")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    text: str
    speaker: str
    thread: str
    about: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., speaker: _Optional[str] = ..., thread: _Optional[str] = ..., about: _Optional[_Iterable[str]] = ...) -> None: ...

class ConceptInput(_message.Message):
    __slots__ = ("name", "namespace", "definition", "aliases", "attributes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    name: str
    namespace: str
    definition: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    attributes: _struct_pb2.Struct
    def __init__(self, name: _Optional[str] = ..., namespace: _Optional[str] = ..., definition: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., attributes: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class StateInput(_message.Message):
    __slots__ = ("valence", "arousal")
    VALENCE_FIELD_NUMBER: _ClassVar[int]
    AROUSAL_FIELD_NUMBER: _ClassVar[int]
    valence: float
    arousal: float
    def __init__(self, valence: _Optional[float] = ..., arousal: _Optional[float] = ...) -> None: ...

class LinkInput(_message.Message):
    __slots__ = ("source", "target", "weight")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    source: NodeRef
    target: NodeRef
    weight: float
    def __init__(self, source: _Optional[_Union[NodeRef, _Mapping]] = ..., target: _Optional[_Union[NodeRef, _Mapping]] = ..., weight: _Optional[float] = ...) -> None: ...

class NodeRef(_message.Message):
    __slots__ = ("node", "item")
    NODE_FIELD_NUMBER: _ClassVar[int]
    ITEM_FIELD_NUMBER: _ClassVar[int]
    node: str
    item: int
    def __init__(self, node: _Optional[str] = ..., item: _Optional[int] = ...) -> None: ...

class WriteResponse(_message.Message):
    __slots__ = ("results", "revision", "skipped", "result_count", "created_count")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    RESULT_COUNT_FIELD_NUMBER: _ClassVar[int]
    CREATED_COUNT_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[WriteResult]
    revision: int
    skipped: _containers.RepeatedCompositeFieldContainer[SkippedLines]
    result_count: int
    created_count: int
    def __init__(self, results: _Optional[_Iterable[_Union[WriteResult, _Mapping]]] = ..., revision: _Optional[int] = ..., skipped: _Optional[_Iterable[_Union[SkippedLines, _Mapping]]] = ..., result_count: _Optional[int] = ..., created_count: _Optional[int] = ...) -> None: ...

class WriteResult(_message.Message):
    __slots__ = ("id", "created", "superseded", "superseded_by", "erased", "namesakes", "item")
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_BY_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    NAMESAKES_FIELD_NUMBER: _ClassVar[int]
    ITEM_FIELD_NUMBER: _ClassVar[int]
    id: str
    created: bool
    superseded: _containers.RepeatedScalarFieldContainer[str]
    superseded_by: str
    erased: _containers.RepeatedScalarFieldContainer[str]
    namesakes: _containers.RepeatedScalarFieldContainer[str]
    item: int
    def __init__(self, id: _Optional[str] = ..., created: _Optional[bool] = ..., superseded: _Optional[_Iterable[str]] = ..., superseded_by: _Optional[str] = ..., erased: _Optional[_Iterable[str]] = ..., namesakes: _Optional[_Iterable[str]] = ..., item: _Optional[int] = ...) -> None: ...

class SkippedLines(_message.Message):
    __slots__ = ("item", "first_line", "last_line")
    ITEM_FIELD_NUMBER: _ClassVar[int]
    FIRST_LINE_FIELD_NUMBER: _ClassVar[int]
    LAST_LINE_FIELD_NUMBER: _ClassVar[int]
    item: int
    first_line: int
    last_line: int
    def __init__(self, item: _Optional[int] = ..., first_line: _Optional[int] = ..., last_line: _Optional[int] = ...) -> None: ...

class WriteInPartsRequest(_message.Message):
    __slots__ = ("part", "last")
    PART_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    part: bytes
    last: bool
    def __init__(self, part: _Optional[bytes] = ..., last: _Optional[bool] = ...) -> None: ...

class WriteInPartsResponse(_message.Message):
    __slots__ = ("response",)
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    response: bytes
    def __init__(self, response: _Optional[bytes] = ...) -> None: ...

class MergeRequest(_message.Message):
    __slots__ = ("stl", "id", "modifiers", "request_id")
    STL_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    stl: str
    id: str
    modifiers: _struct_pb2.Struct
    request_id: str
    def __init__(self, stl: _Optional[str] = ..., id: _Optional[str] = ..., modifiers: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class MergeResponse(_message.Message):
    __slots__ = ("ids", "revision")
    IDS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    revision: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., revision: _Optional[int] = ...) -> None: ...

class PinRequest(_message.Message):
    __slots__ = ("ids", "unpin", "request_id")
    IDS_FIELD_NUMBER: _ClassVar[int]
    UNPIN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    unpin: bool
    request_id: str
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., unpin: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class PinResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class AddAliasRequest(_message.Message):
    __slots__ = ("alias", "concept", "request_id")
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    alias: str
    concept: str
    request_id: str
    def __init__(self, alias: _Optional[str] = ..., concept: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class AddAliasResponse(_message.Message):
    __slots__ = ("concept_id", "revision")
    CONCEPT_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    concept_id: str
    revision: int
    def __init__(self, concept_id: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class RemoveAliasRequest(_message.Message):
    __slots__ = ("alias", "request_id")
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    alias: str
    request_id: str
    def __init__(self, alias: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class RemoveAliasResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class ForgetRequest(_message.Message):
    __slots__ = ("filter", "dry_run", "request_id")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    dry_run: bool
    request_id: str
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., dry_run: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class ForgetResponse(_message.Message):
    __slots__ = ("ids", "concept_ids", "kept_ids", "memories", "revision")
    IDS_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_IDS_FIELD_NUMBER: _ClassVar[int]
    KEPT_IDS_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    concept_ids: _containers.RepeatedScalarFieldContainer[str]
    kept_ids: _containers.RepeatedScalarFieldContainer[str]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    revision: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., concept_ids: _Optional[_Iterable[str]] = ..., kept_ids: _Optional[_Iterable[str]] = ..., memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...
