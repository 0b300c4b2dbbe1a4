"""The facade over a memory in this process."""

import errno
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Self, TypeAlias, TypeVar, cast

from google.protobuf.message import Message

from stg_api import (
    METHODS,
    DamagedStoreError,
    FailedPreconditionError,
    InternalError,
    Memory,
    RevisionMismatchError,
    StgError,
    StorageError,
    v1,
)
from stg_engine import exporters, importers
from stg_engine._agent import Agent
from stg_engine._handlers import HANDLERS, Caller, Detached, Reply
from stg_engine._sqlite import SqliteStore

Clock: TypeAlias = Callable[[], float]
Response = TypeVar("Response", bound=Message)
T = TypeVar("T")

_OWNER = Caller()
_TRACE_DELAY_S = 1.0


class STGEngine(Memory):
    """One agent's memory, in this process. Threads may share it.

    It lives in memory until `save`. `clock` returns epoch seconds.
    """

    def __init__(self, *, clock: Clock = time.time) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        self._agent: Agent | None = Agent()
        self._store: SqliteStore | None = None
        self._committed_at = clock()
        self._release: Callable[[], object] = lambda: None

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, clock: Clock = time.time) -> Self:
        """Reads a file of ours or of stg-engine into memory, and leaves the file as it is."""
        if not Path(path).exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
        engine = cls(clock=clock)
        try:
            with closing(SqliteStore(path, read_only=True)) as store:
                engine._agent = Agent(store)
            engine._agent.store = None
        except DamagedStoreError:
            if not importers.is_foreign(Path(path)):
                raise
            engine.import_file(path, name=os.fspath(path))
        return engine

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, clock: Clock = time.time) -> Self:
        """Opens or creates a file. Each write is on disk when its call returns."""
        engine = cls(clock=clock)
        engine._store = SqliteStore(path)
        engine._agent = None
        try:
            engine._store.publish()
            engine._loaded()
        except BaseException:
            engine._store.close()
            raise
        return engine

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole memory to a file, replacing the memory that it held."""
        with self._lock:
            agent, now = self._loaded(), self._clock()
            _refresh_gravity(agent, now)
            self._commit(agent, now)
            if not (self._store and Path(path).exists() and Path(path).samefile(self._store.path)):
                agent.save(path)

    def close(self) -> None:
        """Stores what recent recalls learned and lets go of the file. Later calls fail."""
        with self._lock:
            self._release()
            if self._store is not None:
                with closing(self._store) as store:
                    store.pack()
            self._agent = self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, request: Message, response: type[Response]) -> Response:
        reply = self._handle(request)
        assert not isinstance(reply, list)
        return response.FromString(reply() if isinstance(reply, Detached) else reply)

    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        if isinstance(request, v1.ImportRequest):
            return cast(Iterator[Response], iter([self._import(request)]))
        if isinstance(request, v1.ExportRequest):
            return cast(Iterator[Response], self._export(request))
        reply = self._handle(request)
        assert isinstance(reply, list)
        return map(response.FromString, reply)

    def _import(self, request: v1.ImportRequest) -> v1.ImportResponse:
        file = request.file
        converted = importers.convert(request.data, file.SerializeToString(), self._clock())
        report = self._with_agent(
            lambda it, now: importers.store(it.core, converted, file, now), writes=True
        )
        return v1.ImportResponse(stage=v1.IMPORT_STAGE_DONE, report=report)

    def _export(self, request: v1.ExportRequest) -> Iterator[v1.ExportResponse]:
        data = self._with_agent(lambda agent, now: agent.core.export(now), writes=False)
        notes: list[str] = []
        if exporters.needs_converting(request.format):
            data, notes = exporters.convert(data, request.format, self._clock())
        return exporters.in_parts(data, notes)

    def _handle(self, request: Message) -> Reply:
        method = METHODS[type(request)]
        if method.handler not in HANDLERS:
            raise FailedPreconditionError(f"{method.name} needs the daemon")

        def apply(agent: Agent, now: float) -> Reply:
            if not method.writes:
                _refresh_gravity(agent, now)
            return agent.apply(method, request.SerializeToString(), now, _OWNER)

        return self._with_agent(apply, writes=method.writes)

    def _with_agent(self, work: Callable[[Agent, float], T], *, writes: bool) -> T:
        with self._lock:
            try:
                return self._attempt(work, writes)
            except RevisionMismatchError:
                if self._agent is not None:
                    raise
                # Another program wrote to the file first. Build on what it wrote.
                return self._attempt(work, writes)

    def _attempt(self, work: Callable[[Agent, float], T], writes: bool) -> T:
        agent, now = self._agent or self._loaded(), self._clock()
        try:
            reply = work(agent, now)
        except InternalError:
            self._discard()
            raise
        if agent.has_changes or (
            abs(now - self._committed_at) >= _TRACE_DELAY_S and agent.has_traces
        ):
            try:
                self._commit(agent, now)
            except StorageError:
                # A read stores only traces and gravity, so a full disk need not fail it.
                if writes:
                    raise
        return reply

    def _commit(self, agent: Agent, now: float) -> None:
        try:
            agent.commit(now)
        except BaseException:
            self._discard()
            raise
        self._committed_at = now

    def _discard(self) -> None:
        """Drops a graph that is ahead of its file, so that the next call loads the file again."""
        if self._store is not None:
            self._agent = None
            if isinstance(self._release, weakref.finalize):
                self._release.detach()

    def _loaded(self) -> Agent:
        if self._agent is None:
            if self._store is None:
                raise FailedPreconditionError("the engine is closed")
            self._agent = Agent(self._store)
            self._release = weakref.finalize(self, _store_traces, self._agent, self._clock)
        return self._agent

    def __len__(self) -> int:
        """The number of nodes."""
        return self.call(v1.GetStatsRequest(), v1.GetStatsResponse).node_count

    def __bool__(self) -> bool:
        return True


def _refresh_gravity(agent: Agent, now: float) -> None:
    if agent.core.gravity_is_stale:
        job = agent.core.gravity_job()
        job.run()
        agent.core.apply_gravity(job, now)


def _store_traces(agent: Agent, clock: Clock) -> None:
    # Traces are hints: losing the last second's is no reason to fail a close or an exit.
    with suppress(StgError):
        if agent.has_traces:
            agent.commit(clock())
