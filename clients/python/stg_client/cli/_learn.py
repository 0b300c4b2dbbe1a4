"""Commands for feedback, and for the passing of time."""

import re
from collections.abc import Sequence

import click

from stg_api import v1
from stg_client.cli._input import text_of
from stg_client.cli._options import SIGNED_NUMBERS, dry_run_option
from stg_client.cli._output import answered_in_json, count, note, report, say, table, working
from stg_client.cli._session import memory
from stg_client.cli._views import memories_count, some, texts_by_id

_POSITIONS = re.compile(r"[0-9]+(,[0-9]+)*,?")
_ROWS_SHOWN = 20


def _show_some(ids: Sequence[str], total: int) -> None:
    shown = ids[:_ROWS_SHOWN]
    texts = texts_by_id(shown)
    table([], [(id, texts[id]) for id in shown], indent=2)
    if total > len(shown):
        say(f"  and {total - len(shown):,} more")


@click.command()
@click.argument("question", nargs=-1)
@click.option("--useful", metavar="ID", multiple=True, help="A memory that answered it.")
@click.option("--useless", metavar="ID", multiple=True, help="One that did not. Undoes --useful.")
def reinforce(question: Sequence[str], useful: Sequence[str], useless: Sequence[str]) -> None:
    """Say which memories answered a question.

    Similar questions will then find them first. Ids may be joined by commas.
    """
    if not (useful or useless):
        raise click.UsageError("Give --useful or --useless, with an id from `stg recall`.")
    good, bad = ([id for each in ids for id in each.split(",")] for ids in (useful, useless))
    text = text_of(question, "the question")
    memory().reinforce(text, good, bad)
    report(
        {"useful": good, "useless": bad},
        f"Tied the question to {some(good)}." if good else "",
        f"Untied the question from {some(bad)}." if bad else "",
    )


@click.command()
@click.argument("nodes", nargs=-1)
@click.option("--thread", metavar="NAME", help="Keep this focus for one thread.")
@click.option("--question", metavar="TEXT", help="The question that these answered.")
@click.option("--clear", is_flag=True, help="End the focus.")
def select(nodes: Sequence[str], thread: str | None, question: str | None, clear: bool) -> None:
    """Put nodes in focus, which lifts them for 30 minutes.

    NODES are numbers from the last `stg propagate`, ids, or names of concepts.

    \b
      stg select 1,3
    """
    if bool(nodes) == clear:
        raise click.UsageError("Give either nodes, as in `stg select 1,3`, or --clear.")
    chosen: list[str | int] = []
    for node in nodes:
        chosen += map(int, node.rstrip(",").split(",")) if _POSITIONS.fullmatch(node) else [node]
    ids = memory().select(chosen, thread=thread, question=question)
    if not answered_in_json({"ids": ids}):
        say("In focus:" if ids else "The focus is cleared.")
        _show_some(ids, len(ids))


@click.group()
def learn() -> None:
    """Strengthen facts by hand."""


@learn.command("path")
@click.argument("concepts", nargs=-1, required=True)
@click.option("--strength", type=float, default=1.0, metavar="X", help="From 0 to 1. Default: 1.")
def learn_path(concepts: Sequence[str], strength: float) -> None:
    """Raise the salience of the facts along a path.

    \b
      stg learn path Newton Calculus Physics
    """
    changes = memory().learn_path(concepts, strength)
    if answered_in_json({"changes": changes}):
        return
    texts = texts_by_id([each.id for each in changes])
    rows = [
        (each.id, f"{each.old_salience:.3f} -> {each.new_salience:.3f}", texts[each.id])
        for each in changes
    ]
    table(["id", "salience", "fact"], rows)


@click.command(context_settings=SIGNED_NUMBERS)
@click.argument("node")
@click.argument("force", type=float, default=0.5)
def stimulate(node: str, force: float) -> None:
    """Boost a node, and let it ripple to its neighbours.

    NODE is an id or a concept's name. FORCE runs from -1 (inhibit) to 1. Default: 0.5.
    """
    response = memory().stimulate(node, force)
    if answered_in_json(response):
        return
    reached = response.reached[:_ROWS_SHOWN]
    texts = texts_by_id([each.id for each in reached])
    rows = [
        (x.id, f"{x.force:+.3f}", f"{x.activation:.3f}", f"{x.stability:.2f}", texts[x.id])
        for x in reached
    ]
    table(["id", "force", "activation", "stability", "node"], rows)
    if len(response.reached) > len(reached):
        note(f"It reached {len(response.reached):,} nodes in all. --json lists them.")
    if response.truncated:
        note("The ripple stopped at its limit.")


@click.command()
@click.argument("n", type=click.IntRange(min=0), default=1)
def tick(n: int) -> None:
    """Move the agent's clock on by N ticks.

    N defaults to 1, and 0 only reads the clock.
    """
    reading = memory().tick(n)
    report({"tick": reading}, f"The clock is at tick {reading:,}.")


def _dream(dry_run: bool) -> v1.DreamResponse:
    agent = memory()
    with working("Dreaming"):
        return agent.dream(dry_run=dry_run)


def _show_dream(dreamt: v1.DreamResponse, dry_run: bool) -> None:
    nodes = count(dreamt.promoted_count, "node")
    say("Would consolidate" if dry_run else "Consolidated", f"{nodes}.")
    if dreamt.washed:
        say("Would wash" if dry_run else "Washed", "activation out.")
    _show_pruned(dreamt, dry_run)
    if dreamt.erased_count:
        say("Would erase" if dry_run else "Erased", f"{memories_count(dreamt.erased_count)}.")


def _show_pruned(response: v1.DreamResponse | v1.PruneResponse, dry_run: bool) -> None:
    say("Would make" if dry_run else "Made", memories_count(response.pruned_count), "dormant.")
    _show_some(response.pruned_ids, response.pruned_count)


@click.command()
@dry_run_option
def dream(dry_run: bool) -> None:
    """Consolidate what was used, wash activation out, and prune."""
    dreamt = _dream(dry_run)
    if not answered_in_json(dreamt):
        _show_dream(dreamt, dry_run)


@click.command()
@click.option(
    "--days",
    type=float,
    metavar="N",
    help="Days without use. Default: the agent's dormant_after_days.",
)
@dry_run_option
def prune(days: float | None, dry_run: bool) -> None:
    """Make weak, long unused memories dormant.

    Nothing is erased: a question still finds them, and use revives them.
    """
    agent = memory()
    with working("Pruning"):
        response = agent.prune(days, dry_run=dry_run)
    if not answered_in_json(response):
        _show_pruned(response, dry_run)


@click.group()
def feedback() -> None:
    """Tell the memory how work is going."""


@feedback.command("session-end")
def session_end() -> None:
    """End a spell of work: dream, and clear the focus."""
    dreamt = _dream(dry_run=False)
    memory().select()
    if not answered_in_json(dreamt):
        _show_dream(dreamt, dry_run=False)
        say("The focus is cleared.")
