"""The `stg-server` command: checks how exposed it would be, finds the daemon, and serves."""

import gc
import ipaddress
import re
import socket
from pathlib import Path

import click

from stg_api import AgentNotFoundError, StgError, v1
from stg_client._extras import MissingExtraError, needing_extra
from stg_client.aio import AsyncClient
from stg_client.cli import _session
from stg_client.cli._failure import Failure
from stg_client.cli._output import note

MIN_TOKEN_CHARS = 16
_LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "[::1]"})
_HOST = r"([a-z0-9._-]+|\[[0-9a-f:.]+\])"


class _NoAgent(Failure):
    exit_code = 3


def _address(text: str) -> str:
    try:
        return "127.0.0.1" if text == "localhost" else str(ipaddress.ip_address(text))
    except ValueError:
        raise ValueError(f"{text!r} is neither an IP address nor localhost") from None


def _host(text: str) -> str:
    if not re.fullmatch(_HOST, text.lower()):
        raise ValueError(f"{text!r} is not a host name, such as memory.example.org")
    return text.lower()


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_HOST}(:\d+)?", origin):
        raise ValueError(f"{text!r} is not an origin, such as http://localhost:3000")
    return origin


def _token(path: str) -> str:
    try:
        token = Path(path).read_text("utf-8-sig").strip()
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text") from None
    if not re.fullmatch(f"[!-~]{{{MIN_TOKEN_CHARS},}}", token):
        raise ValueError(
            f"{path} must hold one word of at least {MIN_TOKEN_CHARS} ASCII characters; "
            "`openssl rand -hex 32` makes one"
        )
    return token


@click.command(
    params=[each for each in _session.SHARED_OPTIONS if each.name != "as_json"],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8765,
    metavar="N",
    help="Default: 8765. With 0, any free port.",
)
@click.option("--bind", type=_address, default="127.0.0.1", metavar="IP", help="Default: 127.0.0.1")
@click.option(
    "--allow-external-bind", is_flag=True, help="Let --bind go beyond loopback. Needs a token."
)
@click.option(
    "--token-file",
    "token",
    type=_token,
    metavar="FILE",
    help="Ask every request for the bearer token in this file.",
)
@click.option(
    "--allow-host",
    "hosts",
    type=_host,
    multiple=True,
    metavar="NAME",
    help="Also answer to this host name, such as a proxy's.",
)
@click.option(
    "--allow-origin",
    "origins",
    type=_origin,
    multiple=True,
    metavar="ORIGIN",
    help="Let web pages of this origin read the memory.",
)
@click.option(
    "--log-level",
    type=click.Choice(["critical", "error", "warning", "info", "debug"]),
    default="info",
    help="Default: info. Requests are never logged.",
)
def main(
    port: int,
    bind: str,
    allow_external_bind: bool,
    token: str | None,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    log_level: str,
) -> None:
    """Serve one agent's memory as a read-only JSON API, described at /docs."""
    external = not ipaddress.ip_address(bind).is_loopback
    if external and not (allow_external_bind and token):
        raise click.UsageError(
            f"{bind} is beyond loopback, so other machines could read the memory. "
            "That needs both --allow-external-bind and --token-file."
        )
    try:
        with needing_extra("server", "stg-server"):
            import uvicorn

            from stg_client.http._app import make_app
            from stg_client.http._guard import Policy
        memory = _session.memory()
        memory.call(v1.BatchGetNodesRequest(), v1.BatchGetNodesResponse)
    except (MissingExtraError, StgError, OSError) as error:
        kind = _NoAgent if isinstance(error, AgentNotFoundError) else Failure
        raise kind.of(error) from error

    family, host = (socket.AF_INET6, f"[{bind}]") if ":" in bind else (socket.AF_INET, bind)
    # Beyond loopback the machine's names are unknown here, and the token keeps strangers out.
    names = None if external and not hosts else _LOOPBACK_HOSTS | {host, *hosts}
    reader = AsyncClient(_session.address(), rights=["read"])
    app = make_app(reader, memory.name, Policy(names, frozenset(origins), token))
    # A request's path holds names from the memory, so it stays out of the log.
    config = uvicorn.Config(app, log_level=log_level, access_log=False, ws="none")
    try:
        listener = socket.create_server((bind, port), family=family)
    except OSError as error:
        raise Failure(f"Cannot listen: {error.strerror}", "Choose another --port.") from error
    gc.freeze()  # What is loaded by now is never garbage, and need not be swept again.
    with listener:
        note(f"Serving {memory.name} at http://{host}:{listener.getsockname()[1]}/docs")
        uvicorn.Server(config).run([listener])
