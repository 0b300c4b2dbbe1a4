"""Markdown and plain text: one episode for each paragraph, list item, table row or code block."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stg_api import InvalidArgumentError, items, v1
from stg_engine.importers._scratch import MAX_NAME_CHARS, Scratch

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[^\n:]*:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")
_MAX_MARKDOWN_CHARS = 32_000_000
_MAX_MARKDOWN_LINES = 1_000_000
_MAX_TOKENS = 1_500_000  # A paragraph or a cell has three.
_MAX_DEPTH = 100  # A list takes two levels: itself, and its item.
_WRAPPED_CHARS = 50  # A shorter line was ended by its writer, and not by the margin.


class _Note(NamedTuple):
    line: int
    text: str
    heading: str = ""


class _Tokens(list[Token]):
    """Refuses while the parser is at work. At its own limits, it would drop text in silence."""

    def append(self, token: Token) -> None:
        if token.level > _MAX_DEPTH:
            raise InvalidArgumentError(
                f"lists and quotations nest deeper than the limit of {_MAX_DEPTH // 2} levels"
            )
        if len(self) == _MAX_TOKENS:
            raise InvalidArgumentError(
                f"it has over {_MAX_TOKENS // 3:,} paragraphs and cells, the limit: split it"
            )
        super().append(token)


def read_markdown(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    notes = []
    if matter := _FRONT_MATTER.match(text):  # CommonMark would take it for a heading.
        notes.append(_Note(1, matter[1]))
        text = "\n" * matter[0].count("\n") + text[matter.end() :]
    if len(text) > _MAX_MARKDOWN_CHARS or text.count("\n") > _MAX_MARKDOWN_LINES:
        raise InvalidArgumentError(
            f"it is past the limit of {_MAX_MARKDOWN_CHARS:,} characters or "
            f"{_MAX_MARKDOWN_LINES:,} lines for Markdown: split it"
        )
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_DEPTH + 3})
    parser.enable("table").disable("inline")
    tokens = _Tokens()
    parser.block.parse(text, parser, {}, tokens)
    _add(chain(notes, _markdown_notes(tokens)), file.name, scratch)


def read_text(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    _add(_text_notes(text), file.name, scratch)


def _add(notes: Iterable[_Note], name: str, scratch: Scratch) -> None:
    for line, text, heading in notes:
        # The notes under one heading are neighbours, and are about what it names.
        thread = f"{name}#{heading}" if heading else name
        item = items.episode(text, thread=thread, about=heading or None, sources=name)
        scratch.add(item, f"line {line}")


def _markdown_notes(tokens: list[Token]) -> Iterator[_Note]:
    heading, line = "", 1
    bare_heading: _Note | None = None  # One that has had no note under it yet.
    columns: list[str] = []
    cells: list[str] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else line
        within, text = before.type if before else "", ""
        if token.type == "table_open":
            columns = []
        elif token.type == "tr_close":
            pairs = zip(columns, cells, strict=False)
            text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            cells = []
        elif token.type in ("fence", "code_block", "html_block"):
            text = "\n".join(each.rstrip() for each in token.content.split("\n")).strip("\n")
        elif token.type == "inline":
            words = " ".join(token.content.split())
            if within in ("th_open", "td_open"):
                (columns if within == "th_open" else cells).append(words)
            elif within == "heading_open" and len(words) <= MAX_NAME_CHARS:
                yield from [bare_heading] if bare_heading else []
                heading, bare_heading = words, _Note(line, words, words) if words else None
            else:
                text = words
        if text.strip():
            bare_heading = None
            yield _Note(line, text, heading)
    yield from [bare_heading] if bare_heading else []


def _text_notes(text: str) -> Iterator[_Note]:
    """Each line is a note, unless it goes on with a sentence that was wrapped."""
    start, parts = 0, list[str]()
    for number, raw in enumerate([*text.split("\n"), ""], 1):
        line = " ".join(raw.split())
        bullet = _BULLET.match(line)
        wrapped = parts and len(parts[-1]) >= _WRAPPED_CHARS and not _SENTENCE_END.search(parts[-1])
        if parts and not (wrapped and line and not bullet):
            yield _Note(start, " ".join(parts))
            parts = []
        if line:
            start = start if parts else number
            parts.append(line[bullet.end() :] if bullet else line)
