"""The command that serves the dashboard."""

import json
import secrets
import socket

import click

from stg_api import v1
from stg_client._extras import MissingExtraError, needing_extra
from stg_client.cli import _session
from stg_client.cli._failure import Failure
from stg_client.cli._output import note


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=0, metavar="N", help="Default: any free port."
)
def ui(port: int) -> None:
    """See and correct the memory in a browser."""
    try:
        with needing_extra("ui", "stg ui"):
            from stg_client.dashboard import serve
    except MissingExtraError as error:
        raise Failure.of(error) from error
    # A wrong address, token or agent is reported here, and not on the page.
    memory = _session.memory()
    memory.call(v1.BatchGetNodesRequest(), v1.BatchGetNodesResponse)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Failure(f"Cannot listen: {error.strerror}", "Choose another --port.") from error
    with listener:
        code = secrets.token_urlsafe()
        # Printed, not launched: other users can read the arguments that a browser starts with.
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/#{code}"
        note("Open this link, which works once. Ctrl-C stops the dashboard.")
        click.echo(json.dumps({"url": link}) if _session.wants_json() else link)
        serve(listener, _session.address(), memory.name, code)
