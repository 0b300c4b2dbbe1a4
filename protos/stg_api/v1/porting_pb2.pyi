from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FILE_FORMAT_UNSPECIFIED: _ClassVar[FileFormat]
    FILE_FORMAT_STGX: _ClassVar[FileFormat]
    FILE_FORMAT_STL: _ClassVar[FileFormat]
    FILE_FORMAT_GRAPHML: _ClassVar[FileFormat]
    FILE_FORMAT_STG: _ClassVar[FileFormat]
    FILE_FORMAT_LOOMDB: _ClassVar[FileFormat]
    FILE_FORMAT_MCP: _ClassVar[FileFormat]
    FILE_FORMAT_CSV: _ClassVar[FileFormat]
    FILE_FORMAT_MARKDOWN: _ClassVar[FileFormat]
    FILE_FORMAT_TEXT: _ClassVar[FileFormat]

class ImportStage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMPORT_STAGE_UNSPECIFIED: _ClassVar[ImportStage]
    IMPORT_STAGE_READING: _ClassVar[ImportStage]
    IMPORT_STAGE_STORING: _ClassVar[ImportStage]
    IMPORT_STAGE_DONE: _ClassVar[ImportStage]
FILE_FORMAT_UNSPECIFIED: FileFormat
FILE_FORMAT_STGX: FileFormat
FILE_FORMAT_STL: FileFormat
FILE_FORMAT_GRAPHML: FileFormat
FILE_FORMAT_STG: FileFormat
FILE_FORMAT_LOOMDB: FileFormat
FILE_FORMAT_MCP: FileFormat
FILE_FORMAT_CSV: FileFormat
FILE_FORMAT_MARKDOWN: FileFormat
FILE_FORMAT_TEXT: FileFormat
IMPORT_STAGE_UNSPECIFIED: ImportStage
IMPORT_STAGE_READING: ImportStage
IMPORT_STAGE_STORING: ImportStage
IMPORT_STAGE_DONE: ImportStage

class ImportRequest(_message.Message):
    __slots__ = ("file", "data")
    FILE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    file: ImportFile
    data: bytes
    def __init__(self, file: _Optional[_Union[ImportFile, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ImportFile(_message.Message):
    __slots__ = ("name", "size_bytes", "format", "encoding", "date_format", "dry_run")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATE_FORMAT_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    name: str
    size_bytes: int
    format: FileFormat
    encoding: str
    date_format: str
    dry_run: bool
    def __init__(self, name: _Optional[str] = ..., size_bytes: _Optional[int] = ..., format: _Optional[_Union[FileFormat, str]] = ..., encoding: _Optional[str] = ..., date_format: _Optional[str] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ImportResponse(_message.Message):
    __slots__ = ("stage", "report")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    stage: ImportStage
    report: ImportReport
    def __init__(self, stage: _Optional[_Union[ImportStage, str]] = ..., report: _Optional[_Union[ImportReport, _Mapping]] = ...) -> None: ...

class ImportReport(_message.Message):
    __slots__ = ("format", "dry_run", "added", "present", "conflicts", "skills_switched_off", "left_out", "notes", "revision")
    class LeftOutEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    SKILLS_SWITCHED_OFF_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    format: FileFormat
    dry_run: bool
    added: ImportCounts
    present: ImportCounts
    conflicts: int
    skills_switched_off: _containers.RepeatedScalarFieldContainer[str]
    left_out: _containers.ScalarMap[str, int]
    notes: _containers.RepeatedScalarFieldContainer[str]
    revision: int
    def __init__(self, format: _Optional[_Union[FileFormat, str]] = ..., dry_run: _Optional[bool] = ..., added: _Optional[_Union[ImportCounts, _Mapping]] = ..., present: _Optional[_Union[ImportCounts, _Mapping]] = ..., conflicts: _Optional[int] = ..., skills_switched_off: _Optional[_Iterable[str]] = ..., left_out: _Optional[_Mapping[str, int]] = ..., notes: _Optional[_Iterable[str]] = ..., revision: _Optional[int] = ...) -> None: ...

class ImportCounts(_message.Message):
    __slots__ = ("facts", "episodes", "concepts", "states", "attributes", "definitions", "aliases", "links", "skill_runs")
    FACTS_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    CONCEPTS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    DEFINITIONS_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    SKILL_RUNS_FIELD_NUMBER: _ClassVar[int]
    facts: int
    episodes: int
    concepts: int
    states: int
    attributes: int
    definitions: int
    aliases: int
    links: int
    skill_runs: int
    def __init__(self, facts: _Optional[int] = ..., episodes: _Optional[int] = ..., concepts: _Optional[int] = ..., states: _Optional[int] = ..., attributes: _Optional[int] = ..., definitions: _Optional[int] = ..., aliases: _Optional[int] = ..., links: _Optional[int] = ..., skill_runs: _Optional[int] = ...) -> None: ...

class ExportRequest(_message.Message):
    __slots__ = ("format",)
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    format: FileFormat
    def __init__(self, format: _Optional[_Union[FileFormat, str]] = ...) -> None: ...

class ExportResponse(_message.Message):
    __slots__ = ("data", "size_bytes", "notes")
    DATA_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    size_bytes: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, data: _Optional[bytes] = ..., size_bytes: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...
