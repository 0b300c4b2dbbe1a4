"""One agent's rows. Its epoch and revision are the fence that every commit must pass."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice, takewhile
from typing import Any, LiteralString, NamedTuple

from stg_api import DamagedStoreError
from stg_daemon._postgres._database import Connection, Database, rows
from stg_daemon._stores import AgentMovedError
from stg_engine import HISTORY_S, RETRY_WINDOW_S, ChangeSet

_LOAD_ROWS = 512  # Of the largest records, these still fit in PostgreSQL's 1 GB value.
_VECTOR_ROWS = 256
_EXPIRY_INTERVAL_S = 3_600  # It reads all the agent's replies.

# The revision is part of it because a replica that is promoted may lack the last commits.
_HELD = "id = %(agent)s AND epoch = %(epoch)s AND owner = %(owner)s AND revision = %(revision)s"

# One statement reads one snapshot, and leaves no transaction open while the core takes the pages.
_LOAD = f"""
    WITH RECURSIVE pages (last, data, revision) AS (
        SELECT -1::bigint, NULL::bytea, revision FROM stg.agents WHERE id = %(agent)s
        UNION ALL
        SELECT page.last, page.data, pages.revision FROM pages, LATERAL (
            SELECT max(key) AS last, string_agg(value, '' ORDER BY key) AS data FROM (
                SELECT key, value FROM stg.records WHERE agent = %(agent)s AND key > pages.last
                ORDER BY key LIMIT {_LOAD_ROWS}
            ) AS next
        ) AS page WHERE page.last IS NOT NULL
    )
    SELECT last, data, revision FROM pages
"""
# All else selects from `fence`, so nothing is written unless the agent is still ours. Rows are
# looked up one by one: given a list of keys, a plan for the average agent would read all its rows.
_COMMIT = f"""
    WITH puts AS (
        SELECT key::bigint, (value::bigint >> 32)::int AS start,
            (value::bigint & 4294967295)::int AS length
        FROM json_each_text(%(index)s::json)
    ), deletes AS (
        SELECT value::bigint AS key FROM json_array_elements_text(%(deleted)s::json)
    ), old AS (
        SELECT found.*, goes
        FROM (SELECT key, false AS goes FROM puts UNION ALL SELECT key, true FROM deletes) AS keys,
        LATERAL (
            SELECT ctid AS place, length(value) FROM stg.records
            WHERE agent = %(agent)s AND key = keys.key LIMIT 1
        ) AS found
    ), fence AS (
        UPDATE stg.agents SET revision = %(new_revision)s, record_bytes = record_bytes
            + length(%(values)b::bytea) - (SELECT coalesce(sum(length), 0) FROM old)
        WHERE {_HELD} RETURNING id
    ), deleted AS (
        DELETE FROM stg.records WHERE ctid = ANY(ARRAY(SELECT place FROM fence, old WHERE goes))
    ), put AS (
        INSERT INTO stg.records
        SELECT id, key, substr(%(values)b::bytea, start + 1, length) FROM fence, puts
        ON CONFLICT (agent, key) DO UPDATE SET value = excluded.value
    ), logged AS (
        INSERT INTO stg.log SELECT id, new.* FROM fence,
            unnest(%(revisions)b::bigint[], %(times)b::float8[], %(entries)b::bytea[]) AS new
    ), replied AS (
        INSERT INTO stg.replies SELECT id, digest, %(now)s, reply
        FROM fence, unnest(%(digests)b::bytea[], %(replies)b::bytea[]) AS new (digest, reply)
        ON CONFLICT (agent, digest) DO UPDATE SET time = excluded.time, reply = excluded.reply
    )
    SELECT id FROM fence
"""
_PUT_VECTORS = """
    WITH new (id, value) AS (SELECT * FROM unnest(%(ids)s::text[], %(values)b::bytea[])),
    deleted AS (
        DELETE FROM stg.vectors WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM stg.vectors WHERE agent = %(agent)s AND id = new.id)
            FROM new WHERE value IS NULL
        ))
    )
    INSERT INTO stg.vectors SELECT %(agent)s, id, value FROM new WHERE value IS NOT NULL
    ON CONFLICT (agent, id) DO UPDATE SET value = excluded.value
"""
_CREATE = """
    INSERT INTO stg.agents (name, owner) VALUES (%s, %s) ON CONFLICT DO NOTHING
    RETURNING id, epoch, revision
"""
_EMPTY = """
    WITH records AS (DELETE FROM stg.records WHERE agent = %(agent)s),
        log AS (DELETE FROM stg.log WHERE agent = %(agent)s),
        replies AS (DELETE FROM stg.replies WHERE agent = %(agent)s)
    DELETE FROM stg.vectors WHERE agent = %(agent)s
"""
_RESET = f"UPDATE stg.agents SET record_bytes = 0 WHERE {_HELD} RETURNING id"
_CHECK = f"SELECT FROM stg.agents WHERE {_HELD}"
_CHECK_WITH_REPLIES = f"""
    SELECT wanted, time, reply FROM stg.agents, unnest(%(digests)b::bytea[]) AS wanted
    LEFT JOIN LATERAL (
        SELECT * FROM stg.replies WHERE agent = %(agent)s AND digest = wanted LIMIT 1
    ) AS found ON true WHERE {_HELD}
"""
_REPLY = "SELECT time, reply FROM stg.replies WHERE agent = %s AND digest = %s"
# What a later owner has added is not ours to describe.
_HISTORY = """
    SELECT revision, entry FROM stg.log WHERE agent = %s AND revision > %s AND revision <= %s
    ORDER BY revision LIMIT %s
"""
_EXPIRE = """
    WITH replies AS (DELETE FROM stg.replies WHERE agent = %(agent)s AND time < %(replied)s)
    DELETE FROM stg.log WHERE agent = %(agent)s AND revision < coalesce((
        SELECT revision FROM stg.log WHERE agent = %(agent)s AND time >= %(logged)s
        ORDER BY revision LIMIT 1
    ), %(revision)s + 1)
"""
_SIZES = """
    SELECT record_bytes, (SELECT coalesce(sum(length(value)), 0) FROM stg.records WHERE agent = id)
    FROM stg.agents WHERE id = %s
"""
_NO_CHANGES: dict[str, Any] = {"index": "{}", "values": b"", "deleted": "[]", "now": 0.0}
_NO_CHANGES |= {name: [] for name in ("revisions", "times", "entries", "digests", "replies")}


class Fence(NamedTuple):
    """An agent's row as we last knew it. The id 0 is that of one that is not stored yet."""

    agent: int = 0
    epoch: int = 0
    revision: int = 0


class PostgresStore:
    """A `Store` that holds no connection between calls. An agent's first commit creates it."""

    def __init__(self, database: Database, name: str, owner: str, fence: Fence) -> None:
        self.fence = fence
        self._database = database
        self._name = name
        self._owner = owner
        self._replies: dict[bytes, tuple[float, bytes] | None] = {}
        self._expired_at = 0.0

    def load(self) -> Iterator[bytes]:
        if self.fence.agent:
            pages = sorted(self._many(_LOAD), reverse=True)
            if not pages:
                raise AgentMovedError
            self.fence = self.fence._replace(revision=pages.pop()[2])
            while pages:
                yield pages.pop()[1]

    def vectors(self) -> Iterator[tuple[str, bytes]]:
        yield from self._many("SELECT id, value FROM stg.vectors WHERE agent = %(agent)s")

    def confirm(self, digests: list[bytes]) -> None:
        """Checks the fence, and reads ahead so that `reply` answers for these without waiting."""
        values = self._held(self.fence) | {"digests": digests}
        found = self._database.rows(_CHECK_WITH_REPLIES if digests else _CHECK, values)
        if not found:
            raise AgentMovedError
        replies = found if digests else []
        self._replies = {key: None if it is None else (time, it) for key, time, it in replies}

    def reply(self, digest: bytes, now: float) -> bytes | None:
        if digest in self._replies:
            found = self._replies[digest]
        else:
            found = next(iter(self._database.rows(_REPLY, [self.fence.agent, digest])), None)
        return found[1] if found and found[0] >= now - RETRY_WINDOW_S else None

    def commit(
        self,
        changes: ChangeSet,
        replies: Mapping[bytes, bytes],
        vectors: Mapping[str, bytes | None],
        now: float,
    ) -> None:
        log = changes.log
        rest: dict[str, Any] = {
            "deleted": changes.deleted,
            "revisions": [revision for revision, _, _ in log],
            "times": [time for _, time, _ in log],
            "entries": [entry for _, _, entry in log],
            "digests": list(replies),
            "replies": list(replies.values()),
            "now": now,
            "new_revision": log[-1][0] if log else self.fence.revision,
        }

        def at_once(connection: Connection) -> Fence:
            return self._write(connection, self.fence, changes.part(0), rest)

        def in_steps(connection: Connection) -> Fence:
            with connection.transaction():
                fence = self._created(connection)
                for part in _parts(changes, 1):
                    self._write(connection, fence, part, {})
                fence = self._write(connection, fence, changes.part(0), rest)
                _put_vectors(connection, fence.agent, vectors.items())
            return fence

        self._expire(now)
        is_small = self.fence.agent and not vectors and changes.part(1) is None
        self.fence = self._database.run(at_once if is_small else in_steps)
        self._replies = {digest: (now, reply) for digest, reply in replies.items()} | {
            digest: found for digest, found in self._replies.items() if digest not in replies
        }

    def replace(
        self, parts: list[ChangeSet], vectors: list[tuple[str, bytes]], revision: int
    ) -> None:
        """Swaps all that the agent has for these records, in one transaction."""

        def swap(connection: Connection) -> Fence:
            with connection.transaction():
                fence = self._created(connection)
                if not rows(connection, _RESET, self._held(fence)):
                    raise AgentMovedError
                empty(connection, fence.agent)
                for changes in parts:
                    for part in _parts(changes, 0):
                        self._write(connection, fence, part, {})
                _put_vectors(connection, fence.agent, vectors)
                return self._write(connection, fence, None, {"new_revision": revision})

        self.fence, self._replies = self._database.run(swap), {}

    def history(self, after_revision: int, limit: int) -> list[tuple[int, bytes]]:
        agent, _, revision = self.fence
        return self._database.rows(_HISTORY, [agent, after_revision, revision, limit])

    def verify(self) -> None:
        for committed, found in self._database.rows(_SIZES, [self.fence.agent]):
            if committed != found:
                raise DamagedStoreError(
                    f"the stored memory is damaged: {committed:,} bytes of records were "
                    f"committed, and the database has {found:,}"
                )

    def close(self) -> None:
        self._replies = {}

    def _many(self, query: LiteralString) -> Iterable[Any]:
        """The rows are copied one by one, since copying all at once would hold the GIL."""
        values = {"agent": self.fence.agent}
        return self._database.run(lambda connection: connection.execute(query, values, binary=True))

    def _held(self, fence: Fence) -> dict[str, Any]:
        return fence._asdict() | {"owner": self._owner}

    def _created(self, connection: Connection) -> Fence:
        if self.fence.agent:
            return self.fence
        if created := rows(connection, _CREATE, [self._name.encode(), self._owner]):
            return Fence(*created[0])
        raise AgentMovedError

    def _write(
        self,
        connection: Connection,
        fence: Fence,
        part: tuple[bytes, str] | None,
        rest: dict[str, Any],
    ) -> Fence:
        values = _NO_CHANGES | self._held(fence) | {"new_revision": fence.revision} | rest
        if part is not None:
            values["values"], values["index"] = part
        if not rows(connection, _COMMIT, values):
            raise AgentMovedError
        return fence._replace(revision=values["new_revision"])

    def _expire(self, now: float) -> None:
        """It needs no fence: whoever owns the agent would drop the same rows."""
        if self.fence.agent and abs(now - self._expired_at) >= _EXPIRY_INTERVAL_S:
            ages = {"logged": now - HISTORY_S, "replied": now - RETRY_WINDOW_S}
            self._database.rows(_EXPIRE, self.fence._asdict() | ages)
            self._expired_at = now


def empty(connection: Connection, agent: int) -> None:
    """Deletes all that belongs to an agent whose row the transaction has locked."""
    rows(connection, _EMPTY, {"agent": agent})


def _parts(changes: ChangeSet, first: int) -> Iterator[tuple[bytes, str] | None]:
    return takewhile(bool, map(changes.part, count(first)))


def _put_vectors(
    connection: Connection, agent: int, vectors: Iterable[tuple[str, bytes | None]]
) -> None:
    rest = iter(vectors)
    while some := dict(islice(rest, _VECTOR_ROWS)):
        values = {"agent": agent, "ids": list(some), "values": list(some.values())}
        rows(connection, _PUT_VECTORS, values)
