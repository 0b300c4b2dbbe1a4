"""The tables of a file of stg-engine, whose columns vary with its age."""

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeAlias

import apsw

from stg_api import DamagedStoreError, InvalidArgumentError
from stg_engine.importers._scratch import MAX_ITEMS

Row: TypeAlias = dict[str, Any]
"""The columns that are not NULL. A `_json` column is decoded, and named without that ending."""

_JOURNAL_MODE = slice(18, 20)  # Of SQLite's file header.
_PAGE_SIZE = slice(16, 18)
_EXACT_INTEGER_DIGITS = 15
_EXPANSION = 4
_COMPUTED_COLUMN = """
    SELECT columns.name FROM pragma_table_list AS tables, pragma_table_xinfo(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.hidden LIMIT 1
"""


class Tables:
    def __init__(self, db: apsw.Connection, file_bytes: int) -> None:
        self._db = db
        self._room = _EXPANSION * file_bytes
        # Only real tables: a view could compute for ever.
        query = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        self._names = {str(name) for (name,) in db.execute(query)}

    def __contains__(self, table: str) -> bool:
        return table in self._names

    def count(self, table: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table}").get) if table in self else 0

    def rows(self, table: str) -> Iterator[tuple[str, Row]]:
        """Yields each row in the order written, after its place for a message."""
        if table not in self:
            return
        if self.count(table) > MAX_ITEMS:
            raise InvalidArgumentError(f"{table} has over {MAX_ITEMS:,} rows, the limit")
        names: list[str] = []
        cursor = self._db.execute(f"SELECT * FROM {table} ORDER BY rowid")
        for number, values in enumerate(cursor, 1):
            names = names or [name for name, _ in cursor.get_description()]
            place, row = f"row {number} of {table}", Row()
            # A column's default is stored once, and read in every row.
            self._room -= sum(len(it) if isinstance(it, str | bytes) else 1 for it in values)
            if self._room < 0:
                raise DamagedStoreError(f"its rows are over {_EXPANSION} times its size, the limit")
            for name, value in zip(names, values, strict=True):
                if name.endswith("_json") and value:
                    row[name.removesuffix("_json")] = _decode(value, place)
                elif value is not None:
                    row[name] = value
            yield place, row


@contextmanager
def opened(data: bytes) -> Iterator[Tables]:
    """Opens a copy in memory, so that the file itself cannot change."""
    page_bytes = int.from_bytes(data[_PAGE_SIZE])
    if not data.startswith(b"SQLite"):
        raise DamagedStoreError("it is damaged, or no file of stg-engine or stg-daemon")
    if len(data) % (page_bytes if page_bytes > 1 else 1 << 16):  # SQLite would read on in zeros.
        raise DamagedStoreError("it is cut short")
    copy = bytearray(data)
    copy[_JOURNAL_MODE] = b"\1\1"  # A database in memory cannot be in WAL mode.
    try:
        with closing(apsw.Connection(":memory:")) as db:
            db.deserialize("main", copy)
            db.pragma("trusted_schema", False)
            # Neither constraints nor indexes are checked: their expressions could run for hours.
            db.pragma("ignore_check_constraints", True)
            if computed := db.execute(_COMPUTED_COLUMN).get:
                raise DamagedStoreError(f"its column {computed!r:.80} is computed")
            if db.execute("PRAGMA quick_check(1)").get != "ok":
                raise DamagedStoreError("it is damaged: it fails SQLite's integrity check")
            tables = Tables(db, len(data))
            if "nodes" not in tables or "edges" not in tables:
                raise DamagedStoreError("it is not a memory of stg-daemon or of stg-engine")
            yield tables
    except (apsw.Error, UnicodeDecodeError) as error:
        raise DamagedStoreError(f"it is damaged: {error}") from None


def _decode(text: Any, place: str) -> Any:
    """Numbers that a double cannot hold stay text."""
    try:
        return json.loads(
            text,
            parse_constant=str,
            parse_int=lambda it: int(it) if len(it) <= _EXACT_INTEGER_DIGITS else it,
            parse_float=lambda it: float(it) if math.isfinite(float(it)) else it,
        )
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedStoreError(f"{place} has damaged JSON: {error}") from None
