"""Commands that store STL."""

from collections.abc import Sequence
from typing import Any

import click

from stg_api import StlError, items
from stg_client.cli._failure import Failure
from stg_client.cli._input import name_of, read_file, text_of
from stg_client.cli._options import item_options
from stg_client.cli._output import answered_in_json, note, working
from stg_client.cli._session import memory
from stg_client.cli._views import show_written, some


def _store(text: str, options: dict[str, Any], origin: str = "") -> None:
    prefix = f"{origin}: " if origin else ""
    agent = memory()
    try:
        with working(f"Storing {origin}".strip()):
            response = agent.write([items.stl(text, **options)])
    except StlError as error:
        raise Failure.of(StlError(f"{prefix}{error}")) from error
    if answered_in_json(response):
        return
    show_written(response, "statement")
    if not response.results:
        note(f"{prefix}It is empty, or holds only comments.")
    spans = [
        f"{span.first_line}" + (f"-{span.last_line}" if span.last_line > span.first_line else "")
        for span in response.skipped
    ]
    if spans:
        note(f"{prefix}Lines passed over as not STL: {some(spans)}.")


@click.command()
@click.argument("stl", nargs=-1)
@item_options
def ingest(stl: Sequence[str], options: dict[str, Any]) -> None:
    """Store facts written in STL.

    One bad line stores nothing. With no STL, or `-`, it is read from standard input.

    \b
      stg ingest '[Newton] -> [Calculus] ::mod(relation="invented", confidence=0.95)'
    """
    _store(text_of(stl, "STL", separator="\n"), options)


@click.command("ingest-file")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of the file. Default: utf-8.")
@item_options
def ingest_file(file: str, encoding: str, options: dict[str, Any]) -> None:
    """Store the STL in a text file.

    Prose and code in other languages are passed over, and their lines are reported. One bad
    statement stores nothing. FILE may be `-` for standard input.
    """
    _store(read_file(file, encoding), options, name_of(file))
