"""Connections to PostgreSQL: a few, set up for fencing and shared by all agents."""

import select
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, LiteralString, TypeAlias, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from stg_api import (
    DamagedStoreError,
    FailedPreconditionError,
    InvalidArgumentError,
    StgError,
    StorageError,
    UnavailableError,
)
from stg_daemon._database_url import without_password
from stg_daemon._postgres import _schema

T = TypeVar("T")
Connection: TypeAlias = psycopg.Connection[Any]
Values: TypeAlias = Sequence[Any] | Mapping[str, Any]

APPLICATION = "stg-daemon"
FROZEN_S = 3
"""A daemon that is silent for this long within a transaction loses it."""

_MIN_SERVER_VERSION = 13_00_00
_WAIT_S = 30.0  # For a connection of the pool, or for an agent's row.
_POLLING_CONNECTIONS = 2  # Apart from the pool, so that a busy daemon still hears of others.

_DEFAULTS = {  # The URL outweighs these.
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "target_session_attrs": "read-write",  # A replica could confirm an epoch that is past.
}
_SESSION = {
    "idle_in_transaction_session_timeout": f"{FROZEN_S}s",
    "lock_timeout": "1s",  # Then `run` looks for a frozen daemon, and tries again.
    "default_transaction_isolation": "read committed",
    "log_parameter_max_length_on_error": "0",
    # Every statement goes by a key. A plan made while the tables were small must do so too.
    "enable_seqscan": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
}
# A reply promises that the write is on disk, so `off` is overruled. Any other choice is kept.
_SET_UP = """
    SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS s (name, value)
    UNION ALL SELECT set_config(
        'synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false
    )
"""
# The server's own timeout does not cover a client that froze halfway through sending a statement.
_END_FROZEN = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = '{APPLICATION}' AND usename = session_user
        AND datname = current_database() AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
        AND state_change < now() - interval '{FROZEN_S} s'
"""
_IDENTITY = "SELECT identity FROM stg.meta"
_DURABILITY = """
    SELECT current_setting('server_version'), current_setting('fsync'),
        current_setting('synchronous_commit'), current_setting('synchronous_standby_names')
"""


class Database:
    """Connects on first use. Methods block, and any thread may call them.

    They raise `UnavailableError` while the server cannot be reached, and work again once it can.
    """

    def __init__(self, url: str, connections: int) -> None:
        self.place = without_password(url)
        self._parameters = _parsed(url)
        self._pool = _Pool(self._connect, connections)
        self._polling = _Pool(self._connect, _POLLING_CONNECTIONS)
        self._format = 0
        self._identity: list[Any] = []

    def migrate(self) -> None:
        self.run(_schema.migrate)
        self._identity = self.rows(_IDENTITY)

    def format_version(self) -> int:
        return self.run(_schema.format_version)

    def note_format(self, version: int) -> None:
        """Refuses all further work if a newer release has changed the tables."""
        self._format = version
        _schema.refuse_newer(version)

    def reconnect(self, url: str, connections: int) -> None:
        """Takes a new address or password, if it leads to the same data."""
        other = Database(url, connections)
        try:
            if not other.format_version() or other.rows(_IDENTITY) != self._identity:
                raise FailedPreconditionError(
                    "database_url leads to another database: `stg stop` first, and then change it"
                )
        finally:
            other.close()
        self.place, self._parameters = other.place, other._parameters
        replaced, self._pool = self._pool, _Pool(self._connect, connections)
        replaced.close()
        self._polling.drain()

    def rows(self, query: LiteralString, values: Values = (), *, poll: bool = False) -> list[Any]:
        """Runs one statement, which is a transaction of its own."""
        return self.run(lambda connection: rows(connection, query, values), poll=poll)

    def run(self, work: Callable[[Connection], T], *, poll: bool = False) -> T:
        """Lends a connection to work, which is done again if it waited too long for a row."""
        _schema.refuse_newer(self._format)
        give_up = time.monotonic() + _WAIT_S
        try:
            with (self._polling if poll else self._pool).lent() as connection:
                while True:
                    try:
                        return work(connection)
                    except errors.LockNotAvailable:
                        if time.monotonic() >= give_up:
                            raise
                        connection.execute(_END_FROZEN)
        except psycopg.Error as error:
            raise _translated(error) from None

    def describe(self) -> tuple[str, list[str]]:
        """Returns the server's version, and each way in which it could lose a committed write."""
        [(version, fsync, commit, standbys)] = self.rows(_DURABILITY)
        risks = []
        if fsync == "off":
            risks.append("fsync is off, so a power cut can lose or damage memories")
        if standbys and commit == "local":
            risks.append("synchronous_commit is local, so a failover can lose writes")
        return f"PostgreSQL {version}, synchronous_commit {commit}", risks

    def close(self) -> None:
        self._pool.close()
        self._polling.close()

    def _connect(self) -> Connection:
        connection = psycopg.connect(**self._parameters, autocommit=True, prepare_threshold=1)
        try:
            if connection.info.server_version < _MIN_SERVER_VERSION:
                raise FailedPreconditionError("database_url needs PostgreSQL 13 or later")
            connection.execute(_SET_UP, [list(_SESSION), list(_SESSION.values())])
        except BaseException:
            connection.close()
            raise
        return connection


def rows(connection: Connection, query: LiteralString, values: Values = ()) -> list[Any]:
    cursor = connection.execute(query, values, binary=True)
    return cursor.fetchall() if cursor.rownumber is not None else []


class _Pool:
    """The borrower itself connects. So it learns at once why that fails, and the first call after
    an outage succeeds, where psycopg's own pool would keep it waiting out a backoff.
    """

    def __init__(self, connect: Callable[[], Connection], size: int) -> None:
        self._connect = connect
        self._places = threading.Semaphore(size)
        self._idle: deque[Connection] = deque()
        self._closed = False

    @contextmanager
    def lent(self) -> Iterator[Connection]:
        if not self._places.acquire(timeout=_WAIT_S):
            raise UnavailableError(f"PostgreSQL: no connection came free in {_WAIT_S:.0f} s")
        try:
            connection = self._take()
            try:
                yield connection
            finally:
                if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                    self._idle.append(connection)
                else:
                    connection.close()
                if self._closed:
                    self.drain()
        finally:
            self._places.release()

    def drain(self) -> None:
        while connection := self._pop():
            connection.close()

    def close(self) -> None:
        self._closed = True
        self.drain()

    def _take(self) -> Connection:
        while connection := self._pop():
            unread = select.poll()
            unread.register(connection, select.POLLIN)
            if not unread.poll(0):  # A server speaks unasked only to say goodbye.
                return connection
            connection.close()
        return self._connect()

    def _pop(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None


def _parsed(url: str) -> dict[str, Any]:
    try:
        return {**_DEFAULTS, **conninfo_to_dict(url), "application_name": APPLICATION}
    except (psycopg.Error, UnicodeError):  # Its message quotes the URL.
        raise InvalidArgumentError(
            "database_url has an unknown parameter, or a character that must be percent-encoded"
        ) from None


def _translated(error: psycopg.Error) -> StgError:
    # The details of a server's error can quote a row, so only its first line is kept.
    cause = "PostgreSQL: " + " ".join((error.diag.message_primary or str(error)).split())
    state = error.sqlstate or "08"  # With none, the connection failed.
    if state in ("XX001", "XX002", "42P01", "42703"):  # Corrupt, or a table or column is missing.
        return DamagedStoreError(cause)
    if state[:2] in ("08", "25", "40", "55", "57"):  # Gone, stopping, demoted or busy.
        return UnavailableError(cause)
    return StorageError(cause)
