"""A daemon, as a program sees it."""

import os
from contextlib import ExitStack
from typing import Self

from stg_api import v1, wire
from stg_client._agent import RemoteMemory
from stg_client._connection import Connection

DEFAULT_TIMEOUT_S = 120.0


class Client:
    """A connection to a daemon, made on first use. It never starts one. Threads may share it.

    `address` is a gRPC target such as `unix:/path` or `host:port`. Without one, the client uses
    the socket of `home` if that is given, else `STG_ADDRESS`, else the socket of `STG_HOME`.
    `token` defaults to `STG_TOKEN`. `timeout` is each call's deadline in seconds, or `None`.
    """

    _connection_type = Connection

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_S,
    ) -> None:
        if not address and not home:
            address = os.environ.get("STG_ADDRESS")
        self.home = None if address else wire.home_path(home)
        """The home whose socket is used, or `None` if an address was given."""
        self._resources = ExitStack()
        if self.home is None:
            target = place = str(address)
        else:
            socket = wire.socket_path(self.home)
            target, place = self._resources.enter_context(wire.socket_address(socket)), str(socket)
        self._connection = self._connection_type(
            target, place, token or os.environ.get("STG_TOKEN"), timeout
        )
        self._resources.callback(self._connection.close)

    def agent(self, name: str | None = None, missing_ok: bool = False) -> RemoteMemory:
        """Returns an agent's memory: by default that of `STG_AGENT`, else of `default`.

        The first write creates an agent. Until then reads raise `AgentNotFoundError`, or with
        `missing_ok` find an empty memory.
        """
        if name is None:
            name = os.environ.get("STG_AGENT") or wire.DEFAULT_AGENT
        return RemoteMemory(self, self._connection, name, missing_ok)

    def list_agents(self) -> list[v1.AgentInfo]:
        """Returns every agent, in the order of their names."""
        agents: list[v1.AgentInfo] = []
        request = v1.ListAgentsRequest()
        while True:
            page = self._connection.call(request, v1.ListAgentsResponse, ())
            agents.extend(page.agents)
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return agents

    def delete_agent(self, name: str) -> None:
        """Erases an agent, for good."""
        RemoteMemory(self, self._connection, name, False).call(
            v1.DeleteAgentRequest(), v1.DeleteAgentResponse
        )

    def is_serving(self) -> bool:
        """Returns whether a daemon answers now."""
        return self._connection.is_serving()

    def stop(self) -> None:
        """Stops the daemon. On return all is on disk, and another daemon may take the home."""
        self._connection.call(v1.StopRequest(), v1.StopResponse, (), retry=False)

    def close(self) -> None:
        """Ends open streams. Later calls fail."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
