"""The schema, the connections and the locks."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from stg_api import METHODS, DamagedStoreError, items, v1
from stg_engine import Agent, Caller, retry_digest

psycopg = pytest.importorskip("psycopg", reason="needs the `postgres` extra")

from examples.cluster.servers import query  # noqa: E402
from stg_daemon._postgres import AgentRows, Database, TokenRows, _schema  # noqa: E402


@pytest.fixture
def connect(database_url, stack):
    return lambda size=2: stack.enter_context(closing(Database(database_url, size)))


def test_daemons_that_start_together_migrate_once(connect, database_url, monkeypatch):
    def together():
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(Database.migrate, [connect() for _ in range(4)]))

    older = connect()
    together()
    step = "ALTER TABLE stg.meta ADD COLUMN added integer DEFAULT 7"
    with monkeypatch.context() as newer:
        newer.setattr(_schema, "MIGRATIONS", (*_schema.MIGRATIONS, step))
        together()
        assert query(database_url, "SELECT format, added FROM stg.meta") == [(2, 7)]
    with pytest.raises(DamagedStoreError, match=r"format version 2.*upgrade"):
        connect().migrate()
    for use in (TokenRows(older).valid, lambda: AgentRows(older).open("a")):  # One that still runs.
        with pytest.raises(DamagedStoreError, match="format version 2"):
            use()


def test_another_programs_schema_is_left_alone(connect, database_url):
    query(database_url, "CREATE SCHEMA stg; CREATE TABLE stg.orders (id integer)")
    with pytest.raises(DamagedStoreError, match="another program"):
        connect().migrate()
    assert len(query(database_url, "SELECT 1 FROM pg_tables WHERE schemaname = 'stg'")) == 1


def test_commits_wait_for_the_disk_whatever_the_servers_default(connect, database_url):
    for default, used in (("off", "on"), ("remote_apply", "remote_apply")):
        query(database_url, f"ALTER ROLE current_user SET synchronous_commit = {default}")
        assert connect().rows("SELECT current_setting('synchronous_commit')") == [(used,)]


def test_many_threads_share_few_connections(connect):
    database, statement = connect(3), "SELECT pg_backend_pid() FROM pg_sleep(0.01)"
    with ThreadPoolExecutor(30) as threads:
        assert len({found[0] for found in threads.map(database.rows, [statement] * 60)}) <= 3


@pytest.mark.parametrize("where", ["between statements", "within a statement"])
def test_a_daemon_frozen_in_a_transaction_does_not_block_the_takeover(connect, where):
    frozen, taker = connect(), connect()
    frozen.migrate()
    frozen.rows("INSERT INTO stg.agents (name, owner) VALUES ('a', 'frozen')")
    update = b"UPDATE stg.agents SET revision = 99"

    def freeze(connection):
        if where == "between statements":
            connection.execute(b"BEGIN; " + update)
        else:  # The server has run it, and waits for the message that would end it.
            wire = connection.pgconn
            wire.enter_pipeline_mode()
            wire.send_query_params(update, None)
            wire.send_flush_request()
            wire.flush()
            assert wire.get_result().command_tuples == 1
        return AgentRows(taker).open("a").fence

    fence = frozen.run(freeze)
    assert (fence.epoch, fence.revision) == (2, 0)


def test_a_write_to_a_large_agent_among_small_ones_reads_few_rows(connect, database_url):
    database = connect(1)
    database.migrate()
    agent = Agent(AgentRows(database).create("large"))

    def apply(request):
        method, encoded = METHODS[type(request)], request.SerializeToString()
        if agent.core.revision:
            agent.store.confirm([retry_digest(method, encoded)])
        return method.response.FromString(agent.apply(method, encoded, 1e9, Caller()))

    notes = [items.episode(f"note {number}") for number in range(2_000)]
    ids = [each.id for each in apply(v1.WriteRequest(items=notes)).results]
    agent.commit(1e9)
    agent.commit(1e9)  # With the expiry that is due once an hour.
    rows = "SELECT greatest(n - 2000, 1), {} FROM generate_series(1, 20000) AS n"
    for table, columns in {
        "records": "n + 1e6, ''",
        "replies": "int8send(n), 1e9, ''",
        "vectors": "n::text, ''",
    }.items():
        query(database_url, f"INSERT INTO stg.{table} {rows.format(columns)}; ANALYZE stg.{table}")

    def rows_read(connection):
        counter = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
        database.run = lambda work, **_: work(connection)
        with connection.transaction():
            [(before,)] = connection.execute(counter)
            apply(v1.ForgetRequest(filter=v1.Filter(ids=ids[:2]), request_id="r"))
            agent.store.commit(agent.core.take_changes(), {b"r": b""}, {"7": None}, 1e9)
            return connection.execute(counter).fetchone()[0] - before

    assert 0 < database.run(rows_read) < 50
