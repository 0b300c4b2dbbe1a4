"""A backup that takes the place of a memory."""

import hashlib
import secrets
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from stg_api import DamagedStoreError
from stg_engine._agent import Agent
from stg_engine._native import Core
from stg_engine._sqlite import SqliteStore
from stg_engine._store import Store

# SQLite has no checksums. It ignores what follows its last page, and cuts that off if it writes.
_SEAL_MARK = b"stg-sha256"
_SEAL_BYTES = len(_SEAL_MARK) + hashlib.sha256().digest_size
_PAGE_SIZE = slice(16, 18)  # Of SQLite's file header, where 1 stands for 65,536.
_HASH_PART_BYTES = 1 << 20


def seal(path: Path) -> None:
    """Appends a checksum to a closed file, which stays a memory that any reader opens."""
    with path.open("r+b") as file:
        file.write(_seal_of(file, path.stat().st_size))


def _seal_of(file: BinaryIO, size: int) -> bytes:
    digest = hashlib.sha256()
    for start in range(0, size, _HASH_PART_BYTES):
        digest.update(file.read(min(_HASH_PART_BYTES, size - start)))
    return _SEAL_MARK + digest.digest()


def _check_bytes(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        page_bytes = int.from_bytes(file.read(_PAGE_SIZE.stop)[_PAGE_SIZE])
        rest = size % (page_bytes if page_bytes > 1 else 1 << 16)
        file.seek(0)
        if rest not in (0, _SEAL_BYTES):  # SQLite would read the missing bytes as zeros.
            raise DamagedStoreError(f"{path} is cut short")
        if rest and _seal_of(file, size - rest) != file.read():
            raise DamagedStoreError(f"{path} is damaged: it does not match its checksum")


def read_verified(path: Path) -> Agent:
    """Checks a whole file and loads it, unchanged. Raises `DamagedStoreError`."""
    with closing(SqliteStore(path, read_only=True)) as store:
        store.verify()
        if next(store.load(), None) is None:
            raise DamagedStoreError(f"{path} is empty")
        agent = Agent(store)
    _check_bytes(path)  # Last: closing a file drops the locks that SQLite holds on it.
    agent.store = None
    return agent


def succeed(
    backup: Agent, open_replaced: Callable[[], Store | None], now: float, deleted_id: int = 0
) -> None:
    """Gives a backup a new incarnation, and keeps it from reusing the replaced memory's ids.

    If there is none to replace, `deleted_id` is the last id of the one that was deleted.
    """
    replaced = _header(first_records(open_replaced))
    if replaced is not None and not replaced.revision:
        replaced.skip_ids(deleted_id)
    backup.core.succeed(replaced, secrets.token_hex(8), now)


def first_records(open_store: Callable[[], Store | None]) -> bytes | None:
    """Returns the records that hold a store's counters, or `None` if it is damaged."""
    try:
        if (store := open_store()) is None:
            return b""
        with closing(store):
            return next(store.load(), None)
    except DamagedStoreError:
        return None


def last_id(records: bytes | None, now: float) -> int:
    """Returns a number that no id of a memory is above, given its `first_records`."""
    core = _header(records)
    return int(now * 1e6) if core is None else core.last_id  # No counter outruns the clock.


def _header(records: bytes | None) -> Core | None:
    if records is None:
        return None
    core = Core("")
    try:
        core.load(records)
    except DamagedStoreError:
        return None
    return core
