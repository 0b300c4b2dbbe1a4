"""The files that a memory is streamed to and from."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from stg_api import DamagedStoreError, FailedPreconditionError
from stg_api._files import check_closed, replace_file

_APPLICATION_ID = slice(68, 72)  # Of SQLite's file header.


def replace_memory_file(path: Path, parts: Iterable[bytes]) -> None:
    """Makes a file hold these bytes, durably, or leaves it as it was.

    Like `STGEngine.save`, it replaces a memory but refuses any other file.
    """
    replace_file(path, parts, lambda new: _check_replaceable(path, _application_id(new)))


def open_memory_file(path: Path) -> BinaryIO:
    """Opens a memory to read its bytes, unless a part of it is still in SQLite's log."""
    check_closed(path)
    if path.exists() and not path.is_file():
        raise FailedPreconditionError(f"{path} is not a regular file")
    return path.open("rb")


def _application_id(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_APPLICATION_ID.stop)[_APPLICATION_ID]


def _check_replaceable(path: Path, application_id: bytes) -> None:
    check_closed(path)  # SQLite would replay the log over the new file.
    if not path.exists():
        return
    if path.is_file() and (not path.stat().st_size or _application_id(path) == application_id):
        return
    raise DamagedStoreError(f"{path} is not a memory of stg-daemon, so it is not replaced")
