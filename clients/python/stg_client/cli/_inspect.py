"""Commands that look at concepts and at the graph as a whole."""

from typing import Any

import click

from stg_api import NodeNotFoundError, plain, qualified, v1
from stg_client.cli._failure import Failure
from stg_client.cli._options import as_of_option, filter_options, limit_option
from stg_client.cli._output import (
    answered_in_json,
    bold,
    count,
    dim,
    note,
    report,
    say,
    table,
    working,
)
from stg_client.cli._session import agent_name, memory
from stg_client.cli._views import fields, show_memories, value_text

_SUGGESTIONS = 10


def _show_node(node: v1.Node) -> None:
    concept = node.concept
    say(bold(qualified(concept)), dim(concept.id), "[pinned]" if concept.pinned else "")
    numbers = ["activation", "stability", "tension", "elevation"]
    lines = {
        "definition": concept.definition,
        "aliases": ", ".join(concept.aliases),
        "attributes": fields(plain(concept.attributes)),
        "state": ", ".join(f"{name} {getattr(concept, name):.3f}" for name in numbers),
    }
    table([], [(dim(name), value) for name, value in lines.items() if value], indent=2)
    lists = [
        ("Outgoing", node.outgoing, concept.outgoing_count),
        ("Incoming", node.incoming, concept.incoming_count),
        ("Episodes", node.episodes, 0),
    ]
    for title, memories, total in lists:
        if memories:
            part = f"(the newest {len(memories)} of {total:,})" if total > len(memories) else ""
            say(bold(title), dim(part))
            show_memories(memories, full=True, indent=2, headed=False)
    if node.links:
        say(bold("Links"))
        rows = [(f"{x.source_id} -> {x.target_id}", f"{x.weight:+.2f}") for x in node.links]
        table([], rows, indent=2)


@click.command()
@click.argument("name", nargs=-1, required=True)
@limit_option(50, "entries of each list")
def node(name: tuple[str, ...], limit: int) -> None:
    """Show a concept with its facts, episodes and links.

    NAME is a name, an alias, `Namespace:Name` or an id.
    """
    wanted = " ".join(name)
    try:
        nodes = memory().nodes(wanted, limit)
    except NodeNotFoundError as error:
        if similar := memory().query(wanted, page_size=_SUGGESTIONS).concepts:
            raise Failure(
                str(error), f"Did you mean {', '.join(map(qualified, similar))}?"
            ) from None
        raise
    if answered_in_json({"nodes": nodes}):
        return
    for index, each in enumerate(nodes):
        if index:
            say()
        _show_node(each)


def _chain(path: v1.Path) -> str:
    text = qualified(path.concepts[0])
    for fact, concept in zip(path.facts, path.concepts[1:], strict=True):
        label = f"-{fact.relation}-" if fact.relation else "-"
        arrow = f"{label}>" if fact.target.id == concept.id else f"<{label}"
        text += f" {arrow} {qualified(concept)}"
    return text


@click.command()
@click.argument("source")
@click.argument("target")
@limit_option(10, "paths")
@click.option("--max-depth", type=int, metavar="N", help="The most facts on a path. Default: 5.")
@click.option("--undirected", is_flag=True, help="Also walk facts against their direction.")
@click.option("--include-superseded", is_flag=True, help="Also walk superseded facts.")
@as_of_option
@filter_options
def paths(source: str, target: str, **request: Any) -> None:
    """Find chains of facts from one concept to another.

    The shortest come first, then the most confident.
    """
    found = memory().paths(source, target, **request)
    if answered_in_json(found):
        return
    rows = [
        (f"{number}.", f"{path.confidence:.2f}", f"{path.tension:.2f}", _chain(path))
        for number, path in enumerate(found.paths, 1)
    ]
    table(["", "confidence", "tension", "path"], rows)
    if not rows:
        note(f"No path from {source} to {target}. Try --undirected, or a larger --max-depth.")
    if found.truncated:
        note("There may be more paths than these.")


@click.command()
def stats() -> None:
    """Count what the agent holds."""
    values = memory().get_stats()
    if answered_in_json(values):
        return
    rows: list[tuple[str, object]] = [("agent", agent_name())]
    for name, value in values.items():
        if name not in v1.GetStatsResponse.DESCRIPTOR.fields_by_name:
            continue  # One of stg-engine's keys, which only programs need.
        text = f"{value:.4g}" if isinstance(value, float) else value
        rows.append((name.replace("_", " "), f"{value:,}" if isinstance(value, int) else text))
    table([], [(dim(name), value) for name, value in rows])


@click.command()
def psi() -> None:
    """Show how stable the memory is.

    Psi is the share of confident facts, times their mean confidence, over the top tension.
    """
    values = memory().get_stats()
    report(
        {name: values[name] for name in ("psi", "max_tension")},
        f"Psi {values['psi']:.4f} (top tension {values['max_tension']:.4f})",
    )


@click.command()
@limit_option(10, "hubs and brokers")
@filter_options
def analyze(limit: int, filter: v1.Filter | None) -> None:
    """Describe the graph: components, bridges, hubs and brokers."""
    agent = memory()
    with working("Analysing"):
        shape = agent.analyze(filter, limit=limit)
    if answered_in_json(shape):
        return
    say(f"{count(shape.concept_count, 'concept')}, {count(shape.pair_count, 'joined pair')}")
    say(
        f"{count(shape.component_count, 'component')}, the largest of",
        f"{count(shape.largest_component_size, 'concept')}; {count(shape.bridge_count, 'bridge')}",
    )
    for headings, standings in [
        (["hub", "neighbours"], shape.hubs),
        (["broker", "share of shortest paths"], shape.brokers),
    ]:
        if standings:
            say()
            table(
                headings, [(qualified(x.concept), value_text(round(x.value, 3))) for x in standings]
            )
