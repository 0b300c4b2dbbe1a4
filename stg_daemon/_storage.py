"""Where a daemon keeps agents and tokens: in its home, or in the database of its settings."""

import logging
from typing import TYPE_CHECKING

import trio

from stg_api import FailedPreconditionError
from stg_daemon._home import Home
from stg_daemon._settings import Settings
from stg_daemon._stores import AgentFiles, Stores
from stg_daemon._token_file import TokenFile, TokenStore

if TYPE_CHECKING:
    from stg_daemon._postgres import Database

_log = logging.getLogger(__name__)


class Storage:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.stores: Stores = AgentFiles(home.agents)
        self.tokens: TokenStore = TokenFile(home.tokens)
        self._home = home
        self._chosen = _chosen(settings)
        self._database: Database | None = None
        if settings.database_url:
            from stg_daemon import _postgres

            self._database = database = _postgres.Database(*self._chosen)
            self.stores, self.tokens = _postgres.AgentRows(database), _postgres.TokenRows(database)

    async def open(self) -> None:
        if (database := self._database) is None:
            await trio.to_thread.run_sync(AgentFiles(self._home.agents).recover)
            return
        await trio.to_thread.run_sync(database.migrate)
        server, risks = await trio.to_thread.run_sync(database.describe)
        _log.info("using a database", extra={"database": database.place, "server": server})
        for risk in risks:
            _log.warning(risk)
        if any(self._home.agents.glob("*.stg")):
            _log.warning("the agents in the home's files are not served while database_url is set")

    async def configure(self, settings: Settings) -> None:
        """Takes a new way to reach the same data, or raises and keeps the old."""
        if (chosen := _chosen(settings)) == self._chosen:
            return
        if self._database is not None and settings.database_url:
            await trio.to_thread.run_sync(self._database.reconnect, *chosen)
        elif self._database is not None or settings.database_url:
            raise FailedPreconditionError(
                "a running daemon cannot change between files and a database: `stg stop` first"
            )
        self._chosen = chosen

    def close(self) -> None:
        if self._database is not None:
            self._database.close()


def _chosen(settings: Settings) -> tuple[str, int]:
    return settings.database_url, settings.database_connections
