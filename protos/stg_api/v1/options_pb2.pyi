from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Right(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RIGHT_UNSPECIFIED: _ClassVar[Right]
    RIGHT_READ: _ClassVar[Right]
    RIGHT_WRITE: _ClassVar[Right]
    RIGHT_RUN_SKILLS: _ClassVar[Right]
    RIGHT_ADMIN: _ClassVar[Right]

class Scope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCOPE_UNSPECIFIED: _ClassVar[Scope]
    SCOPE_OWN_AGENTS: _ClassVar[Scope]
    SCOPE_DAEMON: _ClassVar[Scope]
RIGHT_UNSPECIFIED: Right
RIGHT_READ: Right
RIGHT_WRITE: Right
RIGHT_RUN_SKILLS: Right
RIGHT_ADMIN: Right
SCOPE_UNSPECIFIED: Scope
SCOPE_OWN_AGENTS: Scope
SCOPE_DAEMON: Scope
CALL_FIELD_NUMBER: _ClassVar[int]
call: _descriptor.FieldDescriptor

class CallOptions(_message.Message):
    __slots__ = ("right", "writes", "slow", "scope")
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    SLOW_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    right: Right
    writes: bool
    slow: bool
    scope: Scope
    def __init__(self, right: _Optional[_Union[Right, str]] = ..., writes: _Optional[bool] = ..., slow: _Optional[bool] = ..., scope: _Optional[_Union[Scope, str]] = ...) -> None: ...

class Retryable(_message.Message):
    __slots__ = ("request_id",)
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    def __init__(self, request_id: _Optional[str] = ...) -> None: ...
