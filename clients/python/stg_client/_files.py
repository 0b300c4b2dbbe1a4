"""The files that a memory is streamed to and from."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from stg_api import DamagedStoreError, FailedPreconditionError
from stg_api._files import check_closed, replace_file

_FORMAT_VERSION = slice(60, 64)  # Of SQLite's file header.
_APPLICATION_ID = slice(68, 72)


def replace_memory_file(path: Path, parts: Iterable[bytes]) -> None:
    """Makes a file hold these bytes, durably, or leaves it as it was.

    Like `STGEngine.save`, it replaces a memory but refuses any other file.
    """
    replace_file(path, parts, lambda new: _check_replaceable(path, *_kind(new)))


def open_memory_file(path: Path) -> BinaryIO:
    """Opens a memory to read its bytes, unless a part of it is still in SQLite's log."""
    check_closed(path)
    if path.exists() and not path.is_file():
        raise FailedPreconditionError(f"{path} is not a regular file")
    return path.open("rb")


def _kind(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as file:
        header = file.read(_APPLICATION_ID.stop)
    return header[_APPLICATION_ID], int.from_bytes(header[_FORMAT_VERSION])


def _check_replaceable(path: Path, application_id: bytes, version: int) -> None:
    check_closed(path)  # SQLite would replay the log over the new file.
    if not path.exists():
        return
    if path.is_file() and not path.stat().st_size:
        return
    if path.is_file() and (found := _kind(path))[0] == application_id:
        if found[1] <= version:
            return
        raise DamagedStoreError(f"{path} is from a newer release, so it is not replaced")
    raise DamagedStoreError(f"{path} is not a memory of stg-daemon, so it is not replaced")
