"""The tables of a memory's file, and how each version of them becomes the next."""

from contextlib import closing
from functools import cache

import apsw

from stg_api import DamagedStoreError
from stg_engine.database import transaction

APPLICATION_ID = int.from_bytes(b"STGD")

# SQLite has no checksums, so each row has one. A record's value ends in its own, and `mark` is
# that of its key. In `state`, `is_open` says that the WAL may hold commits which the file lacks,
# and `is_erasing` that it may hold erased text.
MIGRATIONS = (
    """
    CREATE TABLE records (key INTEGER PRIMARY KEY, mark INTEGER NOT NULL, value BLOB NOT NULL);
    CREATE TABLE log (revision INTEGER PRIMARY KEY, time REAL NOT NULL, entry BLOB NOT NULL,
        crc INTEGER NOT NULL);
    CREATE TABLE replies (digest BLOB NOT NULL UNIQUE, time REAL NOT NULL, reply BLOB NOT NULL,
        crc INTEGER NOT NULL);
    CREATE TABLE vectors (id TEXT PRIMARY KEY, value BLOB NOT NULL, crc INTEGER NOT NULL);
    CREATE TABLE state (is_open INTEGER NOT NULL, is_erasing INTEGER NOT NULL,
        failures INTEGER NOT NULL);
    INSERT INTO state VALUES (0, 0, 0);
    """,
)
"""Entry n takes a file from format version n to n + 1. Files hold its text, so it never changes."""

_TABLES = "SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE type = 'table'"
# SQLite's checks work out each expression in an index or a column, which could take for ever.
_COMPUTES = """
    SELECT 1 FROM sqlite_schema AS part WHERE CASE type
        WHEN 'table' THEN EXISTS (SELECT 1 FROM pragma_table_xinfo(part.name) WHERE hidden)
            OR EXISTS (SELECT 1 FROM pragma_index_list(part.name) WHERE partial)
        WHEN 'index' THEN EXISTS (SELECT 1 FROM pragma_index_info(part.name) WHERE cid = -2)
    END
"""


def version_of(db: apsw.Connection, path: str) -> int:
    """Returns the format version, or refuses a file that is newer or not a memory."""
    version: int = db.pragma("user_version")
    if db.pragma("application_id") != APPLICATION_ID or version < 1:
        raise DamagedStoreError(f"{path} is not a memory of stg-daemon")
    if version > len(MIGRATIONS):
        raise DamagedStoreError(
            f"{path} has format version {version}, and this release reads up to "
            f"{len(MIGRATIONS)}: upgrade stg-daemon"
        )
    if not _tables(MIGRATIONS[:version]) <= set(db.execute(_TABLES)) or db.execute(_COMPUTES).get:
        raise DamagedStoreError(f"{path} is damaged: its tables are not those of a memory")
    return version


def is_current(version: int) -> bool:
    return version == len(MIGRATIONS)


def migrate(db: apsw.Connection) -> None:
    """Brings a sound or a new database to the latest version, all or nothing."""
    with transaction(db):
        version = db.pragma("user_version")  # Another program may have come first.
        if version < len(MIGRATIONS):
            for migration in MIGRATIONS[version:]:
                db.execute(migration).fetchall()  # apsw stops at a statement that has rows.
            db.pragma("application_id", APPLICATION_ID)
            db.pragma("user_version", len(MIGRATIONS))


@cache
def _tables(migrations: tuple[str, ...]) -> frozenset[object]:
    with closing(apsw.Connection(":memory:")) as db:
        for migration in migrations:
            db.execute(migration).fetchall()
        return frozenset(db.execute(_TABLES))
