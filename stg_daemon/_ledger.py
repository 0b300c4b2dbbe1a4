"""A small SQLite file of one table, which is open only while it is used."""

import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from stg_api._files import sync
from stg_engine import database


class Ledger:
    """Its first change creates it. Threads may share it."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._draft = database.beside(path, ".new")
        self._schema = schema
        self._lock = threading.Lock()

    def read(self, query: str, *values: Any) -> list[Any]:
        with self._lock, database.errors(self._path):
            return self._run(query, values) if self._path.exists() else []

    def change(self, query: str, *values: Any) -> None:
        """Returns once the change is durable."""
        with self._lock, database.errors(self._path):
            self.remove_draft()
            if not self._path.exists():
                self._create()
            self._run(query, values)

    def remove_draft(self) -> None:
        """A crash may have left one."""
        database.remove(self._draft)

    def _create(self) -> None:
        database.remove_logs(self._path)
        with closing(database.connect(self._draft, "rwc")) as db:
            db.execute(self._schema)
        database.publish(self._draft, self._path)

    def _run(self, query: str, values: tuple[Any, ...]) -> list[Any]:
        database.refuse_if_emptied(self._path)
        with closing(database.connect(self._path, "rw")) as db:
            database.make_durable(db)
            rows = db.execute(query, values).fetchall()
            changed = db.total_changes()
        if changed:  # The commit is the journal's removal, whose failed sync SQLite may overlook.
            sync(self._path.parent)
        return rows
