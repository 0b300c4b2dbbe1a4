"""Commands that list what is stored. None of them leaves a trace."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import click

from stg_api import NodeNotFoundError, plain, qualified, v1
from stg_client.cli._failure import Failure
from stg_client.cli._options import (
    as_of_option,
    duration,
    filter_options,
    full_option,
    limit_option,
    moment,
    pair,
)
from stg_client.cli._output import answered_in_json, bold, count, note, progress, say, table
from stg_client.cli._session import memory, wants_json
from stg_client.cli._views import fields, show_memories, show_rest, value_text

_PAGE_SIZE = 2_000


def _pages(most: int | None, **request: Any) -> Iterator[v1.ListMemoriesResponse]:
    agent, token, seen = memory(), "", 0
    while True:
        size = _PAGE_SIZE if most is None else min(_PAGE_SIZE, most - seen)
        page = agent.list_memories(**request, page_size=size, page_token=token)
        yield page
        token, seen = page.next_page_token, seen + len(page.memories)
        if not token or seen == most:
            return


def _list(limit: int | None, full: bool, if_none: str, *, skip: int = 0, **request: Any) -> None:
    most = limit and limit + skip
    kept: list[v1.MemoryItem] = []
    seen = shown = total = 0
    with progress("Reading") as advance:
        for page in _pages(most, **request):
            memories = page.memories[max(skip - seen, 0) :]
            if wants_json():
                kept += memories
            else:
                show_memories(memories, full=full, headed=not shown)
            seen, shown, total = seen + len(page.memories), shown + len(memories), page.total_size
            advance(seen, min(total, most or total))
    if answered_in_json({"memories": kept, "total_size": total}):
        return
    if not shown:
        note(if_none)
    elif seen < total:
        show_rest(shown, total)


def _narrowed(filter: v1.Filter | None, **fields: Any) -> v1.Filter:
    narrowed = filter or v1.Filter()
    for name in fields:
        if narrowed.HasField(name):
            raise click.UsageError("This command sets that filter itself. Use `stg dump`.")
    narrowed.MergeFrom(v1.Filter(**fields))
    return narrowed


@click.command()
@click.option(
    "--limit",
    "--page",
    "-n",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most memories to show. Default: all.",
)
@click.option(
    "--start", type=click.IntRange(min=1), default=1, metavar="N", help="Begin with the Nth."
)
@click.option(
    "--order",
    type=click.Choice(["written", "oldest", "newest"]),
    default="written",
    help="Default: written.",
)
@full_option
@as_of_option
@filter_options
def dump(limit: int | None, start: int, full: bool, **request: Any) -> None:
    """List memories, superseded and dormant ones too."""
    _list(limit, full, "No memories to show.", skip=start - 1, **request)


@click.command()
@click.argument("pattern")
@limit_option(20, "memories")
@full_option
@as_of_option
@filter_options
def grep(limit: int, full: bool, **request: Any) -> None:
    """List memories that match a regular expression.

    PATTERN is tried on the text and the modifiers, without regard to case.
    """
    _list(limit, full, "Nothing matches. `stg recall` also finds related words.", **request)


@click.command()
@limit_option(50, "memories")
@full_option
@filter_options
def pruned(limit: int, full: bool, filter: v1.Filter | None) -> None:
    """List dormant memories.

    A question still finds them, and use revives them.
    """
    _list(limit, full, "Nothing is dormant.", filter=_narrowed(filter, dormant=True))


@click.group()
def temporal() -> None:
    """Browse memories by the time that they hold from."""


def _between(
    start: datetime, end: datetime | None, limit: int, full: bool, filter: v1.Filter | None
) -> None:
    within = _narrowed(filter, start_time=start, **({"end_time": end} if end else {}))
    _list(limit, full, "Nothing holds from that time.", filter=within, order="oldest")


def _end(text: str) -> datetime:
    with suppress(ValueError, OverflowError):
        text = str(date.fromisoformat(text) + timedelta(days=1))
    return moment(text)


@temporal.command("range")
@click.argument("start", type=moment)
@click.argument("end", type=_end, required=False)
@limit_option(100, "memories")
@full_option
@filter_options
def time_range(start: datetime, end: datetime | None, **listing: Any) -> None:
    """List memories from START to END, oldest first.

    An END that is a date includes that whole day.

    \b
      stg temporal range 2026-03-01 2026-03-31
      stg temporal range 7d
    """
    if end is not None and end <= start:
        raise click.UsageError("END is not after START.")
    _between(start, end, **listing)


def _time_of(anchor: str) -> datetime:
    with suppress(ValueError):
        return moment(anchor)
    agent = memory()
    with suppress(NodeNotFoundError):
        return agent.get_memory(anchor).time.ToDatetime(UTC)
    newest = agent.list_memories({"concept": anchor}, order="newest", page_size=1).memories
    if not newest:
        raise Failure(
            f"{anchor!r} is not a time, an id or a concept with memories.",
            "Write a time as 2026-03-09T07:15, or find a name with `stg query`.",
        )
    return newest[0].time.ToDatetime(UTC)


@temporal.command()
@click.argument("anchor")
@click.option(
    "--window",
    type=duration,
    default="1d",
    metavar="LENGTH",
    help="How far to look each way, such as 15m or 2h. Default: 1d.",
)
@limit_option(100, "memories")
@full_option
@filter_options
def around(anchor: str, window: timedelta, **listing: Any) -> None:
    """List memories near a time, a memory or a concept.

    ANCHOR is a time, an id, or a concept, which stands for its newest memory.
    """
    time = _time_of(anchor)
    try:
        start, end = time - window, time + window
    except OverflowError:
        raise click.UsageError("The window reaches outside the years 1 to 9999.") from None
    _between(start, end, **listing)


@click.command()
@click.argument("id", required=False)
@click.option("--key", metavar="KEY", help="Name the memory by its key instead.")
@full_option
def history(id: str | None, key: str | None, full: bool) -> None:
    """List every version of a memory, oldest first."""
    if (id is None) == (key is None):
        raise click.UsageError("Give either an ID or --key.")
    versions = memory().history(id, key=key)
    if not answered_in_json({"memories": versions}):
        show_memories(versions, full=full)


@click.command()
@limit_option(20, "conflicts")
@filter_options
def conflicts(limit: int, filter: v1.Filter | None) -> None:
    """List current facts that disagree.

    Superseding or forgetting one of them settles it.
    """
    page = memory().conflicts(filter, page_size=limit)
    if answered_in_json(page):
        return
    for conflict in page.conflicts:
        say(bold(f"These differ in {conflict.field}"))
        show_memories(conflict.facts, full=True, indent=2, headed=False)
    if not page.conflicts:
        note("No conflicts.")
    show_rest(len(page.conflicts), page.total_size)


@click.command()
@click.argument("text", nargs=-1)
@click.option("--namespace", metavar="NAME", help="Only concepts in this namespace.")
@limit_option(20, "concepts")
def query(text: Sequence[str], namespace: str | None, limit: int) -> None:
    """Find concepts by part of a name.

    `Namespace:TEXT` looks in one namespace, and `Namespace:` lists it.
    """
    agent, part = memory(), " ".join(text)
    page = agent.query(part, namespace=namespace, page_size=limit)
    if not page.concepts and namespace is None and ":" in part:
        namespace, _, part = part.partition(":")
        page = agent.query(part, namespace=namespace, page_size=limit)
    if answered_in_json(page):
        return
    rows = [
        (each.id, qualified(each), each.outgoing_count, each.incoming_count, each.definition)
        for each in page.concepts
    ]
    table(["id", "concept", "out", "in", "definition"], rows)
    if not rows:
        note("No concept has such a name. `stg search` looks in the text of memories.")
    show_rest(len(rows), page.total_size)


def _show_attributes(concepts: Sequence[v1.Concept], keys: Sequence[str]) -> None:
    attributes = [(qualified(each), plain(each.attributes)) for each in concepts]
    if keys:
        rows = [[name, *(value_text(x.get(key, "")) for key in keys)] for name, x in attributes]
        table(["concept", *keys], rows)
    else:
        table(["concept", "attributes"], [(name, fields(values)) for name, values in attributes])


@click.command()
@click.argument("name", required=False)
@click.option("--namespace", metavar="NAME", help="Only concepts in this namespace.")
@click.option(
    "--field",
    type=pair,
    metavar="KEY=VALUE",
    multiple=True,
    help="Only concepts with this value, compared as text.",
)
@click.option("--key", metavar="KEY", multiple=True, help="Only this attribute.")
@click.option("--keys", is_flag=True, help="List the keys, with how many concepts have each.")
@limit_option(50, "concepts")
def attrs(
    name: str | None,
    namespace: str | None,
    field: Sequence[tuple[str, str]],
    key: Sequence[str],
    keys: bool,
    limit: int,
) -> None:
    """Show a concept's attributes, or find concepts by them."""
    if name is not None:
        if namespace or field or keys:
            raise click.UsageError("--namespace, --field and --keys take no NAME.")
        concepts = [node.concept for node in memory().nodes(name, 0)]
        if not answered_in_json({"concepts": concepts}):
            _show_attributes(concepts, key)
        return
    wanted = dict.fromkeys(key) | dict(field)
    page = memory().query(
        namespace=namespace, attributes=wanted, with_attributes_only=True, page_size=limit
    )
    if answered_in_json(page):
        return
    if not page.concepts:
        note("No concept has such attributes. Set one with `stg concept NAME --attr KEY=VALUE`.")
    elif keys:
        common = sorted(page.attribute_counts.items(), key=lambda item: (-item[1], item[0]))
        among = count(page.total_size, "concept")
        table(["key", "coverage"], [(key, f"{n:,} of {among}") for key, n in common])
    else:
        _show_attributes(page.concepts, key)
        show_rest(len(page.concepts), page.total_size)
