"""Finds each agent's store by its name."""

import hashlib
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable
from urllib.parse import unquote

from stg_api import DamagedStoreError, RevisionMismatchError, StorageError, wire
from stg_api._files import sync
from stg_daemon._home import file_errors
from stg_daemon._ledger import Ledger
from stg_engine import Agent, SqliteStore, Store, database, first_records, last_id, succeed

# A store is several files, so one rename decides a change, and the rest follows even after a crash.
_DRAFT = ".new"  # Being written, and of no account yet.
_SUCCESSOR = ".next"  # Takes the store's place.
_DELETED = ".gone"  # Was the store.
_DELETED_SCHEMA = "CREATE TABLE deleted (digest BLOB PRIMARY KEY, last_id INTEGER) WITHOUT ROWID"


class Stores(Protocol):
    """All the agents that are stored. Methods block, and one thread at a time uses each name."""

    def open(self, name: str) -> Store | None:
        """Returns an agent's store, or `None` if there is no such agent."""

    def create(self, name: str) -> Store: ...

    def replace(self, name: str, memory: Agent, now: float) -> None:
        """Makes a memory succeed all that an agent has, or changes nothing. Its store is closed."""

    def delete(self, name: str) -> bool:
        """Erases an agent whose store is closed. Returns whether there was one."""

    def deleted_id(self, name: str) -> int:
        """Returns the `last_id` that an agent of this name had when it was deleted, or 0."""

    def page(
        self, names: Collection[str], prefixes: Collection[str], after: str, limit: int
    ) -> dict[str, int]:
        """Returns the stored bytes of the next agents with such a name or prefix, in order."""


class AgentMovedError(RevisionMismatchError):
    """Nothing was stored, and the copy in memory is stale."""

    def __init__(self) -> None:
        super().__init__("another daemon has taken the agent")


class Standing(NamedTuple):
    """Who has an agent, and how far it has come. The numbers are 0 if there is no such agent."""

    is_ours: bool
    id: int
    epoch: int
    revision: int


@runtime_checkable
class SharedStores(Stores, Protocol):
    """`Stores` that other daemons use too. `open` takes an agent, and fences out its last owner."""

    def reopen(self, name: str) -> Store | None:
        """Like `open`, but raises `AgentMovedError` rather than take it from another."""

    def visit(self, name: str) -> tuple[Store | None, Standing]:
        """Opens an agent for reading only, and leaves it with its owner."""

    def confirm(self, name: str, store: Store | None, digests: list[bytes]) -> None:
        """Raises `AgentMovedError` unless what `open` returned is still true.

        After it, the store's `reply` answers for these digests without blocking.
        """

    def surprises(self, revisions: Mapping[str, int | None]) -> dict[str, Standing]:
        """Returns those agents that another daemon has, or that are not at the given revision.

        `None` stands for any revision of an agent that exists.
        """


class AgentFiles:
    """`Stores` as one SQLite file for each agent, in one folder.

    A file is named by `wire.agent_stem`. If that is a hash, a `.name` file beside it has the name.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._deleted = Ledger(folder / "deleted.db", _DELETED_SCHEMA)

    def path(self, name: str, suffix: str = ".stg") -> Path:
        return self._folder / f"{wire.agent_stem(name)}{suffix}"

    def recover(self) -> None:
        """Before any agent is used: finishes or clears away what a crash cut short."""
        with file_errors():
            self._deleted.remove_draft()
            files = [file.partition(".") for file in os.listdir(self._folder)]  # noqa: PTH208
        endings = (_DRAFT, _SUCCESSOR, _DELETED)
        for stem in {stem for stem, dot, suffix in files if (dot + suffix).startswith(endings)}:
            with suppress(OSError):  # It is tried again when that agent is used.
                self._settle(self._folder / f"{stem}.stg")

    def open(self, name: str) -> Store | None:
        path = self.path(name)
        with file_errors():
            self._settle(path)
            return SqliteStore(path) if path.exists() else None

    def create(self, name: str) -> Store:
        with file_errors():
            self._label(name)
            return SqliteStore(self.path(name), draft=self.path(name, _DRAFT))

    def replace(self, name: str, memory: Agent, now: float) -> None:
        succeed(memory, partial(self.open, name), now, self.deleted_id(name))
        with file_errors():
            self._settle(self.path(name))
            self._label(name)
            memory.save(self.path(name, _SUCCESSOR), draft=self.path(name, _DRAFT))
            self._settle(self.path(name))

    def delete(self, name: str) -> bool:
        path = self.path(name)
        with file_errors():
            self._settle(path)
            if not path.exists():
                database.remove_logs(path)
                self.path(name, ".name").unlink(missing_ok=True)
                sync(self._folder)  # An earlier attempt may have failed just here.
                return False
            records = None
            with suppress(StorageError):  # What cannot be read can still be deleted.
                records = first_records(partial(self.open, name))
            last = last_id(records, time.time())
            is_noted = self._note_deleted(name, last)
            path.replace(self.path(name, _DELETED))
            self._settle(path)
            if not is_noted:  # A full disk has room now.
                self._note_deleted(name, last)
        return True

    def deleted_id(self, name: str) -> int:
        query = "SELECT last_id FROM deleted WHERE digest = ?"
        try:
            found = self._deleted.read(query, name_digest(name))
        except DamagedStoreError:
            return last_id(None, time.time())
        return int(found[0][0]) if found else 0

    def _note_deleted(self, name: str, last: int) -> bool:
        query = """
            INSERT INTO deleted VALUES (?1, ?2) ON CONFLICT DO UPDATE SET last_id = max(last_id, ?2)
        """
        try:
            self._deleted.change(query, name_digest(name), last)
        except (StorageError, DamagedStoreError):
            return False
        return True

    def _settle(self, path: Path) -> None:
        draft, successor, deleted = map(path.with_suffix, (_DRAFT, _SUCCESSOR, _DELETED))
        pending = [each for each in (draft, successor, deleted) if each.exists()]
        if not pending:
            return
        database.remove(draft)
        if pending != [draft]:
            # Each step is durable before the next, or a power cut could pair a file with old logs.
            sync(self._folder)
            database.remove_logs(path)
            if deleted in pending:
                path.with_suffix(".name").unlink(missing_ok=True)
            sync(self._folder)
            if deleted in pending:
                deleted.unlink()
            else:
                successor.replace(path)
        sync(self._folder)

    def _label(self, name: str) -> None:
        label = self.path(name, ".name")
        if label.name.startswith(wire.HASHED_STEM) and not self.path(name).exists():
            label.write_bytes(name.encode())
            sync(label)
            sync(self._folder)

    def names(self) -> list[str]:
        names = []
        with file_errors():
            for file in os.listdir(self._folder):  # noqa: PTH208 (a Path for each is slow)
                stem, _, suffix = file.partition(".")
                if suffix == "stg" and not stem.startswith(wire.HASHED_STEM):
                    names.append(unquote(stem))
                elif suffix == "name" and (self._folder / f"{stem}.stg").exists():
                    names.append((self._folder / file).read_bytes().decode())
        return names

    def page(
        self, names: Collection[str], prefixes: Collection[str], after: str, limit: int
    ) -> dict[str, int]:
        starts = tuple(prefixes)
        found = [it for it in self.names() if it > after and (it in names or it.startswith(starts))]
        return {name: self.stored_bytes(name) for name in sorted(found)[:limit]}

    def stored_bytes(self, name: str) -> int:
        return sum(_size(self.path(name, suffix)) for suffix in (".stg", ".stg-wal"))


def name_digest(name: str) -> bytes:
    """Stands for a deleted agent, whose name may have been a person's."""
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
