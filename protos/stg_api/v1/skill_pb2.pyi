import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from stg_api.v1 import options_pb2 as _options_pb2
from stg_api.v1 import resources_pb2 as _resources_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SkillOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SKILL_OUTCOME_UNSPECIFIED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_SUCCEEDED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_FAILED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_TIMED_OUT: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_TRUNCATED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_CANCELLED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_RUNNING: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_INTERRUPTED: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_DRY_RUN: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_NOT_FOUND: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_AMBIGUOUS: _ClassVar[SkillOutcome]
    SKILL_OUTCOME_REFUSED: _ClassVar[SkillOutcome]
SKILL_OUTCOME_UNSPECIFIED: SkillOutcome
SKILL_OUTCOME_SUCCEEDED: SkillOutcome
SKILL_OUTCOME_FAILED: SkillOutcome
SKILL_OUTCOME_TIMED_OUT: SkillOutcome
SKILL_OUTCOME_TRUNCATED: SkillOutcome
SKILL_OUTCOME_CANCELLED: SkillOutcome
SKILL_OUTCOME_RUNNING: SkillOutcome
SKILL_OUTCOME_INTERRUPTED: SkillOutcome
SKILL_OUTCOME_DRY_RUN: SkillOutcome
SKILL_OUTCOME_NOT_FOUND: SkillOutcome
SKILL_OUTCOME_AMBIGUOUS: SkillOutcome
SKILL_OUTCOME_REFUSED: SkillOutcome

class Skill(_message.Message):
    __slots__ = ("name", "fact_id", "target", "path", "interpreter", "description", "args_template", "timeout_s", "executable", "stl_io", "rival_fact_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FACT_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    INTERPRETER_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ARGS_TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_S_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    STL_IO_FIELD_NUMBER: _ClassVar[int]
    RIVAL_FACT_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    fact_id: str
    target: str
    path: str
    interpreter: str
    description: str
    args_template: str
    timeout_s: float
    executable: bool
    stl_io: bool
    rival_fact_id: str
    def __init__(self, name: _Optional[str] = ..., fact_id: _Optional[str] = ..., target: _Optional[str] = ..., path: _Optional[str] = ..., interpreter: _Optional[str] = ..., description: _Optional[str] = ..., args_template: _Optional[str] = ..., timeout_s: _Optional[float] = ..., executable: _Optional[bool] = ..., stl_io: _Optional[bool] = ..., rival_fact_id: _Optional[str] = ...) -> None: ...

class SkillRun(_message.Message):
    __slots__ = ("id", "start_time", "skill", "fact_id", "target", "path", "interpreter", "args", "omitted_args", "outcome", "exit_code", "elapsed_s", "stdout_bytes", "stderr_bytes", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    FACT_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    INTERPRETER_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    OMITTED_ARGS_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    ELAPSED_S_FIELD_NUMBER: _ClassVar[int]
    STDOUT_BYTES_FIELD_NUMBER: _ClassVar[int]
    STDERR_BYTES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: str
    start_time: _timestamp_pb2.Timestamp
    skill: str
    fact_id: str
    target: str
    path: str
    interpreter: str
    args: _containers.RepeatedScalarFieldContainer[str]
    omitted_args: int
    outcome: SkillOutcome
    exit_code: int
    elapsed_s: float
    stdout_bytes: int
    stderr_bytes: int
    error: str
    def __init__(self, id: _Optional[str] = ..., start_time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., skill: _Optional[str] = ..., fact_id: _Optional[str] = ..., target: _Optional[str] = ..., path: _Optional[str] = ..., interpreter: _Optional[str] = ..., args: _Optional[_Iterable[str]] = ..., omitted_args: _Optional[int] = ..., outcome: _Optional[_Union[SkillOutcome, str]] = ..., exit_code: _Optional[int] = ..., elapsed_s: _Optional[float] = ..., stdout_bytes: _Optional[int] = ..., stderr_bytes: _Optional[int] = ..., error: _Optional[str] = ...) -> None: ...

class SkillResult(_message.Message):
    __slots__ = ("run", "stdout", "stderr")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    run: SkillRun
    stdout: bytes
    stderr: bytes
    def __init__(self, run: _Optional[_Union[SkillRun, _Mapping]] = ..., stdout: _Optional[bytes] = ..., stderr: _Optional[bytes] = ...) -> None: ...

class SkillRuns(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[SkillRun]
    def __init__(self, runs: _Optional[_Iterable[_Union[SkillRun, _Mapping]]] = ...) -> None: ...

class SkillServiceListRequest(_message.Message):
    __slots__ = ("contains", "page_size", "page_token")
    CONTAINS_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    contains: str
    page_size: int
    page_token: str
    def __init__(self, contains: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class SkillServiceListResponse(_message.Message):
    __slots__ = ("skills", "next_page_token")
    SKILLS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    skills: _containers.RepeatedCompositeFieldContainer[Skill]
    next_page_token: str
    def __init__(self, skills: _Optional[_Iterable[_Union[Skill, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class SkillServiceGetRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class SkillServiceGetResponse(_message.Message):
    __slots__ = ("skill", "facts", "runs")
    SKILL_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    skill: Skill
    facts: _containers.RepeatedCompositeFieldContainer[_resources_pb2.MemoryItem]
    runs: _containers.RepeatedCompositeFieldContainer[SkillRun]
    def __init__(self, skill: _Optional[_Union[Skill, _Mapping]] = ..., facts: _Optional[_Iterable[_Union[_resources_pb2.MemoryItem, _Mapping]]] = ..., runs: _Optional[_Iterable[_Union[SkillRun, _Mapping]]] = ...) -> None: ...

class SkillServiceConfigureRequest(_message.Message):
    __slots__ = ("name", "fact_id", "executable", "path", "interpreter", "args_template", "timeout_s", "stl_io", "request_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FACT_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    INTERPRETER_FIELD_NUMBER: _ClassVar[int]
    ARGS_TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_S_FIELD_NUMBER: _ClassVar[int]
    STL_IO_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    fact_id: str
    executable: bool
    path: str
    interpreter: str
    args_template: str
    timeout_s: float
    stl_io: bool
    request_id: str
    def __init__(self, name: _Optional[str] = ..., fact_id: _Optional[str] = ..., executable: _Optional[bool] = ..., path: _Optional[str] = ..., interpreter: _Optional[str] = ..., args_template: _Optional[str] = ..., timeout_s: _Optional[float] = ..., stl_io: _Optional[bool] = ..., request_id: _Optional[str] = ...) -> None: ...

class SkillServiceConfigureResponse(_message.Message):
    __slots__ = ("fact_id", "revision")
    FACT_ID_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    fact_id: str
    revision: int
    def __init__(self, fact_id: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class SkillServiceRunRequest(_message.Message):
    __slots__ = ("name", "args", "dry_run", "timeout_s", "directory", "variables", "stdin", "more_stdin")
    class VariablesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_S_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    STDIN_FIELD_NUMBER: _ClassVar[int]
    MORE_STDIN_FIELD_NUMBER: _ClassVar[int]
    name: str
    args: _containers.RepeatedScalarFieldContainer[bytes]
    dry_run: bool
    timeout_s: float
    directory: bytes
    variables: _containers.ScalarMap[str, str]
    stdin: bytes
    more_stdin: bool
    def __init__(self, name: _Optional[str] = ..., args: _Optional[_Iterable[bytes]] = ..., dry_run: _Optional[bool] = ..., timeout_s: _Optional[float] = ..., directory: _Optional[bytes] = ..., variables: _Optional[_Mapping[str, str]] = ..., stdin: _Optional[bytes] = ..., more_stdin: _Optional[bool] = ...) -> None: ...

class SkillServiceRunResponse(_message.Message):
    __slots__ = ("stdout", "stderr", "exit")
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    stdout: bytes
    stderr: bytes
    exit: SkillRun
    def __init__(self, stdout: _Optional[bytes] = ..., stderr: _Optional[bytes] = ..., exit: _Optional[_Union[SkillRun, _Mapping]] = ...) -> None: ...

class SkillServiceHistoryRequest(_message.Message):
    __slots__ = ("name", "page_size", "page_token")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    name: str
    page_size: int
    page_token: str
    def __init__(self, name: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class SkillServiceHistoryResponse(_message.Message):
    __slots__ = ("runs", "next_page_token")
    RUNS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[SkillRun]
    next_page_token: str
    def __init__(self, runs: _Optional[_Iterable[_Union[SkillRun, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListVariablesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListVariablesResponse(_message.Message):
    __slots__ = ("names", "takes_directory")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    TAKES_DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    takes_directory: bool
    def __init__(self, names: _Optional[_Iterable[str]] = ..., takes_directory: _Optional[bool] = ...) -> None: ...
