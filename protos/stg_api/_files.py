"""The caller's own files."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from stg_api._errors import FailedPreconditionError, StorageError


def check_closed(path: Path) -> None:
    """Refuses a database of which a part is still in SQLite's log."""
    log = Path(f"{path.resolve()}-wal")
    if log.exists() and log.stat().st_size:
        raise FailedPreconditionError(f"{path} is in use, or was not closed: it has {log.name}")


def sync(path: Path) -> None:
    """Makes a closed file, or the names in a folder, durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(
    path: Path, parts: Iterable[bytes], check: Callable[[Path], None] = lambda new: None
) -> None:
    """Makes a file hold these bytes, durably, or leaves it as it was.

    `check` is given the new file, and may raise to keep the old one.
    """
    path = path.resolve()
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            try:
                file.writelines(parts)
                file.flush()
                check(partial)
                if path.exists() and not path.is_file():
                    raise FailedPreconditionError(f"{path} is not a regular file")
                os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        sync(path.parent)
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}") from error
