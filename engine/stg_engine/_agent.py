"""A resident memory and its store: what the library and the daemon's actors both drive."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from google.protobuf.message import DecodeError

from stg_api import CursorExpiredError, InvalidArgumentError, Method, v1, wire
from stg_engine import _native
from stg_engine._handlers import Caller, Reply
from stg_engine._heap import release_after
from stg_engine._native import ChangeSet, Core
from stg_engine._semantic import Models, Semantic
from stg_engine._sqlite import SqliteStore
from stg_engine._store import Store

__all__ = ["Agent", "Caller"]

MAX_REQUEST_ID_BYTES = 128
_DUMP_RECORDS = 4_096
_ERASING = frozenset({"Forget", "Purge"})


class Agent:
    """Applies calls to the resident graph, and commits what they changed.

    One thread at a time may use it. `apply` raises a `StgError` other than `InternalError` only
    when it changed nothing. After any other failure, or a failed `commit`, the graph may be ahead
    of the store: close this agent and load another.
    """

    def __init__(self, store: Store | None = None, models: Models | None = None) -> None:
        """Loads the whole store. With none, the memory starts empty and is never committed."""
        self.store = store
        self.core = Core(secrets.token_hex(8))
        self.erased_revision = 0
        """The revision at the last commit since loading that erased something, or 0."""
        self._replies: dict[bytes, bytes] = {}
        self._must_commit = False
        if store is not None:
            for records in store.load():
                self.core.load(records)
                del records  # Or the last would still be held when the heap is trimmed.
            self.core.finish_load()
            release_after(self.core.resident_bytes)
        self.semantic = Semantic(self.core, store, models)

    def apply(self, method: Method, request: bytes, now: float, caller: Caller) -> Reply:
        """Runs one call. Its reply must be held back while `has_changes`."""
        # In process, only its items limit a write.
        if len(request) > wire.MAX_PLAIN_REQUEST_BYTES and method.request is not v1.WriteRequest:
            wire.check_request_size(method.request, len(request))
        try:
            digest = retry_digest(method, request) if method.writes else None
            # An erasure may have been committed and then cut short. The next commit finishes it.
            self._must_commit |= method.name in _ERASING
            if digest is None:
                return self.semantic.handle(method.handler, request, now, caller)
            reply: Reply | None = self._replies.get(digest)
            if reply is None and self.store is not None:
                reply = self.store.reply(digest, now)
                self._must_commit |= reply is not None
            if reply is None:
                reply = self.semantic.handle(method.handler, request, now, caller)
                # A dry run's reply holds text, which must not outlive an erasure.
                if isinstance(reply, bytes) and not _is_dry_run(method, request):
                    self._replies[digest] = reply
            return reply
        except DecodeError as error:
            raise InvalidArgumentError(f"the request is malformed: {error}") from None

    def add_skill_runs(self, runs: Iterable[v1.SkillRun], now: float) -> int:
        """Adds rows to the audit of skills, and returns how many were new.

        Each needs an `id` and a `start_time`. A row whose id is there already is passed over, so
        an import may be repeated. Like any change, the rows are stored by the next `commit`.
        """
        request = v1.SkillRuns(runs=runs).SerializeToString()
        added = self.core.call("AddSkillRuns", request, now, True, False)
        return len(v1.SkillRuns.FromString(added).runs)

    def end_skill_run(self, run: v1.SkillRun, now: float) -> None:
        """Gives the audit's row with this id, if there is one, the run's outcome and figures."""
        self.core.call("EndSkillRun", run.SerializeToString(), now, True, False)

    @property
    def has_changes(self) -> bool:
        """Whether something must be committed before any reply."""
        return self.core.has_changes or bool(self._replies) or self._must_commit

    @property
    def has_traces(self) -> bool:
        """Whether something waits to be written behind: what recalls learned, or new vectors."""
        return self.core.has_traces or bool(self.semantic.index.vectors.unsaved)

    @property
    def resident_bytes(self) -> int:
        return self.core.resident_bytes + self.semantic.index.vectors.resident_bytes

    def commit(self, now: float) -> list[tuple[int, bytes]]:
        """Stores all changes and traces. Returns the revision and log entry of each change."""
        entries, size = self._commit(now)
        release_after(size)
        return entries

    def _commit(self, now: float) -> tuple[list[tuple[int, bytes]], int]:
        changes = self.core.take_changes()
        vectors = self.semantic.follow(changes.log, now)
        if self.store is not None:
            self.store.commit(changes, self._replies, vectors, now)
            self._replies = {}
        self._must_commit = False
        if changes.erased:
            self.erased_revision = self.core.revision
        return [(revision, entry) for revision, _, entry in changes.log], changes.size

    def history(self, cursor: v1.Cursor, limit: int) -> list[tuple[int, bytes]]:
        """Returns the next committed log entries after a cursor, for `core.describe`."""
        revision = self.core.revision
        if cursor.incarnation != self.core.incarnation or cursor.revision > revision:
            raise CursorExpiredError("the cursor belongs to another incarnation of this agent")
        if cursor.revision == revision:
            return []
        entries = self.store.history(cursor.revision, limit) if self.store is not None else []
        if not entries or entries[0][0] != cursor.revision + 1:
            oldest = entries[0][0] - 1 if entries else revision
            raise CursorExpiredError(f"history now begins after revision {oldest}")
        return entries

    def records(self) -> Iterator[ChangeSet]:
        """Yields the whole memory in parts. No call may be applied meanwhile."""
        part = self.core.dump(-1, _DUMP_RECORDS)
        while part.last_key is not None:
            yield part
            part = self.core.dump(part.last_key, _DUMP_RECORDS)

    def save(self, path: str | os.PathLike[str], draft: Path | None = None) -> None:
        """Makes a file hold this memory, all or nothing. A new one is made as `draft`."""
        with closing(SqliteStore(path, draft=draft, may_be_empty=True)) as copy:
            copy.replace(self.records(), self.semantic.index.vectors.rows())

    def close(self) -> None:
        """Lets go of the store, without committing."""
        if self.store is not None:
            self.store.close()


def retry_digest(method: Method, request: bytes) -> bytes | None:
    """Returns what a write's reply is stored under, if it has a `request_id`."""
    request_id = _native.request_id(request).encode()
    if len(request_id) > MAX_REQUEST_ID_BYTES:
        raise InvalidArgumentError(f"request_id is over {MAX_REQUEST_ID_BYTES} bytes")
    # Hashed, because the caller's id may say something about what is later erased.
    key = f"{method.handler} ".encode() + request_id
    return hashlib.blake2b(key, digest_size=16).digest() if request_id else None


def _is_dry_run(method: Method, request: bytes) -> bool:
    return "dry_run" in method.request.DESCRIPTOR.fields_by_name and bool(
        getattr(method.request.FromString(request), "dry_run", False)
    )
