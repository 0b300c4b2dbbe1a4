"""The files that a memory is streamed to and from."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from stg_api import DamagedStoreError, FailedPreconditionError, StorageError

_APPLICATION_ID = slice(68, 72)  # Of SQLite's file header.


def replace_memory_file(path: Path, parts: Iterable[bytes]) -> None:
    """Makes a file hold these bytes, durably, or leaves it as it was.

    Like `STGEngine.save`, it replaces a memory but refuses any other file.
    """
    path = path.resolve()
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with os.fdopen(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "w+b") as file:
            try:
                file.writelines(parts)
                file.seek(0)
                _check_replaceable(path, file.read(_APPLICATION_ID.stop))
                os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}") from error


def open_memory_file(path: Path) -> BinaryIO:
    """Opens a memory to read its bytes, unless a part of it is still in SQLite's log."""
    _check_closed(path.resolve())
    if path.exists() and not path.is_file():
        raise FailedPreconditionError(f"{path} is not a regular file")
    return path.open("rb")


def _check_closed(path: Path) -> None:
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:
        raise FailedPreconditionError(f"{path} is in use, or was not closed: it has {log.name}")


def _check_replaceable(path: Path, new_header: bytes) -> None:
    _check_closed(path)  # SQLite would replay the log over the new file.
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            header = file.read(_APPLICATION_ID.stop)
        if not header or header[_APPLICATION_ID] == new_header[_APPLICATION_ID]:
            return
    raise DamagedStoreError(f"{path} is not a memory of stg-daemon, so it is not replaced")
