"""One agent in one SQLite file."""

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import apsw

from stg_api import DamagedStoreError, RevisionMismatchError, StorageError
from stg_engine import _format, database
from stg_engine._native import ChangeSet
from stg_engine._store import HISTORY_S, RETRY_WINDOW_S

_CACHE_KIB = 256  # The graph is resident, so pages are rarely read twice.
_WAL_LIMIT_BYTES = 8 << 20  # What a bulk write's WAL shrinks back to.
_LOAD_ROWS = 512  # Of the largest records, these still fit in SQLite's 1 GB value.
_EXPIRY_INTERVAL_S = 60
_RACES = 4  # Attempts at a step that SQLite cannot make wait for another program.

# One statement for thousands of records: each call into apsw contends for the GIL.
# No flipped bit leaves a key's remainder by 127 as it was, and SQLite stores that in one byte.
_PUT = """
    INSERT OR REPLACE INTO records
    SELECT CAST(key AS INTEGER), CAST(key AS INTEGER) % 127,
        substr(?1, (value >> 32) + 1, value & 0xFFFFFFFF)
    FROM json_each(?2)
"""
_PUT_VECTOR = "INSERT INTO vectors VALUES (?, ?, ?)"
# SQLite keeps the inner order without promising to. The core refuses records out of order.
_LOAD = """
    SELECT max(key), CAST(group_concat(value, '') AS BLOB), max(mark IS NOT key % 127)
    FROM (SELECT key, mark, value FROM records WHERE key > ? ORDER BY key LIMIT ?)
"""
# The first record has the revision and the clock, so it tells whether anyone else has committed.
_HEAD = "(SELECT CAST(value AS BLOB) FROM records WHERE key = 0)"
_STATE = f"SELECT is_open, is_erasing, {_HEAD} FROM state"
# Rows are in order of time, so this reads only those that it deletes.
_EXPIRE = """
    DELETE FROM {0} WHERE rowid < (SELECT rowid FROM {0} WHERE time >= ? ORDER BY rowid LIMIT 1)
"""


class SqliteStore:
    """A `Store` in a file. One that is damaged, newer or another program's is left as it is.

    If there is no such file, it is made as `draft` and takes its name with the first commit.
    With `may_be_empty`, a file of no bytes counts as a new memory and not as a damaged one.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        read_only: bool = False,
        draft: Path | None = None,
        may_be_empty: bool = False,
    ) -> None:
        self.path = os.fspath(path)
        self._file = Path(os.path.realpath(path))  # SQLite puts its logs beside a link's target.
        self._read_only = read_only
        self._draft: Path | None = None
        self._head: bytes | None = None
        self._release: weakref.finalize[..., SqliteStore]
        self._is_adopted = False
        self._expired_at = 0.0
        self._damaged_vectors: list[int] = []
        with self._errors():
            if not read_only and not self._file.exists():
                name = f".{os.urandom(8).hex()}.partial"
                self._start_draft(draft or self._file.with_name(name))
            else:
                if may_be_empty and not self._file.stat().st_size:
                    with closing(database.connect(self._file, "rw")) as db:
                        _format.migrate(db)
                self._open()

    def _start_draft(self, draft: Path) -> None:
        self._draft, self._has_wal = draft, False
        database.remove(draft)
        db = self._db = database.connect(draft, "rwc")
        self._release = weakref.finalize(self, _discard, db, draft)
        with self._closing_on_error():
            self._configure()
            db.pragma("synchronous", "OFF")  # Nothing counts before it is synced and named.
            db.pragma("journal_mode", "MEMORY")
            _format.migrate(db)

    def _open(self) -> None:
        database.refuse_if_emptied(self._file)
        wal, journal = (database.beside(self._file, it) for it in ("-wal", "-journal"))
        for looks_left in reversed(range(_RACES)):
            try:
                if not wal.exists() and not journal.exists():
                    self._check_at_rest(wal)
                break
            except (apsw.Error, DamagedStoreError):
                if not looks_left:  # It takes no lock, so another program may have been writing.
                    raise
        self._has_wal, self._is_synced = False, not wal.exists()
        # Nobody can read before what a crash left in a journal is undone.
        mode = "ro" if self._read_only and not journal.exists() else "rw"
        db = self._db = database.connect(self._file, mode)
        self._release = weakref.finalize(self, db.close)
        # Closing would copy the WAL into a file that may yet prove damaged or newer.
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wal.exists())
        with self._closing_on_error():
            self._configure()
            if not _format.is_current(_format.version_of(db, self.path)):
                self._check("quick_check")
                self._upgrade()

    def _check_at_rest(self, wal: Path) -> None:
        # Any other kind of connection would make an empty WAL, and so hide that one is missing.
        with closing(database.connect(self._file, "ro&immutable=1")) as db:
            _format.version_of(db, self.path)
            if db.execute("SELECT is_open FROM state").get:
                raise DamagedStoreError(
                    f"{self.path} was not closed, and its latest writes are in {wal.name}, which "
                    "is missing. Put that back, or go on without those writes by making an empty "
                    "file of that name"
                )

    def _configure(self) -> None:
        db = self._db
        db.pragma("cache_size", -_CACHE_KIB)
        db.pragma("cell_size_check", "ON")
        db.pragma("secure_delete", "ON")  # Erased text is overwritten, not just unlinked.
        db.pragma("temp_store", "MEMORY")  # Nor does it pass through a temporary file.
        db.pragma("journal_size_limit", _WAL_LIMIT_BYTES)
        database.make_durable(db)

    def _upgrade(self) -> None:
        if self._read_only:  # The file stays as it is, and a copy in memory is read.
            copy = apsw.Connection(":memory:")
            with copy.backup("main", self._db, "main") as backup:
                backup.step()
            self._release()
            self._db, self._release = copy, weakref.finalize(self, copy.close)
        _format.migrate(self._db)

    def publish(self) -> bool:
        """Gives a draft its name. If another program has taken that, opens its file instead."""
        if self._draft is None:
            return True
        with self._errors():
            self._db.pragma("journal_mode", "WAL")
            is_ours = self._name_draft(self._draft)
            self._open()
        return is_ours

    def _name_draft(self, draft: Path) -> bool:
        with closing(self):
            self._db.close()
            self._draft = None
            return database.publish(draft, self._file)

    def load(self) -> Iterator[bytes]:
        with self._errors():
            with self._db:
                _format.version_of(self._db, self.path)
                self._check("quick_check")  # A damaged page may just hide its rows.
                _, is_erasing, self._head = self._state()
                last, values, is_damaged = self._one(_LOAD, -1, _LOAD_ROWS)
                while last is not None:
                    if is_damaged or values is None:
                        raise self._damage("a record does not match its checksum")
                    yield values
                    last, values, is_damaged = self._one(_LOAD, last, _LOAD_ROWS)
            if not self._read_only and self._draft is None:
                self._recover(is_erasing)
            self._db.release_memory()  # What was read is not read again.

    def _recover(self, is_erasing: bool) -> None:
        """Finishes what a crash or a failure cut short, now that the file has proved sound."""
        self._adopt()
        try:
            if not self._is_synced:
                self._db.wal_checkpoint()  # It syncs the WAL first.
            if is_erasing:
                self._finish_erasing()
        except apsw.Error as error:
            # Reads go on from a full disk, but must not show a commit that a power cut would undo.
            is_unsynced = getattr(error, "extendedresult", 0) == apsw.SQLITE_IOERR_FSYNC
            if is_unsynced and not self._is_synced:
                raise
        self._is_synced = True

    def _adopt(self) -> None:
        """Takes the file for sound, so that closing may write to it."""
        if not self._is_adopted and self._release.detach():
            self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            self._release = weakref.finalize(self, _close_sound, self._db)
            self._is_adopted = True

    def vectors(self) -> Iterator[tuple[str, bytes]]:
        query = "SELECT rowid, CAST(id AS BLOB), CAST(value AS BLOB), crc FROM vectors"
        with self._errors():
            for row, id, value, crc in self._db.execute(query):
                if _matches(id, value, crc):
                    yield id.decode(), value
                else:  # It is derived, so it is made again.
                    self._damaged_vectors.append(row)

    def commit(
        self,
        changes: ChangeSet,
        replies: Mapping[bytes, bytes],
        vectors: Mapping[str, bytes | None],
        now: float,
    ) -> None:
        db = self._db
        with self._errors(), self._writing(erases=changes.erased) as head:
            if head != self._head:
                raise RevisionMismatchError(f"another program has written to {self.path}")
            if changes.deleted != "[]":
                query = "DELETE FROM records WHERE key IN (SELECT value FROM json_each(?))"
                db.execute(query, (changes.deleted,))
            self._put(changes)
            self._insert("log", [(*it, _crc(b"%r" % it[0], it[2])) for it in changes.log])
            self._insert("replies", [(id, now, it, _crc(id, it)) for id, it in replies.items()])
            while self._damaged_vectors:
                db.execute("DELETE FROM vectors WHERE rowid = ?", [self._damaged_vectors.pop()])
            if vectors:
                db.executemany("DELETE FROM vectors WHERE id = ?", ((id,) for id in vectors))
                self._put_vectors((id, value) for id, value in vectors.items() if value)
            if abs(now - self._expired_at) >= _EXPIRY_INTERVAL_S:
                db.execute(_EXPIRE.format("log"), (now - HISTORY_S,))
                db.execute(_EXPIRE.format("replies"), (now - RETRY_WINDOW_S,))
                self._expired_at = now
            self._head = self._one(f"SELECT {_HEAD}")
        if not self.publish():
            raise RevisionMismatchError(f"another program has created {self.path}")

    def replace(
        self, parts: Iterable[ChangeSet], vectors: Iterable[tuple[str, bytes]] = ()
    ) -> None:
        """Swaps all that the file holds for these records, in one step. Only `close` may follow."""
        with self._errors():
            if self._draft is None:
                self._check("quick_check")
            with self._writing(erases=True):
                self._db.execute("DELETE FROM records; DELETE FROM log; DELETE FROM replies")
                for part in parts:
                    self._put(part)
                self._db.execute("DELETE FROM vectors")
                self._put_vectors(vectors)
            if self._draft is None:
                self.pack()
            elif not self._name_draft(self._draft):
                raise StorageError(f"another program has just created {self.path}")

    @contextmanager
    def _writing(self, *, erases: bool) -> Iterator[bytes | None]:
        """A transaction that is durable on leaving. Yields the first record as it was before."""
        db = self._db
        if self._draft is not None:
            with database.transaction(db):
                yield None
            return
        if not self._has_wal:  # Only now, since this changes a packed file.
            self._adopt()
            self._start_wal()
        if not erases and self._state()[1]:  # First, so that a failure here has changed nothing.
            self._finish_erasing()
        try:
            with database.transaction(db):
                was_open, _, head = self._state()
                if not _format.is_current(db.pragma("user_version")):
                    _format.version_of(db, self.path)
                if erases or not was_open:
                    query = "UPDATE state SET is_open = 1, is_erasing = is_erasing OR ?"
                    db.execute(query, (erases,))
                yield head
        except apsw.IOError:
            with suppress(apsw.Error):
                self._void_failed_commit()
            raise
        if erases:
            self._finish_erasing()
        elif not was_open:
            with suppress(apsw.Error):  # The commit stands, whether or not the file says so yet.
                db.wal_checkpoint()

    def _start_wal(self) -> None:
        for _ in range(_RACES - 1):
            try:
                self._db.pragma("journal_mode", "WAL")
                break
            except apsw.BusyError:  # It fails at once if another is writing, where this waits.
                self._db.execute("BEGIN IMMEDIATE; ROLLBACK")
        else:
            self._db.pragma("journal_mode", "WAL")
        self._has_wal = True

    def _void_failed_commit(self) -> None:
        """One whose sync failed is whole in the WAL, where the next connection would find it."""
        try:
            self._db.execute("UPDATE state SET failures = failures + 1")  # This overwrites it,
        except apsw.IOError:  # unless it began the WAL, whose header is synced first.
            self._db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def _finish_erasing(self) -> None:
        head = self._state()[2]  # If this changes meanwhile, another program may have erased more.
        self._db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        # SQLite does not sync a truncation, but it syncs the WAL's new header before this commit.
        self._db.execute(f"UPDATE state SET is_erasing = 0 WHERE {_HEAD} IS ?", (head,))

    def history(self, after_revision: int, limit: int) -> list[tuple[int, bytes]]:
        query = """
            SELECT revision, CAST(entry AS BLOB), crc FROM log
            WHERE revision > ? ORDER BY revision LIMIT ?
        """
        with self._errors():
            rows: list[Any] = self._db.execute(query, (after_revision, limit)).fetchall()
            if not all(_matches(b"%r" % revision, entry, crc) for revision, entry, crc in rows):
                raise self._damage("a change in its history does not match its checksum")
        return [(revision, entry) for revision, entry, _ in rows]

    def reply(self, digest: bytes, now: float) -> bytes | None:
        query = "SELECT CAST(reply AS BLOB), crc FROM replies WHERE digest = ? AND time >= ?"
        with self._errors():
            row = self._one(query, digest, now - RETRY_WINDOW_S)
            if row is not None and not _matches(digest, *row):
                raise self._damage("the reply to this request_id does not match its checksum")
        return None if row is None else bytes(row[0])

    def pack(self) -> None:
        """Before closing: leaves one file, which can be copied or read from a read-only folder."""
        # If another program has it open, or the disk is failing, the WAL stays and nothing is lost.
        with suppress(apsw.Error):
            if self._is_adopted:
                _mark_closed(self._db)
                self._db.set_busy_timeout(0)
                self._db.pragma("journal_mode", "DELETE")

    def verify(self) -> None:
        with self._errors():
            self._check("integrity_check")

    def close(self) -> None:
        with self._errors():
            self._release()

    def _check(self, pragma: str) -> None:
        if (finding := self._one(f"PRAGMA {pragma}(1)")) != "ok":
            raise self._damage(finding.splitlines()[-1])

    def _state(self) -> tuple[bool, bool, bytes | None]:
        rows: list[Any] = self._db.execute(_STATE).fetchall()
        if len(rows) != 1:
            raise self._damage("its state is missing")
        return bool(rows[0][0]), bool(rows[0][1]), rows[0][2]

    def _damage(self, finding: str) -> DamagedStoreError:
        return DamagedStoreError(f"{self.path} is damaged: {finding}")

    def _one(self, query: str, *values: Any) -> Any:
        return self._db.execute(query, values).get

    def _put(self, changes: ChangeSet) -> None:
        number = 0
        while part := changes.part(number):
            self._db.execute(_PUT, part)
            number += 1

    def _put_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        self._db.executemany(_PUT_VECTOR, ((id, it, _crc(id.encode(), it)) for id, it in vectors))

    def _insert(self, table: str, rows: list[tuple[Any, Any, Any, Any]]) -> None:
        self._db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", rows)

    def _errors(self) -> AbstractContextManager[None]:
        return database.errors(self.path)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._release()
            raise


def _crc(key: bytes, value: bytes) -> int:
    return crc32(value, crc32(key))


def _matches(key: bytes | None, value: bytes | None, crc: object) -> bool:
    return key is not None and value is not None and _crc(key, value) == crc


def _mark_closed(db: apsw.Connection) -> None:
    if db.execute("SELECT is_open FROM state").get:
        db.execute("UPDATE state SET is_open = 0")
    db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)


def _close_sound(db: apsw.Connection) -> None:
    """The WAL goes only once the file says that it needs none."""
    with closing(db), suppress(apsw.Error):
        _mark_closed(db)


def _discard(db: apsw.Connection, draft: Path) -> None:
    db.close()
    database.remove(draft)
