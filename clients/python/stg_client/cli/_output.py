"""All printing. Text that passes through here cannot control the terminal."""

import re
import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click
from google.protobuf.message import Message

from stg_client.cli._session import wants_json

# Control characters, line separators, and the marks that reorder the text around them.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# One long cell does not push a whole column out.
_MAX_COLUMN_WIDTH = 48
_QUIET_WORK_S = 0.5
_REDRAW_S = 0.1


class Styled(str):
    """Text that is already harmless, with our own colours in it."""


def as_text(value: object, *, keep_lines: bool = False) -> str:
    """Spells control characters out, as `\\x1b`. `keep_lines` spares line feeds and tabs."""
    if isinstance(value, Styled):
        return value
    kept = "\n\t" if keep_lines else ""
    return _CONTROLS.sub(lambda c: c[0] if c[0] in kept else ascii(c[0])[1:-1], str(value))


def styled(value: object, **style: Any) -> Styled:
    """Takes the arguments of `click.style`."""
    return Styled(click.style(as_text(value), **style) if value != "" else "")


def dim(value: object) -> Styled:
    return styled(value, dim=True)


def bold(value: object) -> Styled:
    return styled(value, bold=True)


def joined(*parts: object, separator: str = " ") -> Styled:
    """Joins the parts that are not empty."""
    return Styled(separator.join(as_text(part) for part in parts if part != ""))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def say(*parts: object) -> None:
    """Prints one line of the answer."""
    click.echo(joined(*parts))


def say_lines(text: str) -> None:
    """Prints text of several lines."""
    click.echo(as_text(text, keep_lines=True))


def note(*parts: object) -> None:
    """Prints a remark to standard error, where a pipe does not take it for the answer."""
    click.echo(joined(*parts), err=True)


def _width(cell: str) -> int:
    text = click.unstyle(cell)
    if text.isascii():
        return len(text)
    visible = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 0) -> None:
    """Prints one row a line, uncut, so that `grep` works on it. `headings` may be empty."""
    lines = [[as_text(cell) for cell in row] for row in rows]
    if not lines:
        return
    if headings:
        lines.insert(0, [dim(heading.upper()) for heading in headings])
    for column in range(len(lines[0]) - 1):
        widths = [_width(line[column]) for line in lines]
        widest = min(max(widths), _MAX_COLUMN_WIDTH)
        for line, width in zip(lines, widths, strict=True):
            line[column] += " " * (widest - width)
    click.echo("\n".join((" " * indent + "  ".join(line)).rstrip() for line in lines))


def to_json(value: Any) -> Any:
    """Returns a message as a dict with the API's field names, or a repeated field as a list."""
    from google.protobuf.json_format import MessageToDict

    if not isinstance(value, Message):
        return list(value)
    return MessageToDict(
        value, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def say_json(value: object) -> None:
    """Prints one line of JSON. Messages may occur anywhere in the value."""
    import json

    line = json.dumps(value, default=to_json, ensure_ascii=False)
    # JSON is UTF-8 whatever the locale.
    click.echo(_CONTROLS.sub(lambda c: f"\\u{ord(c[0]):04x}", line).encode(errors="replace"))


def answered_in_json(value: object) -> bool:
    """Prints the value if `--json` was given, and says whether it did."""
    if wants_json():
        say_json(value)
    return wants_json()


def report(value: object, *parts: object) -> None:
    """Prints the value for `--json`, and else one line."""
    if not answered_in_json(value):
        say(*parts)


@contextmanager
def working(label: str) -> Iterator[None]:
    """Shows on a terminal how long a slow call has taken so far. Print nothing inside."""
    if not sys.stderr.isatty():
        yield
        return
    done, started = threading.Event(), time.monotonic()

    def draw() -> None:
        line, wait_s = "", _QUIET_WORK_S
        while not done.wait(wait_s):
            line, wait_s = f"{as_text(label)}... {time.monotonic() - started:.1f} s", _REDRAW_S
            click.echo(f"\r{line}", err=True, nl=False)
        if line:
            click.echo(f"\r{' ' * _width(line)}\r", err=True, nl=False)

    drawer = threading.Thread(target=draw)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the work done and the total, which draws a bar on a terminal.

    There is no bar for work done in one step, nor while the answer itself goes to the terminal.
    """
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and done < total and sys.stderr.isatty() and not sys.stdout.isatty():
                bar = click.progressbar(length=total, label=label, file=sys.stderr)
                stack.enter_context(bar)
            if bar is not None:
                bar.update(done - bar.pos)

        yield advance
