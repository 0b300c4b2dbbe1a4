"""stg-engine from PyPI, through its public methods and with its defaults."""

import importlib
import logging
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

    def add_facts(self, facts: list[tuple[str, str, str]], confidence: float) -> None:
        """Builds a graph that would take `ingest_stl` many minutes."""
        for source, relation, target in facts:
            self._engine.add_edge(source, target, confidence=confidence, rule=relation)

    def save(self) -> None:
        self._engine.save(self._path)

    def propagate(self, name: str) -> list[str]:
        names: list[str] = self._engine.propagate(name)
        return names

    def close(self) -> None:
        """It holds no file open."""
