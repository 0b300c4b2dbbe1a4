"""Puts a memory that the daemon streams into a file."""

import os
from collections.abc import Iterable
from pathlib import Path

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


def _check_replaceable(path: Path, new_header: bytes) -> None:
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:  # SQLite would replay it over the new file.
        raise FailedPreconditionError(f"{path} is in use, or was not closed: it has {log.name}")
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            header = file.read(_APPLICATION_ID.stop)
        if not header or header[_APPLICATION_ID] == new_header[_APPLICATION_ID]:
            return
    raise DamagedStoreError(f"{path} is not a memory of stg-daemon, so it is not replaced")
