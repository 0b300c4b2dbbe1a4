"""Flags that several commands share. A set of flags reaches its command as one argument."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

import click

from stg_api import make_filter, v1

Callback: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Callback], Callback]

_UNITS_S = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def duration(text: str) -> timedelta:
    """Reads a length of time such as 90s, 15m, 2h, 7d or 4w."""
    if text[-1:] not in _UNITS_S or not text[0].isdigit():
        raise ValueError(f"{text!r} is not a length of time, such as 15m, 2h or 7d")
    try:
        return timedelta(seconds=float(text[:-1]) * _UNITS_S[text[-1]])
    except OverflowError:
        raise ValueError(f"{text!r} is too long") from None


def moment(text: str) -> datetime:
    """Reads ISO 8601 (UTC if it has no zone), epoch seconds, `now`, or an age such as 7d."""
    try:
        if text == "now":
            return datetime.now(UTC)
        if text[-1:] in _UNITS_S:
            return datetime.now(UTC) - duration(text)
        # With fewer digits it is a date such as 20260309, or a mistake such as 2026.
        if (seconds := text.partition(".")[0]).isdigit() and len(seconds) > len("YYYYMMDD"):
            return datetime.fromtimestamp(float(text), UTC)
        time = datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        raise ValueError(
            f"{text!r} is not a time. Write 2026-03-09, 2026-03-09T07:15, or an age such as 7d."
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def pair(text: str) -> tuple[str, str]:
    """Reads KEY=VALUE."""
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError(f"{text!r} is not KEY=VALUE")
    return key, value


def typed_pair(text: str) -> tuple[str, Any]:
    """Reads KEY=VALUE. A value that JSON would write back just so has its JSON meaning."""
    import json

    key, value = pair(text)
    try:
        parsed = json.loads(value)
        exact = json.dumps(parsed, allow_nan=False, ensure_ascii=False) == value
    except ValueError:
        return key, value
    fits = not isinstance(parsed, list | dict) and not (type(parsed) is int and abs(parsed) > 2**53)
    return key, parsed if exact and fits else value


def filled(text: str) -> str:
    """Refuses an empty value, which is most likely an unset shell variable."""
    if not text.strip():
        raise ValueError("it is empty")
    return text


def bundle(name: str, build: Callable[..., object], *options: click.Option) -> Decorator:
    """Adds the options to a command, which gets `build(**their values)` as the argument `name`."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def call(*positional: Any, **arguments: Any) -> None:
            values = {str(each.name): arguments.pop(str(each.name)) for each in options}
            callback(*positional, **arguments, **{name: build(**values)})

        vars(call).setdefault("__click_params__", []).extend(reversed(options))
        return call

    return decorate


def option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


def limit_option(default: int, what: str) -> Decorator:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(min=1),
        default=default,
        metavar="N",
        help=f"The most {what} to show. Default: {default}.",
    )


as_of_option = click.option(
    "--as-of", type=moment, metavar="TIME", help="Answer from what held at that time."
)
full_option = click.option("--full", is_flag=True, help="Show every field of each memory.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would happen, and change nothing."
)


def _filter_option(*names: str, **settings: Any) -> click.Option:
    if "metavar" in settings:
        settings.setdefault("type", filled)
    return click.Option(names, **settings)


def _any_of(flag: str, field: str, metavar: str, help: str) -> click.Option:
    return _filter_option(flag, field, metavar=metavar, multiple=True, help=help)


def _when(flag: str, field: str, help: str) -> click.Option:
    return _filter_option(flag, field, type=moment, metavar="TIME", help=help)


def _make_filter(metadata: tuple[tuple[str, Any], ...], **fields: Any) -> v1.Filter | None:
    given = {name: value for name, value in fields.items() if value not in (None, ())}
    for key, value in metadata:
        given.setdefault("metadata", {}).setdefault(key, []).append(value)
    return make_filter(**given) if given else None


FILTER_OPTIONS = (
    _any_of("--id", "ids", "ID", "Only this memory."),
    _filter_option(
        "--kind",
        "kinds",
        type=click.Choice(["fact", "episode", "concept", "state"]),
        multiple=True,
        help="Only this kind.",
    ),
    _any_of("--key", "keys", "KEY", "Only with this key."),
    _filter_option("--key-prefix", metavar="TEXT", help="Only with a key that starts so."),
    _any_of("--concept", "concepts", "NAME", "Only what joins, is about or names this concept."),
    _any_of("--namespace", "namespaces", "NAME", "Only about concepts in this namespace."),
    _any_of("--relation", "relations", "TEXT", "Only facts with this relation."),
    _any_of("--speaker", "speakers", "NAME", "Only from this speaker."),
    _any_of("--thread", "threads", "NAME", "Only from this thread."),
    _any_of("--source", "sources", "TEXT", "Only from this source."),
    _filter_option(
        "--meta",
        "metadata",
        type=typed_pair,
        metavar="KEY=VALUE",
        multiple=True,
        help="Only with this metadata.",
    ),
    _when("--since", "start_time", "Only what holds from this time or later."),
    _when("--until", "end_time", "Only what holds from before this time."),
    _when("--recorded-since", "start_create_time", "Only what was recorded at this time or later."),
    _when("--recorded-until", "end_create_time", "Only what was recorded before this time."),
    _filter_option("--pinned/--unpinned", default=None, help="Only pinned, or only not."),
    _filter_option("--superseded/--current", default=None, help="Only superseded, or only not."),
    _filter_option("--dormant/--awake", default=None, help="Only dormant, or only not."),
    _filter_option("--min-confidence", type=float, metavar="X", help="Only this certain or more."),
    _filter_option("--max-salience", type=float, metavar="X", help="Only this salient or less."),
)

filter_options = bundle("filter", _make_filter, *FILTER_OPTIONS)
"""Gives the command `filter: v1.Filter | None`."""


def _make_item_options(metadata: tuple[tuple[str, Any], ...], **fields: Any) -> dict[str, Any]:
    return {**fields, "metadata": dict(metadata)}


item_options = bundle(
    "options",
    _make_item_options,
    option(
        "--time",
        "--created-at",
        "time",
        type=moment,
        metavar="TIME",
        help="When it holds from. Default: now.",
    ),
    option("--key", type=filled, metavar="KEY", help="Your name for it; supersedes its holder."),
    option("--replace", is_flag=True, help="Erase the key's holder instead of superseding it."),
    option("--supersedes", metavar="ID", multiple=True, help="A memory whose place it takes."),
    option("--source", "sources", metavar="TEXT", multiple=True, help="Where it comes from."),
    option(
        "--meta",
        "metadata",
        type=typed_pair,
        metavar="KEY=VALUE",
        multiple=True,
        help="Metadata to filter on.",
    ),
    option("--pin", "pinned", is_flag=True, help="Keep it awake, and first in every context."),
)
"""Gives the command `options`, the keyword arguments of the builders in `stg_api.items`."""


SIGNED_NUMBERS = {"ignore_unknown_options": True}
"""The `context_settings` of a command whose arguments may be negative, and so look like flags."""
