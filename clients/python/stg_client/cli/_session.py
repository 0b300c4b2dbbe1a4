"""The flags that every command takes, and the connection that they choose."""

import os
from socket import AF_UNIX, socket
from typing import Any

import click

from stg_api import wire
from stg_client import Client, RemoteMemory

# Long enough for the largest write, and still an end for a script whose daemon hangs.
CALL_TIMEOUT_S = 600.0

_GIVEN = "stg.given"
_CLIENT = "stg.client"


def given() -> dict[str, Any]:
    """Returns the shared flags given so far, before or after the command's name."""
    flags: dict[str, Any] = click.get_current_context().meta.setdefault(_GIVEN, {})
    return flags


def _keep(ctx: click.Context, parameter: click.Parameter, value: str | bool | None) -> None:
    if value == "":
        # Most likely an unset shell variable, which must not fall through to another memory.
        raise click.BadParameter("it is empty")
    if value:
        ctx.meta.setdefault(_GIVEN, {})[parameter.name] = value


def _shared(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, callback=_keep, expose_value=False, **settings)


SHARED_OPTIONS = (
    _shared("--agent", metavar="NAME", help="Whose memory. Default: STG_AGENT, else `default`."),
    _shared(
        "--address", metavar="ADDRESS", help="Which daemon. Default: STG_ADDRESS, else the local."
    ),
    _shared("--json", "as_json", is_flag=True, help="Print JSON."),
)


def wants_json() -> bool:
    return "as_json" in given()


def address() -> str | None:
    """Returns the address that the user chose, or `None` for the local daemon."""
    return given().get("address") or os.environ.get("STG_ADDRESS") or None


def agent_name() -> str:
    return given().get("agent") or os.environ.get("STG_AGENT") or "default"


def ensure_daemon(client: Client) -> None:
    """Starts the daemon of the client's home, if it has a home and none listens there."""
    if client.home is None:
        return
    # A health check would open a second channel, which costs more than most calls.
    with wire.short_path(wire.socket_path(client.home)) as path, socket(AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(os.fspath(path)) == 0:
            return
    from stg_client.cli._start import start_daemon

    start_daemon(client)


def client(*, start: bool = True) -> Client:
    """Returns the command's client. If no address is given, a local daemon is started first."""
    root = click.get_current_context().find_root()
    if _CLIENT not in root.meta:
        root.meta[_CLIENT] = root.with_resource(Client(address(), timeout=CALL_TIMEOUT_S))
        if start:
            ensure_daemon(root.meta[_CLIENT])
    connected: Client = root.meta[_CLIENT]
    return connected


def memory(*, missing_ok: bool = False) -> RemoteMemory:
    """Returns the chosen agent's memory."""
    return client().agent(agent_name(), missing_ok=missing_ok)
