from stg_api.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReinforceRequest(_message.Message):
    __slots__ = ("question", "useful", "useless", "request_id")
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    USEFUL_FIELD_NUMBER: _ClassVar[int]
    USELESS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    question: str
    useful: _containers.RepeatedScalarFieldContainer[str]
    useless: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    def __init__(self, question: _Optional[str] = ..., useful: _Optional[_Iterable[str]] = ..., useless: _Optional[_Iterable[str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class ReinforceResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class SelectRequest(_message.Message):
    __slots__ = ("nodes", "positions", "thread", "question", "request_id")
    NODES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    positions: _containers.RepeatedScalarFieldContainer[int]
    thread: str
    question: str
    request_id: str
    def __init__(self, nodes: _Optional[_Iterable[str]] = ..., positions: _Optional[_Iterable[int]] = ..., thread: _Optional[str] = ..., question: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class SelectResponse(_message.Message):
    __slots__ = ("ids", "revision")
    IDS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    revision: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., revision: _Optional[int] = ...) -> None: ...

class LearnPathRequest(_message.Message):
    __slots__ = ("concepts", "strength", "request_id")
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    concepts: _containers.RepeatedScalarFieldContainer[str]
    strength: float
    request_id: str
    def __init__(self, concepts: _Optional[_Iterable[str]] = ..., strength: _Optional[float] = ..., request_id: _Optional[str] = ...) -> None: ...

class LearnPathResponse(_message.Message):
    __slots__ = ("changes", "revision")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[SalienceChange]
    revision: int
    def __init__(self, changes: _Optional[_Iterable[_Union[SalienceChange, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...

class CoactivateRequest(_message.Message):
    __slots__ = ("activations", "strengthen_rate", "weaken_rate", "activation_threshold", "weaken_activation_threshold", "request_id")
    class ActivationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    STRENGTHEN_RATE_FIELD_NUMBER: _ClassVar[int]
    WEAKEN_RATE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    WEAKEN_ACTIVATION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    activations: _containers.ScalarMap[str, float]
    strengthen_rate: float
    weaken_rate: float
    activation_threshold: float
    weaken_activation_threshold: float
    request_id: str
    def __init__(self, activations: _Optional[_Mapping[str, float]] = ..., strengthen_rate: _Optional[float] = ..., weaken_rate: _Optional[float] = ..., activation_threshold: _Optional[float] = ..., weaken_activation_threshold: _Optional[float] = ..., request_id: _Optional[str] = ...) -> None: ...

class CoactivateResponse(_message.Message):
    __slots__ = ("changes", "revision")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[SalienceChange]
    revision: int
    def __init__(self, changes: _Optional[_Iterable[_Union[SalienceChange, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...

class SalienceChange(_message.Message):
    __slots__ = ("id", "source_id", "target_id", "old_salience", "new_salience")
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_ID_FIELD_NUMBER: _ClassVar[int]
    OLD_SALIENCE_FIELD_NUMBER: _ClassVar[int]
    NEW_SALIENCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    source_id: str
    target_id: str
    old_salience: float
    new_salience: float
    def __init__(self, id: _Optional[str] = ..., source_id: _Optional[str] = ..., target_id: _Optional[str] = ..., old_salience: _Optional[float] = ..., new_salience: _Optional[float] = ...) -> None: ...

class StimulateRequest(_message.Message):
    __slots__ = ("node", "force", "request_id")
    NODE_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    node: str
    force: float
    request_id: str
    def __init__(self, node: _Optional[str] = ..., force: _Optional[float] = ..., request_id: _Optional[str] = ...) -> None: ...

class StimulateResponse(_message.Message):
    __slots__ = ("reached", "truncated", "revision")
    REACHED_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    reached: _containers.RepeatedCompositeFieldContainer[Stimulus]
    truncated: bool
    revision: int
    def __init__(self, reached: _Optional[_Iterable[_Union[Stimulus, _Mapping]]] = ..., truncated: _Optional[bool] = ..., revision: _Optional[int] = ...) -> None: ...

class Stimulus(_message.Message):
    __slots__ = ("id", "force", "activation", "stability")
    ID_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    STABILITY_FIELD_NUMBER: _ClassVar[int]
    id: str
    force: float
    activation: float
    stability: float
    def __init__(self, id: _Optional[str] = ..., force: _Optional[float] = ..., activation: _Optional[float] = ..., stability: _Optional[float] = ...) -> None: ...

class TickRequest(_message.Message):
    __slots__ = ("count", "request_id")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    count: int
    request_id: str
    def __init__(self, count: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class TickResponse(_message.Message):
    __slots__ = ("tick", "revision")
    TICK_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    tick: int
    revision: int
    def __init__(self, tick: _Optional[int] = ..., revision: _Optional[int] = ...) -> None: ...

class DreamRequest(_message.Message):
    __slots__ = ("dry_run", "request_id")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    request_id: str
    def __init__(self, dry_run: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class DreamResponse(_message.Message):
    __slots__ = ("promoted_count", "pruned_count", "erased_count", "promoted_ids", "pruned_ids", "erased_ids", "washed", "revision")
    PROMOTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    PRUNED_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERASED_COUNT_FIELD_NUMBER: _ClassVar[int]
    PROMOTED_IDS_FIELD_NUMBER: _ClassVar[int]
    PRUNED_IDS_FIELD_NUMBER: _ClassVar[int]
    ERASED_IDS_FIELD_NUMBER: _ClassVar[int]
    WASHED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    promoted_count: int
    pruned_count: int
    erased_count: int
    promoted_ids: _containers.RepeatedScalarFieldContainer[str]
    pruned_ids: _containers.RepeatedScalarFieldContainer[str]
    erased_ids: _containers.RepeatedScalarFieldContainer[str]
    washed: bool
    revision: int
    def __init__(self, promoted_count: _Optional[int] = ..., pruned_count: _Optional[int] = ..., erased_count: _Optional[int] = ..., promoted_ids: _Optional[_Iterable[str]] = ..., pruned_ids: _Optional[_Iterable[str]] = ..., erased_ids: _Optional[_Iterable[str]] = ..., washed: _Optional[bool] = ..., revision: _Optional[int] = ...) -> None: ...

class PruneRequest(_message.Message):
    __slots__ = ("unused_days", "dry_run", "request_id")
    UNUSED_DAYS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    unused_days: float
    dry_run: bool
    request_id: str
    def __init__(self, unused_days: _Optional[float] = ..., dry_run: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class PruneResponse(_message.Message):
    __slots__ = ("pruned_count", "pruned_ids", "revision")
    PRUNED_COUNT_FIELD_NUMBER: _ClassVar[int]
    PRUNED_IDS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    pruned_count: int
    pruned_ids: _containers.RepeatedScalarFieldContainer[str]
    revision: int
    def __init__(self, pruned_count: _Optional[int] = ..., pruned_ids: _Optional[_Iterable[str]] = ..., revision: _Optional[int] = ...) -> None: ...

class PurgeRequest(_message.Message):
    __slots__ = ("filter", "dry_run", "request_id")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    filter: _resources_pb2.Filter
    dry_run: bool
    request_id: str
    def __init__(self, filter: _Optional[_Union[_resources_pb2.Filter, _Mapping]] = ..., dry_run: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class PurgeResponse(_message.Message):
    __slots__ = ("ids", "memories", "revision")
    IDS_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    memories: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    revision: int
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., memories: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., revision: _Optional[int] = ...) -> None: ...
