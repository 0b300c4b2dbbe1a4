"""Agents and tokens in a database that many daemons share. Only `database_url` imports this."""

from stg_api import FailedPreconditionError

try:
    import psycopg  # noqa: F401
except ImportError as error:
    raise FailedPreconditionError(
        f"database_url needs the `postgres` extra ({error}). "
        "Install it with: pip install 'stg-daemon[postgres]'"
    ) from None

from stg_daemon._postgres._database import Database
from stg_daemon._postgres._stores import AgentRows
from stg_daemon._postgres._tokens import TokenRows

__all__ = ["AgentRows", "Database", "TokenRows"]
