"""Commands about the daemon, its agents and their settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from google.protobuf.descriptor import FieldDescriptor

from stg_api import v1
from stg_client.cli._input import confirm
from stg_client.cli._options import pair, yes_option
from stg_client.cli._output import answered_in_json, dim, report, table, working
from stg_client.cli._session import address, client, memory
from stg_client.cli._views import short_name, value_text, when

_SETTINGS = v1.Settings.DESCRIPTOR.fields_by_name
_PARSERS = {FieldDescriptor.TYPE_DOUBLE: click.FLOAT, FieldDescriptor.TYPE_BOOL: click.BOOL}


@click.command()
def stop() -> None:
    """Stop the daemon, once all is on disk."""
    daemon = client(start=False)
    if address() is None and not daemon.is_serving():
        report({"stopped": False}, "No daemon is running.")
        return
    with working("Stopping the daemon"):
        daemon.stop()
    report({"stopped": True}, "Stopped the daemon.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def save(file: Path) -> None:
    """Write the agent's whole memory to a file.

    `STGEngine.load` opens it. The daemon needs no saving: each write is on disk when it returns.
    """
    agent = memory()
    with working("Saving"):
        agent.save(file)
    size = file.stat().st_size
    report({"path": str(file), "bytes": size}, f"Saved {size:,} bytes to {file}.")


@click.group(invoke_without_command=True)
@click.pass_context
def agents(ctx: click.Context) -> None:
    """List or delete agents."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_agents)


@agents.command("list")
def list_agents() -> None:
    """List every agent."""
    found = client().list_agents()
    if not answered_in_json({"agents": found}):
        rows = [(x.name, f"{x.stored_bytes:,}", "yes" if x.loaded else "no") for x in found]
        table(["agent", "bytes on disk", "loaded"], rows)


@agents.command("delete")
@click.argument("name")
@yes_option
def delete_agent(name: str, yes: bool) -> None:
    """Erase an agent and all that it holds, for good.

    At a terminal it asks first.
    """
    if not yes:
        confirm(lambda: f"This erases all that {name} holds.")
    client().delete_agent(name)
    report({"deleted": name}, f"Deleted the agent {name}.")


def _setting(text: str) -> tuple[str, Any]:
    name, value = pair(text)
    name = name.replace("-", "_")
    if name not in _SETTINGS:
        raise ValueError(f"{name!r} is not a setting. They are {', '.join(_SETTINGS)}.")
    if _SETTINGS[name].message_type:
        return name, [each.strip() for each in value.split(",") if each.strip()]
    return name, _PARSERS.get(_SETTINGS[name].type, click.STRING)(value)


@click.command()
@click.argument("changes", nargs=-1, type=_setting, metavar="[NAME=VALUE]...")
def settings(changes: Sequence[tuple[str, Any]]) -> None:
    """Show or change the agent's settings.

    \b
      stg settings dormant_after_days=90 single_valued="works at,lives in"
    """
    agent = memory()
    if changes:
        with working("Applying"):
            agent.configure(**dict(changes))
    present = agent.get_settings()
    if answered_in_json(present):
        return
    values = {name: getattr(present, name) for name in dict(changes) or _SETTINGS}
    rows = [
        (name, ",".join(value.names) if isinstance(value, v1.Names) else value_text(value))
        for name, value in values.items()
    ]
    table([], rows)


@click.command()
@click.option(
    "--run",
    type=click.Choice([short_name(v1.Job, job) for job in v1.Job.values() if job]),
    help="Run this job now.",
)
def schedule(run: str | None) -> None:
    """Show when each background job last ran and is next due."""
    agent = memory()
    if run:
        with working(f"Running {run}"):
            agent.run_job(run)
    jobs = agent.get_schedule()
    if answered_in_json({"jobs": jobs}):
        return
    rows = [
        (
            short_name(v1.Job, each.job),
            when(each.last_run_time, "seconds") if each.HasField("last_run_time") else dim("never"),
            when(each.next_run_time, "seconds") if each.HasField("next_run_time") else dim("none"),
        )
        for each in jobs
    ]
    table(["job", "last run (UTC)", "next run (UTC)"], rows)
