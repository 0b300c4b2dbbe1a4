"""Finds out what a file is, and turns it into an export."""

import codecs
import re
import tempfile
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from stg_api import FILE_ENDINGS, DamagedStoreError, InvalidArgumentError, StlError, items, v1
from stg_api._porting import check_import_size
from stg_engine._format import APPLICATION_ID
from stg_engine._native import Core, parse_stl
from stg_engine._restore import read_verified
from stg_engine.importers._scratch import Scratch, at

_EXPORT_MAGIC = b"\x89STGX"
_SQLITE_MAGIC = b"SQLite format 3\0"
_APPLICATION_ID = slice(68, 72)  # Of SQLite's file header.
_SPANS_SHOWN = 10
_LABEL_BYTES = {"name": 1_024, "encoding": 64, "date_format": 256}
_MAX_TEXT_BYTES = 256 << 20
_MAX_LINES = 10_000_000
_NOT_FOR_FILES = ("idna", "punycode")  # They take time by the square of a text's length.
_TYPED_BY_HAND = (v1.FILE_FORMAT_CSV, v1.FILE_FORMAT_MARKDOWN, v1.FILE_FORMAT_TEXT)


@dataclass(frozen=True, slots=True)
class Converted:
    """A file that is ready to be stored. It can be pickled."""

    export: bytes
    report: bytes
    """An encoded `ImportReport`, with what reading the file found."""
    has_clock: bool
    """Whether the file was a memory of ours."""


def _check_labels(file: v1.ImportFile) -> None:
    for field, limit in _LABEL_BYTES.items():
        if len(getattr(file, field).encode()) > limit:
            raise InvalidArgumentError(f"the file's {field} is over the limit of {limit:,} bytes")
    if file.format not in v1.FileFormat.values():
        raise InvalidArgumentError(f"format has the unknown value {file.format}")


def check_size(file: v1.ImportFile, received_bytes: int, *, ended: bool) -> None:
    _check_labels(file)
    check_import_size(file.name or "the file", file.size_bytes)
    # A stream that was cut off can look like one that ended.
    if received_bytes > file.size_bytes or (ended and received_bytes < file.size_bytes):
        raise InvalidArgumentError(
            f"size_bytes is {file.size_bytes:,}, but {received_bytes:,} bytes came"
        )


def is_foreign(path: Path) -> bool:
    """Returns whether a file is an export, or a database that is not ours."""
    with path.open("rb") as file:
        head = file.read(_APPLICATION_ID.stop)
    return head.startswith(_EXPORT_MAGIC) or (head.startswith(_SQLITE_MAGIC) and not _is_ours(head))


def _is_ours(database: bytes) -> bool:
    return int.from_bytes(database[_APPLICATION_ID]) == APPLICATION_ID


def as_it_is(data: bytes, file: v1.ImportFile) -> Converted | None:
    """Returns an export of ours, which needs no converting. For any other file, `None`."""
    if (file.format or _binary_format(data, file.name)) != v1.FILE_FORMAT_STGX:
        return None
    return Converted(data, v1.ImportReport(format=v1.FILE_FORMAT_STGX).SerializeToString(), True)


def convert(data: bytes, header: bytes, now: float, folder: Path | None = None) -> Converted:
    """Reads a file. `header` is an encoded `ImportFile`, and `folder` takes temporary files."""
    file = v1.ImportFile.FromString(header)
    _check_labels(file)
    with at(file.name or "the file"):
        return as_it_is(data, file) or _convert(data, file, now, folder)


def store(core: Core, converted: Converted, file: v1.ImportFile, now: float) -> v1.ImportReport:
    """Adds a converted file to a memory. All the long work is in Rust."""
    with at(file.name or "the file"):
        counts = core.import_(converted.export, now, file.dry_run, not converted.has_clock)
    report = v1.ImportReport.FromString(converted.report + counts)
    if report.skills_switched_off:
        report.notes.append(
            "Skills arrive switched off. Check one with `stg skill show NAME`, then switch it on "
            "with `stg skill configure NAME --executable`. The daemon's config must also allow "
            "skills and list their folder."
        )
    return report


def _convert(data: bytes, file: v1.ImportFile, now: float, folder: Path | None) -> Converted:
    if not data:
        raise InvalidArgumentError("the file is empty")
    format = file.format or _binary_format(data, file.name)
    report, scratch = v1.ImportReport(format=format), Scratch(now)
    if format == v1.FILE_FORMAT_STG and _is_ours(data):
        return Converted(_export_of_backup(data, folder), report.SerializeToString(), True)
    if format == v1.FILE_FORMAT_STG:
        from stg_engine.importers import _stg_engine

        _stg_engine.read(data, scratch)
    else:
        text = _decode(data, file.encoding or "utf-8")
        report.format = format or _text_format(text, file.name)
        if report.format in _TYPED_BY_HAND:
            text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
        _text_reader(report.format)(text, file, scratch)
    scratch.write()
    report.left_out.update(+scratch.left_out)
    report.notes.extend(f"{change}: {count:,}." for change, count in (+scratch.changed).items())
    report.notes.extend(scratch.notes)
    return Converted(scratch.core.export(now), report.SerializeToString(), False)


def _export_of_backup(data: bytes, folder: Path | None) -> bytes:
    with tempfile.TemporaryDirectory(dir=folder) as own:
        path = Path(own, "backup.stg")
        path.write_bytes(data)
        try:
            return read_verified(path).core.export(0)  # An earlier time leaves its clock alone.
        except DamagedStoreError as error:
            raise DamagedStoreError(str(error).replace(str(path), "it")) from None


def _by_ending(name: str) -> v1.FileFormat:
    return FILE_ENDINGS.get(PurePath(name).suffix.lower(), v1.FILE_FORMAT_UNSPECIFIED)


def _binary_format(data: bytes, name: str) -> v1.FileFormat:
    if data.startswith(_EXPORT_MAGIC):
        return v1.FILE_FORMAT_STGX
    if data.startswith(_SQLITE_MAGIC):
        return v1.FILE_FORMAT_STG
    named = _by_ending(name)
    is_binary = named in (v1.FILE_FORMAT_STGX, v1.FILE_FORMAT_STG)
    return named if is_binary else v1.FILE_FORMAT_UNSPECIFIED


def _text_format(text: str, name: str) -> v1.FileFormat:
    named = _by_ending(name)
    is_json = re.match(r'\s*\{\s*"', text)
    # The reference server called its JSON Lines `memory.json` for a long time.
    if named in (v1.FILE_FORMAT_LOOMDB, v1.FILE_FORMAT_MCP) or (is_json and not named):
        is_loomdb = re.search(r'"(current_tick|adjacency|node_map)"\s*:', text)
        is_mcp = re.search(r'"(entityType|relationType)"\s*:', text)
        if is_mcp and not is_loomdb:
            return v1.FILE_FORMAT_MCP
        return v1.FILE_FORMAT_LOOMDB if is_loomdb or not named else named
    if named in (v1.FILE_FORMAT_UNSPECIFIED, v1.FILE_FORMAT_TEXT):
        # Notes that only quote a statement stay notes.
        with suppress(StlError):
            statements = parse_stl(text)
            if statements and re.match(r"(?:\s*+(?:#|//).*+\n)*+\s*+\[", text):
                return v1.FILE_FORMAT_STL
    if not named:
        raise InvalidArgumentError(
            "its name does not say what it is: give its format as stl, csv, markdown or text"
        )
    return named


def _decode(data: bytes, encoding: str) -> str:
    advice = "save it as UTF-8, or give its encoding, such as utf-16 or windows-1252"
    if len(data) > _MAX_TEXT_BYTES or max(map(data.count, b"\n\r")) > _MAX_LINES:
        raise InvalidArgumentError(
            f"it is past the limit of {_MAX_TEXT_BYTES >> 20} MiB or {_MAX_LINES:,} lines for a "
            "text file: split it"
        )
    try:
        if codecs.lookup(encoding).name in _NOT_FOR_FILES:
            raise LookupError
        text = data.decode(encoding)
        text.encode()  # Some encodings can spell half of a character.
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InvalidArgumentError(f"line {line} is not {encoding} text: {advice}") from None
    except (LookupError, ValueError):
        raise InvalidArgumentError(f"{encoding!r} is no text encoding") from None
    if "\0" in text:
        raise InvalidArgumentError(f"it has zero bytes, so it is not {encoding} text: {advice}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _text_reader(format: v1.FileFormat) -> Callable[[str, v1.ImportFile, Scratch], None]:
    # Not at the top, so that a program that imports no file does not load their libraries.
    from stg_engine.importers import _csv, _loomdb, _mcp, _notes

    readers = {
        v1.FILE_FORMAT_STL: _read_stl,
        v1.FILE_FORMAT_LOOMDB: _loomdb.read,
        v1.FILE_FORMAT_MCP: _mcp.read,
        v1.FILE_FORMAT_CSV: _csv.read,
        v1.FILE_FORMAT_MARKDOWN: _notes.read_markdown,
        v1.FILE_FORMAT_TEXT: _notes.read_text,
    }
    if format not in readers:
        raise InvalidArgumentError("this format cannot be imported")
    return readers[format]


def _read_stl(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    request = v1.WriteRequest(items=[items.stl(text)], counts_only=True)
    skipped = scratch.call("Write", request, v1.WriteResponse).skipped
    if skipped:
        lines = sum(span.last_line - span.first_line + 1 for span in skipped)
        scratch.left_out["lines that are not STL"] = lines
        starts = ", ".join(str(span.first_line) for span in skipped[:_SPANS_SHOWN])
        scratch.notes.append(f"What is not STL begins on these lines: {starts}.")
