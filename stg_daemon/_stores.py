"""Finds each agent's store by its name."""

import os
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable
from urllib.parse import unquote

from stg_api import RevisionMismatchError, wire
from stg_daemon._home import file_errors, sync_folder
from stg_engine import Agent, SqliteStore, Store, succeed

_LOGS = ("-wal", "-shm", "-journal")
_DRAFT = ".new"


class Stores(Protocol):
    """All the agents that are stored. Methods block, and one thread at a time uses each name."""

    def open(self, name: str) -> Store | None:
        """Returns an agent's store, or `None` if there is no such agent."""

    def create(self, name: str) -> Store: ...

    def replace(self, name: str, memory: Agent, now: float) -> None:
        """Makes a memory succeed all that an agent has, or changes nothing. Its store is closed."""

    def delete(self, name: str) -> bool:
        """Erases an agent whose store is closed. Returns whether there was one."""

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

    def path(self, name: str, suffix: str = ".stg") -> Path:
        return self._folder / f"{wire.agent_stem(name)}{suffix}"

    def open(self, name: str) -> Store | None:
        path = self.path(name)
        with file_errors():
            if self.path(name, _DRAFT).exists():  # Left by a crash, where no erasure would reach.
                self._remove(name, _DRAFT)
            return SqliteStore(path) if path.exists() else None

    def create(self, name: str) -> Store:
        with file_errors():
            self._label(name)
            return SqliteStore(self.path(name))  # SQLite syncs the folder.

    def replace(self, name: str, memory: Agent, now: float) -> None:
        succeed(memory, partial(self.open, name), now)
        draft = self.path(name, _DRAFT)
        with file_errors():
            try:
                memory.save(draft)
                self._label(name)
                # A sound store has no log once it is closed. A damaged one's must not be replayed.
                for log in _LOGS:
                    self.path(name, f".stg{log}").unlink(missing_ok=True)
                draft.replace(self.path(name))
            finally:
                self._remove(name, _DRAFT)
            sync_folder(self._folder)

    def delete(self, name: str) -> bool:
        with file_errors():
            existed = self.path(name).exists()
            self._remove(name, _DRAFT)
            self._remove(name, ".stg")
            self.path(name, ".name").unlink(missing_ok=True)
            sync_folder(self._folder)
        return existed

    def _label(self, name: str) -> None:
        label = self.path(name, ".name")
        if label.name.startswith(wire.HASHED_STEM) and not self.path(name).exists():
            with label.open("wb", buffering=0) as file:
                file.write(name.encode())
                os.fsync(file.fileno())

    def _remove(self, name: str, suffix: str) -> None:
        # The log goes first: left alone by a crash, it would keep text that nothing clears.
        for log in (*_LOGS, ""):
            self.path(name, suffix + log).unlink(missing_ok=True)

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


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
