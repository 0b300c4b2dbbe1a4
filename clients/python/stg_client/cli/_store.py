"""Commands that store one thing."""

from collections.abc import Sequence
from typing import Any

import click

from stg_api import items, v1
from stg_client.cli._input import text_of
from stg_client.cli._options import SIGNED_NUMBERS, item_options, typed_pair
from stg_client.cli._output import answered_in_json, report
from stg_client.cli._session import memory
from stg_client.cli._views import show_written


def _write(item: v1.WriteItem, noun: str) -> None:
    response = memory().write([item])
    if not answered_in_json(response):
        show_written(response, noun)


@click.command()
@click.argument("text", nargs=-1)
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--thread", metavar="NAME", help="The conversation that it belongs to.")
@click.option("--about", metavar="NAME", multiple=True, help="A concept that it is about.")
@item_options
def remember(text: Sequence[str], options: dict[str, Any], **episode: Any) -> None:
    """Store a sentence or a passage.

    With no TEXT, or `-`, it is read from standard input. Give a --key to what may change: the
    next memory with that key supersedes this one.

    \b
      stg remember --key release-day "Releases go out on Tuesdays."
    """
    _write(items.episode(text_of(text, "the text"), **episode, **options), "episode")


@click.command("add-edge")
@click.argument("source")
@click.argument("target")
@click.option("--relation", metavar="TEXT", help="How SOURCE relates to TARGET.")
@click.option("--confidence", type=float, metavar="X", help="How true it is, from 0 to 1.")
@click.option(
    "--mod", type=typed_pair, metavar="KEY=VALUE", multiple=True, help="Another modifier."
)
@click.option("--source-namespace", metavar="NAME", help="The namespace of SOURCE.")
@click.option("--target-namespace", metavar="NAME", help="The namespace of TARGET.")
@item_options
def add_edge(mod: Sequence[tuple[str, Any]], options: dict[str, Any], **fact: Any) -> None:
    """Store one fact, with its names taken literally.

    \b
      stg add-edge "Ada Lovelace" London --relation "born in" --confidence 0.9
    """
    _write(items.fact(**fact, modifiers=dict(mod), **options), "fact")


@click.command()
@click.argument("name")
@click.argument("definition", nargs=-1)
@click.option("--namespace", metavar="NAME", help="Tells it from its namesakes.")
@click.option("--alias", "aliases", metavar="NAME", multiple=True, help="Another name for it.")
@click.option(
    "--attr",
    type=typed_pair,
    metavar="KEY=VALUE",
    multiple=True,
    help="An attribute. The value null removes it.",
)
@item_options
def concept(
    definition: Sequence[str],
    attr: Sequence[tuple[str, Any]],
    options: dict[str, Any],
    **fields: Any,
) -> None:
    """Create a concept, or add to one.

    A DEFINITION of `-` is read from standard input.
    """
    text = text_of(definition, "the definition") if definition else None
    _write(items.concept(definition=text, attributes=dict(attr), **fields, **options), "concept")


@click.command(context_settings=SIGNED_NUMBERS)
@click.argument("valence", type=float)
@click.argument("arousal", type=float)
@item_options
def state(valence: float, arousal: float, options: dict[str, Any]) -> None:
    """Store a mood.

    VALENCE runs from -1 to 1, and AROUSAL from 0 to 1.
    """
    _write(items.state(valence, arousal, **options), "state")


@click.command(context_settings=SIGNED_NUMBERS)
@click.argument("source")
@click.argument("target")
@click.argument("weight", type=float, default=1.0)
def connect(source: str, target: str, weight: float) -> None:
    """Link two nodes, so that one excites or inhibits the other.

    Each is an id or a concept's name. WEIGHT runs from -1 to 1, the default; 0 removes the link.
    """
    response = memory().write([items.link(source, target, weight)])
    done = f"Linked {source} to {target} with weight {weight:g}."
    report(response, done if weight else f"Unlinked {source} from {target}.")
