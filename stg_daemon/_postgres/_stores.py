"""All the agents in a database, as one daemon sees them."""

import json
import secrets
import time
from collections.abc import Collection, Mapping

from stg_daemon._postgres._database import Connection, Database, rows
from stg_daemon._postgres._store import Fence, PostgresStore, empty
from stg_daemon._stores import AgentMovedError, Standing, name_digest
from stg_engine import Agent, Store, last_id, succeed

_TAKE = """
    UPDATE stg.agents SET epoch = epoch + 1, owner = %s WHERE name = %s
    RETURNING id, epoch, revision
"""
_TAKE_AGAIN = """
    UPDATE stg.agents SET epoch = epoch + 1 WHERE owner = %s AND name = %s
    RETURNING id, epoch, revision
"""
_FIND = "SELECT id, epoch, revision FROM stg.agents WHERE name = %s"
_DELETE = "DELETE FROM stg.agents WHERE name = %s RETURNING id"
_FIRST_RECORD = "SELECT value FROM stg.records WHERE agent = %s AND key = 0"
_NOTE_DELETED = """
    INSERT INTO stg.deleted VALUES (%s, %s)
    ON CONFLICT (digest) DO UPDATE SET last_id = greatest(deleted.last_id, excluded.last_id)
"""
_DELETED_ID = "SELECT last_id FROM stg.deleted WHERE digest = %s"
_PAGE = """
    SELECT DISTINCT found.* FROM unnest(%(lows)b::bytea[], %(highs)b::bytea[]) AS span (low, high),
    LATERAL (
        SELECT name, record_bytes FROM stg.agents
        WHERE name >= low AND name < high AND name > %(after)s ORDER BY name LIMIT %(limit)s
    ) AS found ORDER BY name LIMIT %(limit)s
"""
_SURPRISES = """
    SELECT key, owner = %(owner)s, id, epoch, revision FROM json_each_text(%(expected)s::json)
    LEFT JOIN LATERAL (SELECT * FROM stg.agents WHERE name = decode(key, 'hex') LIMIT 1) a ON true
    WHERE owner <> %(owner)s OR coalesce(revision, 0) <> value::bigint
        OR (id IS NULL AND value IS NULL)
"""
_PAST_ALL_TEXT = b"\xff"  # No UTF-8 has this byte.


class AgentRows:
    """`SharedStores` in PostgreSQL. Names are kept as UTF-8, which sorts as Python's text does."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._owner = secrets.token_hex(8)

    def open(self, name: str) -> PostgresStore | None:
        return self._store(name, self.database.rows(_TAKE, [self._owner, name.encode()]))

    def reopen(self, name: str) -> PostgresStore | None:
        store = self._store(name, self.database.rows(_TAKE_AGAIN, [self._owner, name.encode()]))
        if store is None:
            self.confirm(name, None, [])
        return store

    def visit(self, name: str) -> tuple[PostgresStore | None, Standing]:
        found = self.database.rows(_FIND, [name.encode()])
        # No row has the owner "", so this store can commit nothing.
        store = PostgresStore(self.database, name, "", Fence(*found[0])) if found else None
        return store, Standing(False, *(found[0] if found else Fence()))

    def create(self, name: str) -> PostgresStore:
        return PostgresStore(self.database, name, self._owner, Fence())

    def confirm(self, name: str, store: Store | None, digests: list[bytes]) -> None:
        if store is not None:
            assert isinstance(store, PostgresStore)
            store.confirm(digests)
        elif self.database.rows(_FIND, [name.encode()]):
            raise AgentMovedError

    def surprises(self, revisions: Mapping[str, int | None]) -> dict[str, Standing]:
        expected = json.dumps({name.encode().hex(): it for name, it in revisions.items()})
        values = {"owner": self._owner, "expected": expected}
        return {
            bytes.fromhex(name).decode(): Standing(bool(ours), *(it or 0 for it in fence))
            for name, ours, *fence in self.database.rows(_SURPRISES, values, poll=True)
        }

    def replace(self, name: str, memory: Agent, now: float) -> None:
        store = self.open(name) or self.create(name)
        succeed(memory, lambda: store if store.fence.agent else None, now, self.deleted_id(name))
        vectors = list(memory.semantic.index.vectors.rows())
        store.replace(list(memory.records()), vectors, memory.core.revision)

    def delete(self, name: str) -> bool:
        def erase(connection: Connection) -> bool:
            with connection.transaction():
                found = rows(connection, _DELETE, [name.encode()])
                for (agent,) in found:  # A statement of its own sees a commit that we waited for.
                    first = rows(connection, _FIRST_RECORD, [agent])
                    last = last_id(first[0][0] if first else None, time.time())
                    rows(connection, _NOTE_DELETED, [name_digest(name), last])
                    empty(connection, agent)
            return bool(found)

        return self.database.run(erase)

    def deleted_id(self, name: str) -> int:
        found = self.database.rows(_DELETED_ID, [name_digest(name)])
        return int(found[0][0]) if found else 0

    def page(
        self, names: Collection[str], prefixes: Collection[str], after: str, limit: int
    ) -> dict[str, int]:
        spans = [(it.encode(), it.encode() + b"\0") for it in names]
        spans += [(it.encode(), it.encode() + _PAST_ALL_TEXT) for it in prefixes]
        values = {
            "lows": [low for low, _ in spans],
            "highs": [high for _, high in spans],
            "after": after.encode(),
            "limit": limit,
        }
        return {name.decode(): size for name, size in self.database.rows(_PAGE, values)}

    def _store(self, name: str, found: list[tuple[int, int, int]]) -> PostgresStore | None:
        return PostgresStore(self.database, name, self._owner, Fence(*found[0])) if found else None
