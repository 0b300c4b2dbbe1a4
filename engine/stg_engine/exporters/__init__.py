"""Turns our own export into the formats of other programs. None of it needs an agent."""

from collections.abc import Iterator

from stg_api import InvalidArgumentError, v1, wire
from stg_engine.exporters._snapshot import Snapshot

__all__ = ["convert", "in_parts", "needs_converting"]


def needs_converting(format: v1.FileFormat) -> bool:
    """Returns false for our own format, and refuses one that cannot be written."""
    if format in (v1.FILE_FORMAT_UNSPECIFIED, v1.FILE_FORMAT_STGX):
        return False
    if format in (v1.FILE_FORMAT_STL, v1.FILE_FORMAT_GRAPHML):
        return True
    raise InvalidArgumentError("the format of an export is stgx, stl or graphml")


def convert(export: bytes, format: v1.FileFormat, now: float) -> tuple[bytes, list[str]]:
    """Returns the file, and notes on what it could not hold."""
    snapshot = Snapshot(export, now)
    if format == v1.FILE_FORMAT_STL:
        from stg_engine.exporters._stl import write
    else:
        from stg_engine.exporters._graphml import write  # networkx is slow to import.
    data, losses = write(snapshot)
    return data, [f"{loss}: {count:,}." for loss, count in losses.items() if count]


def in_parts(data: bytes, notes: list[str]) -> Iterator[v1.ExportResponse]:
    """Yields the responses that carry a file. Small copies reuse memory, where one large cannot."""
    response = v1.ExportResponse(size_bytes=len(data), notes=notes)
    for start in range(0, max(len(data), 1), wire.FILE_PART_BYTES):
        response.data = data[start : start + wire.FILE_PART_BYTES]
        yield response
        response = v1.ExportResponse()
