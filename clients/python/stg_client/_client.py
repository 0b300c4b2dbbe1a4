"""A daemon, as a program sees it."""

import os
from contextlib import ExitStack
from typing import Self

from stg_api import v1, wire
from stg_api._values import Strings, build, strings
from stg_client._agent import RemoteMemory
from stg_client._connection import Connection
from stg_client._target import Target

DEFAULT_TIMEOUT_S = 120.0


class Client:
    """A connection to a daemon, made on first use. It never starts one. Threads may share it.

    `address` is a gRPC target such as `unix:/path` or `host:port`. Without one, the client uses
    the socket of `home` if that is given, else `STG_ADDRESS`, else the socket of `STG_HOME`.
    `token` defaults to `STG_TOKEN`. `timeout` is each call's deadline in seconds, or `None`.

    TCP uses TLS unless the host is loopback; `https://` or `http://` before the address decides
    otherwise. `ca_file` (default: `STG_CA_FILE`) has the certificates to trust in place of the
    public ones, and means TLS on loopback too. `rights`, such as `["write", "run-skills"]`, gives
    up all others, even on the Unix socket.
    """

    _connection_type = Connection

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        ca_file: str | os.PathLike[str] | None = None,
        rights: Strings | None = None,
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
            Target.of(target, ca_file or os.environ.get("STG_CA_FILE")),
            place,
            token or os.environ.get("STG_TOKEN"),
            None if rights is None else _parsed(rights),
            timeout,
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
        """Returns every agent that the client may reach, in the order of their names."""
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

    def create_token(
        self, rights: Strings, *, agents: Strings = (), prefixes: Strings = (), label: str = ""
    ) -> v1.CreateTokenResponse:
        """Makes a token for some agents, by name or prefix. The prefix `""` covers them all."""
        token = build(
            v1.Token,
            label=label,
            rights=_parsed(rights),
            agents=strings(agents),
            agent_prefixes=strings(prefixes),
        )
        return self._connection.call(v1.CreateTokenRequest(token=token), v1.CreateTokenResponse, ())

    def list_tokens(self) -> list[v1.Token]:
        return list(self._connection.call(v1.ListTokensRequest(), v1.ListTokensResponse, ()).tokens)

    def revoke_token(self, id: str) -> None:
        """Makes a token invalid for good, and ends its open streams."""
        self._connection.call(build(v1.RevokeTokenRequest, id=id), v1.RevokeTokenResponse, ())

    def reload(self) -> None:
        """Makes the daemon read its config file again. If that fails, the old settings stay."""
        self._connection.call(v1.ReloadRequest(), v1.ReloadResponse, (), retry=False)

    def status(self) -> v1.GetStatusResponse:
        """Returns the daemon's version, process and TCP addresses."""
        return self._connection.call(v1.GetStatusRequest(), v1.GetStatusResponse, ())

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


def _parsed(rights: Strings) -> list[v1.Right]:
    return [wire.parse_right(name) for name in strings(rights) or ()]
