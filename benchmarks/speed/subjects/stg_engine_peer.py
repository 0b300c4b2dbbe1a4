"""stg-engine from PyPI, through its public methods and with its defaults."""

import importlib
import logging
import sqlite3
import time
from contextlib import closing
from typing import Any

# By name, because a type checker would take this package for ours.
_STGEngine: Any = importlib.import_module("stg_engine").STGEngine

logging.disable(logging.WARNING)  # It warns of each pair that has two kinds of pointer.


class Subject:
    def create(self, path: str) -> None:
        self._engine, self._path = _STGEngine(), path

    def open(self, path: str) -> None:
        self._engine = _STGEngine.load(path)

    def ingest_stl(self, text: str) -> int:
        count: int = self._engine.ingest_stl(text)
        self._engine.save(self._path)
        return count

    def write_facts(self, facts: list[tuple[str, str, str]], confidence: float) -> None:
        """Fills its empty file with rows like its own, since its calls take quadratic time."""
        self._engine.save(self._path)
        names = dict.fromkeys(name for source, _, target in facts for name in (source, target))
        with closing(sqlite3.connect(self._path)) as db, db:
            db.executemany("INSERT INTO nodes (name) VALUES (?)", zip(names))
            db.executemany(
                "INSERT INTO edges (source, rule, target, confidence, salience, created_at) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                ((*fact, confidence, confidence, time.time()) for fact in facts),
            )

    def propagate(self, name: str) -> list[str]:
        names: list[str] = self._engine.propagate(name)
        return names

    def close(self) -> None:
        """It holds no file open."""
