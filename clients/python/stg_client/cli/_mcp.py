"""The command that an MCP host runs."""

import click

from stg_client import Client
from stg_client._extras import MissingExtraError, needing_extra
from stg_client.cli import _session
from stg_client.cli._failure import Failure
from stg_client.cli._options import filled


@click.command()
@click.option(
    "--also",
    type=filled,
    multiple=True,
    metavar="NAME",
    help="Add another agent's memory, such as a personal one.",
)
@click.option("--read-only", is_flag=True, help="Offer only reading, and leave no trace.")
@click.option("--skills", is_flag=True, help="Let the model list and run the agent's skills.")
def mcp(also: tuple[str, ...], read_only: bool, skills: bool) -> None:
    """Serve the memory to an MCP host, over standard input and output."""
    if read_only and skills:
        raise click.UsageError("A skill can change things, so --skills excludes --read-only.")
    import asyncio  # Not at the top, where every command would wait for it.

    from stg_client.aio import AsyncClient

    try:
        with needing_extra("mcp", "stg mcp"):
            from stg_client.mcp import make_server
    except MissingExtraError as error:
        raise Failure.of(error) from error
    # Never admin: a model, or text that it read, must not decide what a skill runs.
    rights = ["read"] + ["write"] * (not read_only) + ["run-skills"] * skills
    address, names = _session.address(), [_session.agent_name(), *also]

    async def serve(client: Client) -> None:
        async with AsyncClient(address, rights=rights) as runner:
            server = make_server(
                client, names, read_only=read_only, skills=runner if skills else None
            )
            await server.run_stdio_async()

    with Client(address, rights=rights) as client:
        asyncio.run(serve(client))
