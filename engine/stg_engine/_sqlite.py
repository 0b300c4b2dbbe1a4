"""One agent in one SQLite file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import apsw
import apsw.bestpractice

from stg_api import DamagedStoreError, RevisionMismatchError, StorageError
from stg_engine._native import ChangeSet
from stg_engine._store import HISTORY_S, RETRY_WINDOW_S

APPLICATION_ID = int.from_bytes(b"STGD")

MIGRATIONS = (
    """
    CREATE TABLE records (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE log (revision INTEGER PRIMARY KEY, time REAL NOT NULL, entry BLOB NOT NULL);
    CREATE TABLE replies (digest BLOB NOT NULL UNIQUE, time REAL NOT NULL, reply BLOB NOT NULL);
    CREATE TABLE vectors (id TEXT PRIMARY KEY, value BLOB NOT NULL);
    """,
)
"""Entry n takes a file from format version n to n + 1."""

_BUSY_TIMEOUT_MS = 5_000
_CACHE_KIB = 256  # The graph is resident, so pages are rarely read twice.
_WAL_LIMIT_BYTES = 8 << 20  # What a bulk write's WAL shrinks back to.
_LOAD_ROWS = 512  # Of the largest records, these still fit in SQLite's 1 GB value.
_EXPIRY_INTERVAL_S = 60

# One statement for thousands of records: each call into apsw contends for the GIL.
_PUT = """
    INSERT OR REPLACE INTO records
    SELECT CAST(key AS INTEGER), substr(?1, (value >> 32) + 1, value & 0xFFFFFFFF)
    FROM json_each(?2)
"""
_PUT_VECTOR = "INSERT INTO vectors VALUES (?, ?)"
_LOAD = """
    SELECT max(key), CAST(group_concat(value, '') AS BLOB)
    FROM (SELECT key, value FROM records WHERE key > ? ORDER BY key LIMIT ?)
"""
# Rows are in order of time, so this reads only those that it deletes.
_EXPIRE = """
    DELETE FROM {0} WHERE rowid < (SELECT rowid FROM {0} WHERE time >= ? ORDER BY rowid LIMIT 1)
"""


class SqliteStore:
    """A `Store` in a file, which is created if need be.

    A file that is damaged, newer or another program's is refused, and left as it is.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, read_only: bool = False, vfs: str | None = None
    ) -> None:
        self.path = os.fspath(path)
        self._expired_at = 0.0
        self._data_version = 0
        self._wal_is_owed = False
        writable = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
        flags = apsw.SQLITE_OPEN_READONLY if read_only else writable
        with self._errors():
            self._db = apsw.Connection(self.path, flags, vfs, statementcachesize=16)
        try:
            with self._errors():
                self._prepare(read_only)
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, read_only: bool) -> None:
        db = self._db
        db.set_busy_timeout(_BUSY_TIMEOUT_MS)
        apsw.bestpractice.connection_dqs(db)
        db.pragma("cache_size", -_CACHE_KIB)
        version = self._format_version()
        if read_only:
            if version == 0:
                raise DamagedStoreError(f"{self.path} is empty")
            return
        db.pragma("secure_delete", "ON")  # Erased text is overwritten, not just unlinked.
        db.pragma("temp_store", "MEMORY")  # Nor does it pass through a temporary file.
        db.pragma("synchronous", "FULL")  # A reply promises that the write survives a power cut.
        db.pragma("journal_mode", "WAL")
        db.pragma("journal_size_limit", _WAL_LIMIT_BYTES)
        if version < len(MIGRATIONS):
            with self._transaction():
                for migration in MIGRATIONS[self._format_version() :]:
                    db.execute(migration)
                db.pragma("application_id", APPLICATION_ID)
                db.pragma("user_version", len(MIGRATIONS))

    def _format_version(self) -> int:
        if self._db.pragma("application_id") != APPLICATION_ID:
            if self._one("SELECT count(*) FROM sqlite_schema"):
                raise DamagedStoreError(f"{self.path} is not a memory of stg-daemon")
            return 0
        version: int = self._db.pragma("user_version")
        if version > len(MIGRATIONS):
            raise DamagedStoreError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{len(MIGRATIONS)}: upgrade stg-daemon"
            )
        return version

    def load(self) -> Iterator[bytes]:
        if not self._db.readonly("main"):
            # A failure may have come between an erasure and its checkpoint. If the disk is still
            # failing, reads can go on, and the next commit tries again.
            with suppress(apsw.Error):
                self._clear_wal()
        with self._errors(), self._db:
            last, values = self._one(_LOAD, -1, _LOAD_ROWS)
            self._data_version = self._db.pragma("data_version")
            while last is not None:
                yield values
                last, values = self._one(_LOAD, last, _LOAD_ROWS)

    def vectors(self) -> Iterator[tuple[str, bytes]]:
        with self._errors():
            yield from self._db.execute("SELECT id, CAST(value AS BLOB) FROM vectors")

    def commit(
        self,
        changes: ChangeSet,
        replies: Mapping[bytes, bytes],
        vectors: Mapping[str, bytes | None],
        now: float,
    ) -> None:
        db = self._db
        with self._errors():
            with self._transaction():
                if db.pragma("data_version") != self._data_version:
                    raise RevisionMismatchError(f"another program has written to {self.path}")
                if changes.deleted != "[]":
                    query = "DELETE FROM records WHERE key IN (SELECT value FROM json_each(?))"
                    db.execute(query, (changes.deleted,))
                self._put(changes)
                self._insert("log", changes.log)
                self._insert("replies", [(digest, now, each) for digest, each in replies.items()])
                if vectors:
                    db.executemany("DELETE FROM vectors WHERE id = ?", ((id,) for id in vectors))
                    db.executemany(_PUT_VECTOR, (row for row in vectors.items() if row[1]))
                if abs(now - self._expired_at) >= _EXPIRY_INTERVAL_S:
                    db.execute(_EXPIRE.format("log"), (now - HISTORY_S,))
                    db.execute(_EXPIRE.format("replies"), (now - RETRY_WINDOW_S,))
                    self._expired_at = now
            if changes.erased or self._wal_is_owed:
                self._clear_wal()

    def replace(
        self, parts: Iterable[ChangeSet], vectors: Iterable[tuple[str, bytes]] = ()
    ) -> None:
        """Swaps all that the file holds for these records, in one transaction."""
        with self._errors():
            with self._transaction():
                self._db.execute("DELETE FROM records; DELETE FROM log; DELETE FROM replies")
                for part in parts:
                    self._put(part)
                self._db.execute("DELETE FROM vectors")
                self._db.executemany(_PUT_VECTOR, vectors)
            self._clear_wal()

    def history(self, after_revision: int, limit: int) -> list[tuple[int, bytes]]:
        query = "SELECT revision, entry FROM log WHERE revision > ? ORDER BY revision LIMIT ?"
        with self._errors():
            rows: list[Any] = self._db.execute(query, (after_revision, limit)).fetchall()
        return rows

    def reply(self, digest: bytes, now: float) -> bytes | None:
        query = "SELECT reply FROM replies WHERE digest = ? AND time >= ?"
        with self._errors():
            reply: bytes | None = self._one(query, digest, now - RETRY_WINDOW_S)
        return reply

    def pack(self) -> None:
        """Before closing: leaves one file, which can be copied or read from a read-only folder."""
        # If another program has it open, or the disk is failing, the WAL stays and nothing is lost.
        with suppress(apsw.Error):
            self._db.set_busy_timeout(0)
            self._db.pragma("journal_mode", "DELETE")

    def verify(self) -> None:
        with self._errors():
            # A view in a table's place could make a read run for ever.
            if self._one("SELECT count(*) FROM sqlite_schema WHERE type IN ('view', 'trigger')"):
                raise DamagedStoreError(f"{self.path} is not a memory of stg-daemon")
            if (finding := self._one("PRAGMA integrity_check(1)")) != "ok":
                raise DamagedStoreError(f"{self.path} is damaged: {finding.splitlines()[-1]}")

    def close(self) -> None:
        with self._errors():
            self._db.close()

    def _one(self, query: str, *values: Any) -> Any:
        return self._db.execute(query, values).get

    def _put(self, changes: ChangeSet) -> None:
        number = 0
        while part := changes.part(number):
            self._db.execute(_PUT, part)
            number += 1

    def _insert(self, table: str, rows: list[tuple[Any, Any, Any]]) -> None:
        self._db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", rows)

    def _clear_wal(self) -> None:
        self._wal_is_owed = True
        self._db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        self._wal_is_owed = False

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._db.execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
            raise DamagedStoreError(f"{self.path} is damaged or not a memory: {error}") from error
        except apsw.Error as error:
            raise StorageError(f"{self.path}: {error}") from error
