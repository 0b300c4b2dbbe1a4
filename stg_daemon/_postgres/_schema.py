"""The tables, all in the schema `stg`."""

from typing import Any, LiteralString

import psycopg

from stg_api import DamagedStoreError

MIGRATIONS: tuple[LiteralString, ...] = (
    """
    CREATE TABLE stg.meta (
        format integer NOT NULL,
        identity uuid NOT NULL DEFAULT gen_random_uuid(),
        token_version bigint NOT NULL DEFAULT 0
    );
    INSERT INTO stg.meta (format) VALUES (0);
    -- Every commit updates its agent's row, and free room in the page spares the indexes that.
    CREATE TABLE stg.agents (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name bytea NOT NULL UNIQUE,
        owner text NOT NULL,
        epoch bigint NOT NULL DEFAULT 1,
        revision bigint NOT NULL DEFAULT 0,
        record_bytes bigint NOT NULL DEFAULT 0
    ) WITH (fillfactor = 70);
    CREATE TABLE stg.records (
        agent bigint, key bigint, value bytea NOT NULL, PRIMARY KEY (agent, key)
    );
    CREATE TABLE stg.log (
        agent bigint, revision bigint, time float8 NOT NULL, entry bytea NOT NULL,
        PRIMARY KEY (agent, revision)
    );
    CREATE TABLE stg.replies (
        agent bigint, digest bytea, time float8 NOT NULL, reply bytea NOT NULL,
        PRIMARY KEY (agent, digest)
    );
    CREATE TABLE stg.vectors (
        agent bigint, id text COLLATE "C", value bytea NOT NULL, PRIMARY KEY (agent, id)
    );
    CREATE TABLE stg.deleted (digest bytea PRIMARY KEY, last_id bigint NOT NULL);
    CREATE TABLE stg.tokens (
        digest bytea PRIMARY KEY, token bytea NOT NULL, from_file boolean NOT NULL,
        revoked boolean NOT NULL DEFAULT false, version bigint NOT NULL UNIQUE
    );
    """,
)
"""Entry n takes a database from format version n to n + 1."""

_MIGRATION_LOCK = int.from_bytes(b"STGD")
# Unlike `to_regclass`, these see what was committed while we waited for the lock.
_HAS_SCHEMA = "SELECT FROM pg_namespace WHERE nspname = 'stg'"
_TABLES = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'stg'"


def format_version(connection: psycopg.Connection[Any]) -> int:
    """Returns 0 if there are no tables yet. Refuses those of a newer release or another program."""
    tables = {name for (name,) in connection.execute(_TABLES)}
    if not tables:
        return 0
    if not tables >= {"meta", "agents", "records"}:
        raise DamagedStoreError("the database's schema `stg` holds another program's tables")
    [(version,)] = connection.execute("SELECT format FROM stg.meta")
    refuse_newer(version)
    return int(version)


def refuse_newer(version: int) -> None:
    if version > len(MIGRATIONS):
        raise DamagedStoreError(
            f"the database has format version {version}, and this release reads up to "
            f"{len(MIGRATIONS)}: upgrade stg-daemon"
        )


def migrate(connection: psycopg.Connection[Any]) -> None:
    """Brings the tables up to date, all or nothing. Of daemons that start together, one does."""
    if format_version(connection) == len(MIGRATIONS):
        return
    with connection.transaction():
        connection.execute("SET LOCAL lock_timeout = 0")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        if not connection.execute(_HAS_SCHEMA).rowcount:  # Its owner need not be able to make one.
            connection.execute("CREATE SCHEMA stg")
        for migration in MIGRATIONS[format_version(connection) :]:
            connection.execute(migration)
        connection.execute("UPDATE stg.meta SET format = %s", [len(MIGRATIONS)])
