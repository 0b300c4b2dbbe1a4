"""Commands about tokens."""

from collections.abc import Sequence

import click

from stg_api import v1, wire
from stg_client.cli._options import filled
from stg_client.cli._output import answered_in_json, note, report, say, table
from stg_client.cli._session import client, given
from stg_client.cli._views import when


def _rights(text: str) -> list[str]:
    return [wire.right_name(wire.parse_right(name.strip())) for name in text.split(",")]


def _scope(token: v1.Token) -> str:
    if "" in token.agent_prefixes:
        return "all"
    return ", ".join([*map(repr, token.agents), *(f"{it!r}..." for it in token.agent_prefixes)])


@click.group(invoke_without_command=True)
@click.pass_context
def token(ctx: click.Context) -> None:
    """Create, list or revoke the tokens that calls over TCP need."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_tokens)


@token.command()
@click.argument("label", default="")
@click.option(
    "--right",
    "rights",
    type=_rights,
    multiple=True,
    metavar="RIGHT",
    help="read, write (which includes read), run-skills or admin (which includes all). "
    "Repeatable. Default: read.",
)
@click.option(
    "--agent",
    "agents",
    type=filled,
    multiple=True,
    metavar="NAME",
    help="For this agent. Repeatable.",
)
@click.option(
    "--prefix",
    "prefixes",
    type=filled,
    multiple=True,
    metavar="TEXT",
    help="For the agents whose names begin so. Repeatable.",
)
@click.option("--all-agents", is_flag=True, help="For every agent, present and future.")
def create(
    label: str,
    rights: Sequence[list[str]],
    agents: Sequence[str],
    prefixes: Sequence[str],
    all_agents: bool,
) -> None:
    """Make a token, and print its secret this once.

    \b
      stg token create "support bot" --prefix support/ --right write
    """
    agents = [*agents, *filter(None, [given().get("agent")])]
    if all_agents == bool(agents or prefixes):
        raise click.UsageError("Say whom it is for: --agent or --prefix, or else --all-agents.")
    made = client().create_token(
        [name for names in rights for name in names] or "read",
        agents=agents,
        prefixes=[""] if all_agents else prefixes,
        label=label,
    )
    if not answered_in_json(made):
        note(f"Created the token {made.token.id}. Its secret is not shown again:")
        say(made.secret)


@token.command("list")
def list_tokens() -> None:
    """List the valid tokens."""
    tokens = client().list_tokens()
    if answered_in_json({"tokens": tokens}):
        return
    rows = [
        (
            it.id,
            when(it.create_time),
            ",".join(map(wire.right_name, it.rights)),
            _scope(it),
            it.label,
        )
        for it in tokens
    ]
    table(["id", "created (UTC)", "rights", "agents", "label"], rows)


@token.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Make a token invalid for good, and end its open streams."""
    client().revoke_token(id)
    report({"revoked": id}, f"Revoked the token {id}.")
