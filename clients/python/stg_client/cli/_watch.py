"""The command that follows an agent live."""

from collections.abc import Sequence
from contextlib import closing, suppress

import click

from stg_api import v1
from stg_client.cli._options import filter_options
from stg_client.cli._output import answered_in_json, dim, note, table
from stg_client.cli._session import memory
from stg_client.cli._views import describe, short_name, when


def _cursor(text: str) -> v1.Cursor:
    try:
        incarnation, revision, *offset = text.split(":", 2)
        return v1.Cursor(
            incarnation=incarnation, revision=int(revision), offset=int(offset[0]) if offset else 0
        )
    except ValueError:
        raise ValueError(
            f"{text!r} is not INCARNATION:REVISION, as `stg stats` shows them"
        ) from None


def _cursor_text(cursor: v1.Cursor) -> str:
    offset = f":{cursor.offset}" if cursor.offset else ""
    return f"{cursor.incarnation}:{cursor.revision}{offset}"


def _show(response: v1.WatchResponse) -> None:
    change, activations = response.change, response.activations
    changed = [
        (
            dim(when(change.commit_time, "seconds")),
            f"r{change.revision}",
            f"{short_name(v1.Effect, item.effect):10}",
            item.id,
            describe(item.memory),
        )
        for item in change.items
    ]
    table([], changed)
    moved = [
        (f"{short_name(v1.Cause, each.cause):10}", f"{each.activation:.3f}", each.id, each.text)
        for each in activations.activations
    ]
    table([], moved)
    if activations.missed:
        note(f"{activations.missed:,} earlier activations were merged or dropped.")


@click.command()
@click.option("--changes", is_flag=True, help="Show changes. The default, without --activations.")
@click.option("--activations", is_flag=True, help="Show what is recalled, stimulated or fades.")
@click.option("--min-activation", type=float, metavar="X", help="Only activations this strong.")
@click.option("--node", metavar="NAME", multiple=True, help="Only activations of this node.")
@click.option("--cursor", type=_cursor, metavar="CURSOR", help="Resume the changes from here.")
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="Exit after N events.")
@filter_options
def watch(
    changes: bool,
    activations: bool,
    min_activation: float | None,
    node: Sequence[str],
    cursor: v1.Cursor | None,
    count: int | None,
    filter: v1.Filter | None,
) -> None:
    """Follow changes and activations as they happen.

    It carries on across a restart of the daemon, until Ctrl-C, and then prints its cursor. The
    filter applies to changes, and --namespace to activations too. JSON comes one event a line.
    """
    responses = memory().watch(
        cursor,
        changes=changes or not (activations or node or min_activation is not None),
        activations=activations or bool(node) or min_activation is not None,
        filter=filter,
        min_activation=min_activation,
        namespaces=filter.namespaces if filter else None,
        nodes=node,
        bookmarks=True,
    )
    with closing(responses), suppress(KeyboardInterrupt):
        note("Watching. Ctrl-C ends it.")
        for response in responses:
            # Noted first, since Ctrl-C most often follows what has just been printed.
            cursor = response.cursor
            if not response.WhichOneof("event"):
                continue
            if not answered_in_json(response):
                _show(response)
            if count is not None and (count := count - 1) == 0:
                break
    if cursor is not None:
        note(f"Resume with --cursor {_cursor_text(cursor)}")
