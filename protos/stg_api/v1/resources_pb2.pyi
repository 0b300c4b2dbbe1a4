import datetime

from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KIND_UNSPECIFIED: _ClassVar[Kind]
    KIND_FACT: _ClassVar[Kind]
    KIND_EPISODE: _ClassVar[Kind]
    KIND_CONCEPT: _ClassVar[Kind]
    KIND_STATE: _ClassVar[Kind]

class CueKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CUE_KIND_UNSPECIFIED: _ClassVar[CueKind]
    CUE_KIND_TERM: _ClassVar[CueKind]
    CUE_KIND_NAME: _ClassVar[CueKind]
    CUE_KIND_SPEAKER: _ClassVar[CueKind]
    CUE_KIND_DATE: _ClassVar[CueKind]
    CUE_KIND_EXTERNAL: _ClassVar[CueKind]

class Via(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VIA_UNSPECIFIED: _ClassVar[Via]
    VIA_CUE: _ClassVar[Via]
    VIA_NAME: _ClassVar[Via]
    VIA_THREAD: _ClassVar[Via]
    VIA_LINK: _ClassVar[Via]
    VIA_SUCCESSOR: _ClassVar[Via]

class Effect(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EFFECT_UNSPECIFIED: _ClassVar[Effect]
    EFFECT_CREATED: _ClassVar[Effect]
    EFFECT_UPDATED: _ClassVar[Effect]
    EFFECT_SUPERSEDED: _ClassVar[Effect]
    EFFECT_PRUNED: _ClassVar[Effect]
    EFFECT_ERASED: _ClassVar[Effect]

class Cause(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAUSE_UNSPECIFIED: _ClassVar[Cause]
    CAUSE_RECALLED: _ClassVar[Cause]
    CAUSE_STIMULATED: _ClassVar[Cause]
    CAUSE_FADED: _ClassVar[Cause]
    CAUSE_DREAMT: _ClassVar[Cause]
KIND_UNSPECIFIED: Kind
KIND_FACT: Kind
KIND_EPISODE: Kind
KIND_CONCEPT: Kind
KIND_STATE: Kind
CUE_KIND_UNSPECIFIED: CueKind
CUE_KIND_TERM: CueKind
CUE_KIND_NAME: CueKind
CUE_KIND_SPEAKER: CueKind
CUE_KIND_DATE: CueKind
CUE_KIND_EXTERNAL: CueKind
VIA_UNSPECIFIED: Via
VIA_CUE: Via
VIA_NAME: Via
VIA_THREAD: Via
VIA_LINK: Via
VIA_SUCCESSOR: Via
EFFECT_UNSPECIFIED: Effect
EFFECT_CREATED: Effect
EFFECT_UPDATED: Effect
EFFECT_SUPERSEDED: Effect
EFFECT_PRUNED: Effect
EFFECT_ERASED: Effect
CAUSE_UNSPECIFIED: Cause
CAUSE_RECALLED: Cause
CAUSE_STIMULATED: Cause
CAUSE_FADED: Cause
CAUSE_DREAMT: Cause

class MemoryItem(_message.Message):
    __slots__ = ("id", "kind", "text", "score", "time", "create_time", "confidence", "salience", "activation", "stability", "superseded_by", "dormant", "pinned", "key", "metadata", "sources", "origin", "agent", "source", "relation", "target", "modifiers", "event_edge", "speaker", "thread", "about", "concept", "definition", "attributes", "valence", "arousal", "explanation")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SALIENCE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    STABILITY_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_BY_FIELD_NUMBER: _ClassVar[int]
    DORMANT_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    EVENT_EDGE_FIELD_NUMBER: _ClassVar[int]
    SPEAKER_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    CONCEPT_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    VALENCE_FIELD_NUMBER: _ClassVar[int]
    AROUSAL_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: Kind
    text: str
    score: float
    time: _timestamp_pb2.Timestamp
    create_time: _timestamp_pb2.Timestamp
    confidence: float
    salience: float
    activation: float
    stability: float
    superseded_by: str
    dormant: bool
    pinned: bool
    key: str
    metadata: _struct_pb2.Struct
    sources: _containers.RepeatedScalarFieldContainer[str]
    origin: str
    agent: str
    source: ConceptName
    relation: str
    target: ConceptName
    modifiers: _struct_pb2.Struct
    event_edge: bool
    speaker: str
    thread: str
    about: _containers.RepeatedCompositeFieldContainer[ConceptName]
    concept: ConceptName
    definition: str
    attributes: _struct_pb2.Struct
    valence: float
    arousal: float
    explanation: Explanation
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[Kind, str]] = ..., text: _Optional[str] = ..., score: _Optional[float] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., confidence: _Optional[float] = ..., salience: _Optional[float] = ..., activation: _Optional[float] = ..., stability: _Optional[float] = ..., superseded_by: _Optional[str] = ..., dormant: _Optional[bool] = ..., pinned: _Optional[bool] = ..., key: _Optional[str] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., sources: _Optional[_Iterable[str]] = ..., origin: _Optional[str] = ..., agent: _Optional[str] = ..., source: _Optional[_Union[ConceptName, _Mapping]] = ..., relation: _Optional[str] = ..., target: _Optional[_Union[ConceptName, _Mapping]] = ..., modifiers: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., event_edge: _Optional[bool] = ..., speaker: _Optional[str] = ..., thread: _Optional[str] = ..., about: _Optional[_Iterable[_Union[ConceptName, _Mapping]]] = ..., concept: _Optional[_Union[ConceptName, _Mapping]] = ..., definition: _Optional[str] = ..., attributes: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., valence: _Optional[float] = ..., arousal: _Optional[float] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ...) -> None: ...

class ConceptName(_message.Message):
    __slots__ = ("id", "name", "namespace")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    namespace: str
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., namespace: _Optional[str] = ...) -> None: ...

class Concept(_message.Message):
    __slots__ = ("id", "name", "namespace", "definition", "aliases", "attributes", "activation", "stability", "tension", "elevation", "communities", "outgoing_count", "incoming_count", "pinned")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    STABILITY_FIELD_NUMBER: _ClassVar[int]
    TENSION_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_FIELD_NUMBER: _ClassVar[int]
    COMMUNITIES_FIELD_NUMBER: _ClassVar[int]
    OUTGOING_COUNT_FIELD_NUMBER: _ClassVar[int]
    INCOMING_COUNT_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    namespace: str
    definition: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    attributes: _struct_pb2.Struct
    activation: float
    stability: float
    tension: float
    elevation: float
    communities: _containers.RepeatedScalarFieldContainer[int]
    outgoing_count: int
    incoming_count: int
    pinned: bool
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., namespace: _Optional[str] = ..., definition: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., attributes: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., activation: _Optional[float] = ..., stability: _Optional[float] = ..., tension: _Optional[float] = ..., elevation: _Optional[float] = ..., communities: _Optional[_Iterable[int]] = ..., outgoing_count: _Optional[int] = ..., incoming_count: _Optional[int] = ..., pinned: _Optional[bool] = ...) -> None: ...

class RankedConcept(_message.Message):
    __slots__ = ("id", "name", "namespace", "score", "seed", "community", "explanation")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    COMMUNITY_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    namespace: str
    score: float
    seed: bool
    community: int
    explanation: Explanation
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., namespace: _Optional[str] = ..., score: _Optional[float] = ..., seed: _Optional[bool] = ..., community: _Optional[int] = ..., explanation: _Optional[_Union[Explanation, _Mapping]] = ...) -> None: ...

class Community(_message.Message):
    __slots__ = ("id", "name", "score", "concepts", "folded")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    FOLDED_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    score: float
    concepts: _containers.RepeatedScalarFieldContainer[int]
    folded: bool
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., score: _Optional[float] = ..., concepts: _Optional[_Iterable[int]] = ..., folded: _Optional[bool] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("cues", "priors")
    CUES_FIELD_NUMBER: _ClassVar[int]
    PRIORS_FIELD_NUMBER: _ClassVar[int]
    cues: _containers.RepeatedCompositeFieldContainer[CueShare]
    priors: _containers.RepeatedCompositeFieldContainer[PriorShare]
    def __init__(self, cues: _Optional[_Iterable[_Union[CueShare, _Mapping]]] = ..., priors: _Optional[_Iterable[_Union[PriorShare, _Mapping]]] = ...) -> None: ...

class CueShare(_message.Message):
    __slots__ = ("cue", "kind", "share", "path")
    CUE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    cue: str
    kind: CueKind
    share: float
    path: _containers.RepeatedCompositeFieldContainer[Step]
    def __init__(self, cue: _Optional[str] = ..., kind: _Optional[_Union[CueKind, str]] = ..., share: _Optional[float] = ..., path: _Optional[_Iterable[_Union[Step, _Mapping]]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("id", "via", "name")
    ID_FIELD_NUMBER: _ClassVar[int]
    VIA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    id: str
    via: Via
    name: str
    def __init__(self, id: _Optional[str] = ..., via: _Optional[_Union[Via, str]] = ..., name: _Optional[str] = ...) -> None: ...

class PriorShare(_message.Message):
    __slots__ = ("prior", "share")
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    prior: str
    share: float
    def __init__(self, prior: _Optional[str] = ..., share: _Optional[float] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("source_id", "target_id", "weight")
    SOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_ID_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    source_id: str
    target_id: str
    weight: float
    def __init__(self, source_id: _Optional[str] = ..., target_id: _Optional[str] = ..., weight: _Optional[float] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("ids", "kinds", "keys", "key_prefix", "concepts", "namespaces", "relations", "speakers", "threads", "sources", "metadata", "start_time", "end_time", "pinned", "superseded", "dormant", "min_confidence", "max_salience", "start_create_time", "end_create_time")
    IDS_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    KEY_PREFIX_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_FIELD_NUMBER: _ClassVar[int]
    SPEAKERS_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_FIELD_NUMBER: _ClassVar[int]
    DORMANT_FIELD_NUMBER: _ClassVar[int]
    MIN_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    MAX_SALIENCE_FIELD_NUMBER: _ClassVar[int]
    START_CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    END_CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    kinds: _containers.RepeatedScalarFieldContainer[Kind]
    keys: _containers.RepeatedScalarFieldContainer[str]
    key_prefix: str
    concepts: _containers.RepeatedScalarFieldContainer[str]
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    relations: _containers.RepeatedScalarFieldContainer[str]
    speakers: _containers.RepeatedScalarFieldContainer[str]
    threads: _containers.RepeatedScalarFieldContainer[str]
    sources: _containers.RepeatedScalarFieldContainer[str]
    metadata: _struct_pb2.Struct
    start_time: _timestamp_pb2.Timestamp
    end_time: _timestamp_pb2.Timestamp
    pinned: bool
    superseded: bool
    dormant: bool
    min_confidence: float
    max_salience: float
    start_create_time: _timestamp_pb2.Timestamp
    end_create_time: _timestamp_pb2.Timestamp
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., kinds: _Optional[_Iterable[_Union[Kind, str]]] = ..., keys: _Optional[_Iterable[str]] = ..., key_prefix: _Optional[str] = ..., concepts: _Optional[_Iterable[str]] = ..., namespaces: _Optional[_Iterable[str]] = ..., relations: _Optional[_Iterable[str]] = ..., speakers: _Optional[_Iterable[str]] = ..., threads: _Optional[_Iterable[str]] = ..., sources: _Optional[_Iterable[str]] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., pinned: _Optional[bool] = ..., superseded: _Optional[bool] = ..., dormant: _Optional[bool] = ..., min_confidence: _Optional[float] = ..., max_salience: _Optional[float] = ..., start_create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., end_create_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ("decay_rate", "tick_s", "manual_ticks", "single_valued", "recency_half_life_days", "dormant_after_days", "retention_days", "active_threshold", "dream_interval_s", "reweight_interval_s", "gravity_interval_s", "decay_interval_s", "embedding_model", "rerank_model")
    DECAY_RATE_FIELD_NUMBER: _ClassVar[int]
    TICK_S_FIELD_NUMBER: _ClassVar[int]
    MANUAL_TICKS_FIELD_NUMBER: _ClassVar[int]
    SINGLE_VALUED_FIELD_NUMBER: _ClassVar[int]
    RECENCY_HALF_LIFE_DAYS_FIELD_NUMBER: _ClassVar[int]
    DORMANT_AFTER_DAYS_FIELD_NUMBER: _ClassVar[int]
    RETENTION_DAYS_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    DREAM_INTERVAL_S_FIELD_NUMBER: _ClassVar[int]
    REWEIGHT_INTERVAL_S_FIELD_NUMBER: _ClassVar[int]
    GRAVITY_INTERVAL_S_FIELD_NUMBER: _ClassVar[int]
    DECAY_INTERVAL_S_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_MODEL_FIELD_NUMBER: _ClassVar[int]
    RERANK_MODEL_FIELD_NUMBER: _ClassVar[int]
    decay_rate: float
    tick_s: float
    manual_ticks: bool
    single_valued: Names
    recency_half_life_days: float
    dormant_after_days: float
    retention_days: float
    active_threshold: float
    dream_interval_s: float
    reweight_interval_s: float
    gravity_interval_s: float
    decay_interval_s: float
    embedding_model: str
    rerank_model: str
    def __init__(self, decay_rate: _Optional[float] = ..., tick_s: _Optional[float] = ..., manual_ticks: _Optional[bool] = ..., single_valued: _Optional[_Union[Names, _Mapping]] = ..., recency_half_life_days: _Optional[float] = ..., dormant_after_days: _Optional[float] = ..., retention_days: _Optional[float] = ..., active_threshold: _Optional[float] = ..., dream_interval_s: _Optional[float] = ..., reweight_interval_s: _Optional[float] = ..., gravity_interval_s: _Optional[float] = ..., decay_interval_s: _Optional[float] = ..., embedding_model: _Optional[str] = ..., rerank_model: _Optional[str] = ...) -> None: ...

class Names(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class Cursor(_message.Message):
    __slots__ = ("incarnation", "revision", "offset")
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    incarnation: str
    revision: int
    offset: int
    def __init__(self, incarnation: _Optional[str] = ..., revision: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("revision", "commit_time", "call", "items", "partial")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    COMMIT_TIME_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    revision: int
    commit_time: _timestamp_pb2.Timestamp
    call: str
    items: _containers.RepeatedCompositeFieldContainer[ChangedItem]
    partial: bool
    def __init__(self, revision: _Optional[int] = ..., commit_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., call: _Optional[str] = ..., items: _Optional[_Iterable[_Union[ChangedItem, _Mapping]]] = ..., partial: _Optional[bool] = ...) -> None: ...

class ChangedItem(_message.Message):
    __slots__ = ("id", "effect", "memory")
    ID_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    id: str
    effect: Effect
    memory: MemoryItem
    def __init__(self, id: _Optional[str] = ..., effect: _Optional[_Union[Effect, str]] = ..., memory: _Optional[_Union[MemoryItem, _Mapping]] = ...) -> None: ...

class Activation(_message.Message):
    __slots__ = ("id", "cause", "activation", "text", "concepts")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    cause: Cause
    activation: float
    text: str
    concepts: _containers.RepeatedCompositeFieldContainer[ConceptName]
    def __init__(self, id: _Optional[str] = ..., cause: _Optional[_Union[Cause, str]] = ..., activation: _Optional[float] = ..., text: _Optional[str] = ..., concepts: _Optional[_Iterable[_Union[ConceptName, _Mapping]]] = ...) -> None: ...

class Activations(_message.Message):
    __slots__ = ("activations", "missed")
    ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    activations: _containers.RepeatedCompositeFieldContainer[Activation]
    missed: int
    def __init__(self, activations: _Optional[_Iterable[_Union[Activation, _Mapping]]] = ..., missed: _Optional[int] = ...) -> None: ...
