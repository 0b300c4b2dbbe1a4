"""What every SQLite file of ours needs: how it is opened, how it comes to be, how it fails."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from stg_api import DamagedStoreError, StorageError
from stg_api._files import sync

BUSY_TIMEOUT_MS = 5_000
_LOGS = ("-wal", "-shm", "-journal")
_HEADER_BYTES = 100


def connect(path: Path, mode: str) -> apsw.Connection:
    """Opens a file as the `mode` of SQLite's URIs says, such as "ro", "rw" or "rwc"."""
    # As a URI, a name may be any bytes, and none is special as ":memory:" is.
    flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    db = apsw.Connection(f"{path.absolute().as_uri()}?mode={mode}", flags, statementcachesize=16)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    # What SQLite asks of a program that opens files which it cannot trust.
    db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
    db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_VIEW, 0)
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
    return db


def make_durable(db: apsw.Connection) -> None:
    """Makes each commit survive a power cut."""
    db.pragma("synchronous", "EXTRA")  # With a WAL this is FULL. Without, FULL is not enough.
    db.pragma("fullfsync", "ON")  # A plain fsync on macOS stops at the drive's cache.


@contextmanager
def transaction(db: apsw.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:  # Some errors have rolled it back already.
            db.execute("ROLLBACK")


def refuse_if_emptied(path: Path) -> None:
    """SQLite would take a file that was cut to nothing for a new one, and delete its WAL."""
    if path.stat().st_size < _HEADER_BYTES:
        raise DamagedStoreError(f"{path} is empty or cut short")


def beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def remove_logs(path: Path) -> None:
    """Removes SQLite's other files of a closed database."""
    for ending in _LOGS:
        beside(path, ending).unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Removes a closed database that nobody will open again."""
    remove_logs(path)
    path.unlink(missing_ok=True)


def publish(draft: Path, path: Path) -> bool:
    """Gives a closed database its name, durably. Returns false if another has taken that name.

    So a file that has its name is never empty or half made, unless it is damaged.
    """
    sync(draft)
    if any(beside(path, ending).exists() for ending in _LOGS):
        _remove_orphaned_logs(path)
    try:
        path.hardlink_to(draft)  # Unlike a rename, it replaces nothing.
    except OSError:
        if path.exists():
            return False
        draft.replace(path)  # Not every file system has links.
    try:
        draft.unlink(missing_ok=True)
        sync(path.parent)
    except OSError:
        path.unlink()
        raise
    return True


def _remove_orphaned_logs(path: Path) -> None:
    """SQLite would replay the logs of a file that someone removed over the next of that name."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # Or we might remove those of one made just now.
        if not path.exists():
            remove_logs(path)
            os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError) as error:
        raise DamagedStoreError(f"{path} is damaged or not ours: {error}") from error
    except apsw.BusyError as error:
        raise StorageError(f"{path} is held by another program: {error}") from error
    except apsw.IOError as error:  # Its text is the same whichever operation failed.
        operation = apsw.mapping_extended_result_codes.get(getattr(error, "extendedresult", 0))
        raise StorageError(f"{path}: {error} ({operation or 'SQLITE_IOERR'})") from error
    except apsw.Error as error:
        raise StorageError(f"{path}: {error}") from error
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}") from error
