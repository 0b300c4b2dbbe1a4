"""Commands that back agents up and restore them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from stg_api import StgError, UnavailableError, wire
from stg_client._backups import BackupFolder
from stg_client.cli._failure import Failure
from stg_client.cli._input import confirm
from stg_client.cli._options import filled, yes_option
from stg_client.cli._output import answered_in_json, count, note, say, working
from stg_client.cli._session import agent_name, client, given, wants_json


def _for_each(
    names: Iterable[str], label: str, key: str, work: Callable[[str], tuple[dict[str, Any], str]]
) -> None:
    """Works on each agent and reports it. One that fails does not keep the others from it."""
    names, done = list(names), []
    for name in names:
        try:
            with working(f"{label} {name}"):
                result, line = work(name)
        except StgError as error:
            if len(names) == 1 or isinstance(error, UnavailableError):
                raise
            note(f"{name}: {error}")
        else:
            done.append({"agent": name, **result})
            if not wants_json():
                say(line)
    answered_in_json({key: done})
    if failed := len(names) - len(done):
        raise Failure(f"{label} failed for {count(failed, 'agent')} of {len(names):,}.")


def _check_choice(every: bool) -> None:
    if every and "agent" in given():
        raise click.UsageError("Give --all or --agent, not both.")


@click.command()
@click.argument("place", type=filled, metavar="PATH")
@click.option("--all", "every", is_flag=True, help="Back up every agent.")
@click.option(
    "--keep",
    type=click.IntRange(min=1),
    metavar="N",
    help="Then remove all but the newest N backups of each agent that was backed up.",
)
def backup(place: str, every: bool, keep: int | None) -> None:
    """Back an agent up while the daemon serves.

    PATH is a file. With --all or --keep, or if it is a folder or ends in a slash, it is a folder
    that gets a new dated file for each agent.

    \b
      stg backup /var/backups/stg --all --keep 7
    """
    _check_choice(every)
    path = Path(place)
    if path.resolve().is_relative_to(wire.home_path().resolve()):
        raise Failure(
            f"{path} is inside STG_HOME, where nothing may keep what is later erased.",
            "Choose a place outside it.",
        )
    dated = every or keep or place.endswith(os.sep) or path.is_dir()
    folder, daemon = BackupFolder(path), client()

    def back_up(name: str) -> tuple[dict[str, Any], str]:
        if dated:
            file = folder.add(daemon.agent(name))
        else:
            daemon.agent(name).save(file := path)
        size, removed = file.stat().st_size, folder.rotate(file, keep) if keep else []
        line = f"Backed up {name} to {file} ({size:,} bytes)"
        line += f", and removed {count(len(removed), 'older backup')}." if removed else "."
        return {"path": str(file), "bytes": size, "removed": list(map(str, removed))}, line

    names = [each.name for each in daemon.list_agents()] if every else [agent_name()]
    _for_each(names, "Backing up", "backups", back_up)


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--all", "every", is_flag=True, help="Restore every agent that the folder has.")
@yes_option
def restore(path: Path, every: bool, yes: bool) -> None:
    """Replace an agent's whole memory with a backup.

    PATH is a file, or a folder of `stg backup`, from which the agent's newest is taken. If the
    backup is damaged, the memory stays as it is. At a terminal it asks first.
    """
    _check_choice(every)
    folder = BackupFolder(path)
    names = folder.agents() if every else [agent_name()]
    if not yes:
        whose = count(len(names), "agent") if every else names[0]
        confirm(lambda: f"This replaces the whole memory of {whose}.")

    def restore_one(name: str) -> tuple[dict[str, Any], str]:
        file = folder.newest(name) if path.is_dir() else path
        revision = client().agent(name).restore(file).revision
        return {"path": str(file), "revision": str(revision)}, f"Restored {name} from {file}."

    _for_each(names, "Restoring", "restored", restore_one)
