"""Reads text from arguments, standard input and files."""

import sys
from collections.abc import Callable, Sequence

import click

from stg_api.wire import MAX_REQUEST_BYTES
from stg_client.cli._failure import Failure
from stg_client.cli._output import as_text

STANDARD_INPUT = "-"


def name_of(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def read_file(path: str, encoding: str = "utf-8") -> str:
    """Returns the text of a file, or of standard input for `-`."""
    with click.open_file(path, "rb") as file:
        data: bytes = file.read(MAX_REQUEST_BYTES + 1)
    if len(data) > MAX_REQUEST_BYTES:
        raise Failure(
            f"{name_of(path)} is over the limit of {MAX_REQUEST_BYTES >> 20} MiB.",
            "Split it into smaller files.",
        )
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(
            f"{name_of(path)}: line {line} is not {encoding} text.",
            "Save it as UTF-8. `stg ingest-file` also takes --encoding utf-16 or windows-1252.",
        ) from None
    except (LookupError, UnicodeError):
        raise Failure(f"{encoding!r} is no text encoding.", "Try utf-16 or windows-1252.") from None


def text_of(words: Sequence[str], what: str, *, separator: str = " ") -> str:
    """Returns the words as one text. For `-`, or no words and a pipe, reads standard input."""
    piped = list(words) == [STANDARD_INPUT] or (not words and sys.stdin and not sys.stdin.isatty())
    text = read_file(STANDARD_INPUT).rstrip() if piped else separator.join(words)
    if not text.strip():
        raise click.UsageError(f"Give {what} as an argument, or on standard input.")
    return text


def confirm(consequence: Callable[[], str]) -> None:
    """Asks a person at a terminal before something is erased. A script is not asked."""
    if sys.stdin and sys.stdin.isatty():
        click.confirm(f"{as_text(consequence())} Go on?", abort=True, err=True)
