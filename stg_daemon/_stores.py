"""Finds each agent's store by its name."""

import hashlib
import os
import re
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from stg_daemon._home import file_errors
from stg_engine import SqliteStore, Store

# SQLite takes paths of about 500 bytes, and most of that is left for the home.
_MAX_STEM_BYTES = 96
_HASHED = "~"
_SUFFIXES = (".stg-wal", ".stg-shm", ".stg-journal", ".stg")


class Stores(Protocol):
    """All the agents that are stored. Methods block, and one thread at a time uses each name."""

    def open(self, name: str) -> Store | None:
        """Returns an agent's store, or `None` if there is no such agent."""

    def create(self, name: str) -> Store: ...

    def delete(self, name: str) -> bool:
        """Erases an agent whose store is closed. Returns whether there was one."""

    def names(self) -> list[str]: ...

    def stored_bytes(self, name: str) -> int: ...


class AgentFiles:
    """`Stores` as one SQLite file for each agent, in one folder.

    A file is named after its agent, with every byte escaped that a file system might fold or
    interpret. If that is too long it is named by a hash, and a `.name` file beside it has the name.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str, suffix: str = ".stg") -> Path:
        stem = re.sub(rb"[^a-z0-9_-]", lambda byte: b"%%%02x" % byte[0][0], name.encode()).decode()
        if len(stem) > _MAX_STEM_BYTES:
            stem = _HASHED + hashlib.sha256(name.encode()).hexdigest()
        return self._folder / f"{stem}{suffix}"

    def open(self, name: str) -> Store | None:
        path = self.path(name)
        with file_errors():
            return SqliteStore(path) if path.exists() else None

    def create(self, name: str) -> Store:
        label = self.path(name, ".name")
        with file_errors():
            if label.name.startswith(_HASHED):
                with label.open("wb", buffering=0) as file:
                    file.write(name.encode())
                    os.fsync(file.fileno())
            return SqliteStore(self.path(name))  # SQLite syncs the folder.

    def delete(self, name: str) -> bool:
        with file_errors():
            existed = self.path(name).exists()
            # The log goes first: left alone by a crash, it would keep text that nothing clears.
            for suffix in (*_SUFFIXES, ".name"):
                self.path(name, suffix).unlink(missing_ok=True)
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        return existed

    def names(self) -> list[str]:
        names = []
        with file_errors():
            for file in os.listdir(self._folder):  # noqa: PTH208 (a Path for each is slow)
                stem, _, suffix = file.partition(".")
                if suffix == "stg" and not stem.startswith(_HASHED):
                    names.append(unquote(stem))
                elif suffix == "name" and (self._folder / f"{stem}.stg").exists():
                    names.append((self._folder / file).read_bytes().decode())
        return names

    def stored_bytes(self, name: str) -> int:
        return sum(_size(self.path(name, suffix)) for suffix in (".stg", ".stg-wal"))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
