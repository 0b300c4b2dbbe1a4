"""Commands that change or erase what is stored."""

from collections.abc import Sequence

import click

from stg_api import qualified, v1
from stg_client.cli._failure import Failure
from stg_client.cli._input import confirm, text_of
from stg_client.cli._options import dry_run_option, filled, filter_options, yes_option
from stg_client.cli._output import answered_in_json, count, note, report, say, table, working
from stg_client.cli._session import memory
from stg_client.cli._views import memories_count, show_memories, some


@click.command()
@click.argument("stl", nargs=-1)
def merge(stl: Sequence[str]) -> None:
    """Change the modifiers of a fact in place.

    Each statement's modifiers are laid over the newest current fact of its pair.

    \b
      stg merge '[Newton] -> [Calculus] ::mod(confidence=0.99)'
    """
    ids = memory().merge(text_of(stl, "STL", separator="\n"))
    report({"ids": ids}, f"Changed {count(len(ids), 'fact')}: {some(ids)}.")


@click.command()
@click.argument("ids", nargs=-1, required=True)
def pin(ids: Sequence[str]) -> None:
    """Keep memories awake, and first in every context.

    Each of IDS is an id or a concept's name.
    """
    memory().pin(ids)
    report({"pinned": ids}, f"Pinned {some(ids)}.")


@click.command()
@click.argument("ids", nargs=-1, required=True)
def unpin(ids: Sequence[str]) -> None:
    """Undo `stg pin`."""
    memory().unpin(ids)
    report({"unpinned": ids}, f"Unpinned {some(ids)}.")


@click.group()
def alias() -> None:
    """Give concepts other names, for reads and writes."""


@alias.command("add")
@click.argument("name", metavar="ALIAS")
@click.argument("concept")
def add_alias(name: str, concept: str) -> None:
    """Make ALIAS another name of CONCEPT."""
    memory().add_alias(name, concept)
    report({"alias": name, "concept": concept}, f"{name} now means {concept}.")


@alias.command("remove")
@click.argument("name", metavar="ALIAS")
def remove_alias(name: str) -> None:
    """Take an alias away."""
    memory().remove_alias(name)
    report({"removed": name}, f"Removed the alias {name}.")


@alias.command("list")
def list_aliases() -> None:
    """List every alias."""
    aliases = memory().aliases()
    if not answered_in_json({"aliases": aliases}):
        table(["alias", "concept"], [(each.alias, qualified(each.concept)) for each in aliases])
        if not aliases:
            note("No aliases. Add one with `stg alias add ALIAS CONCEPT`.")


@alias.command("resolve")
@click.argument("name")
def resolve_alias(name: str) -> None:
    """Print the concept that a name means."""
    concepts = [node.concept for node in memory().nodes(name, 0)]
    if not answered_in_json({"concepts": concepts}):
        table([], [[qualified(concept)] for concept in concepts])


def _erased(response: v1.ForgetResponse, dry_run: bool) -> str:
    text = f"{'Would erase' if dry_run else 'Erased'} {memories_count(len(response.ids))}"
    if response.concept_ids:
        text += f" and {count(len(response.concept_ids), 'concept')}"
    if response.kept_ids:
        text += f", and {'take' if dry_run else 'took'} a source from {len(response.kept_ids):,}"
    return f"{text}."


@click.command()
@click.argument("chosen", nargs=-1, type=filled, metavar="[IDS]...")
@dry_run_option
@yes_option
@filter_options
def forget(chosen: Sequence[str], dry_run: bool, yes: bool, filter: v1.Filter | None) -> None:
    """Erase memories for good.

    Erases what matches all that is given. --key erases every version. --concept erases what
    joins it, is about it or names it. --source erases what has no other source. At a terminal,
    erasing by a filter asks first.

    \b
      stg forget --concept "Old laptop" --dry-run
    """
    if not chosen and filter is None:
        raise click.UsageError("Give ids, or a filter such as --key, --concept or --source.")
    agent = memory()

    def erase(dry_run: bool) -> v1.ForgetResponse:
        with working("Looking" if dry_run else "Erasing"):
            response = agent.forget(chosen or None, filter=filter, dry_run=dry_run)
        if not (dry_run or response.ids or response.concept_ids or response.kept_ids):
            raise Failure("Nothing matches, so nothing was erased.", "`stg search` finds ids.")
        return response

    if not (dry_run or yes or chosen):
        confirm(lambda: _erased(erase(True), True))
    response = erase(dry_run)
    if not answered_in_json(response):
        show_memories(response.memories)
        say(_erased(response, dry_run))


@click.command()
@dry_run_option
@yes_option
@filter_options
def purge(dry_run: bool, yes: bool, filter: v1.Filter | None) -> None:
    """Erase dormant memories for good.

    `stg pruned` lists them. At a terminal it asks first.
    """
    agent = memory()

    def erased(response: v1.PurgeResponse, dry_run: bool) -> str:
        number = count(len(response.ids), "dormant memory", "dormant memories")
        return f"{'Would erase' if dry_run else 'Erased'} {number}."

    if not (dry_run or yes):
        confirm(lambda: erased(agent.purge(filter, dry_run=True), True))
    with working("Purging"):
        response = agent.purge(filter, dry_run=dry_run)
    if not answered_in_json(response):
        show_memories(response.memories)
        say(erased(response, dry_run))
