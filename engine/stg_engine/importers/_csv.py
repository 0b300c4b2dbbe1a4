"""A table of facts or of sentences, as a spreadsheet saves it."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TypeAlias

from stg_api import InvalidArgumentError, items, v1
from stg_engine.importers._dates import read_dates
from stg_engine.importers._scratch import MAX_ITEMS, Scratch, at

_Row: TypeAlias = dict[str, str]
"""The cells that are not empty, by column."""

# The last keeps a line whole: a table of one column needs no quotes around its commas.
_DELIMITERS = ",;\t|\x1f"
_TITLE_ROWS = 30
_MAX_CELL_CHARS = 1 << 20
_MAX_COLUMNS = 16_384  # As many as a spreadsheet has.
_MAX_LINE_CHARS = 4 << 20

# Each column, and the other headings that stand for it when its own is absent.
_TIME = {"time": ("date", "timestamp", "datetime", "created_at", "when")}
_FACT_COLUMNS = {
    "source": ("subject", "from", "head"),
    "target": ("object", "to", "tail"),
    "relation": ("predicate", "relationship", "verb"),
    **dict.fromkeys(("confidence", "source_namespace", "target_namespace", "key"), ()),
    **_TIME,
}
_SENTENCE_COLUMNS = {
    "text": ("sentence", "content", "message", "note", "memory", "fact"),
    "speaker": ("author",),
    "thread": ("conversation", "session"),
    **dict.fromkeys(("about", "source", "key"), ()),
    **_TIME,
}
_SHARES = ("confidence", "salience", "strength", "certainty", "intensity", "probability")


def read(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARS))
    if fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.DOTALL):  # Copied from a chat.
        text = fenced[1]
    lines = io.StringIO(text).readlines()
    for number, each in enumerate(lines, 1):
        if len(each) > _MAX_LINE_CHARS:
            raise InvalidArgumentError(
                f"line {number} is over the limit of {_MAX_LINE_CHARS:,} characters"
            )
    start, delimiter, columns = _find_header(lines)
    scratch.left_out["lines above the header"] = sum(
        1 for line in lines[:start] if line.strip(f"{_DELIMITERS} \n")
    )
    rows = list(itertools.islice(_rows(lines, start, delimiter, columns), MAX_ITEMS + 1))
    if len(rows) > MAX_ITEMS:
        raise InvalidArgumentError(f"it has over {MAX_ITEMS:,} rows, the limit: split it")
    dates = read_dates({row["time"]: at for at, row in rows if "time" in row}, file.date_format)
    make = _fact if {"source", "target"} <= {*columns} else _sentence
    for line, row in rows:
        with at(f"line {line}"):
            item = make(row, dates.get(row.pop("time", "")))
        scratch.add(item, f"line {line}")


def _columns(cells: list[str]) -> tuple[list[str], int]:
    """Returns the columns that a row would name as a header, and how many of them are ours."""
    given = [re.sub(r"[\s_-]+", "_", cell.strip().casefold()) for cell in cells]
    for known, needed in (_FACT_COLUMNS, {"source", "target"}), (_SENTENCE_COLUMNS, {"text"}):
        names = list(given)
        for column, others in known.items():
            if other := next((name for name in (column, *others) if name in names), None):
                names[names.index(other)] = column
        if needed <= {*names}:
            return names, len(known.keys() & names)
    return given, 0


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    found = []
    filled = ((index, line) for index, line in enumerate(lines) if line.strip())
    for index, line in itertools.islice(filled, _TITLE_ROWS):
        for delimiter in reversed(_DELIMITERS):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                columns, known = _columns(cells[: _MAX_COLUMNS + 1])
                found += [(known, index, delimiter, columns)] if known else []
    if not found:
        raise InvalidArgumentError(
            "no row names its columns: facts need `source` and `target`, and sentences need `text`"
        )
    _, index, delimiter, columns = max(found, key=lambda header: header[0])
    if len(columns) > _MAX_COLUMNS:
        raise InvalidArgumentError(f"line {index + 1} has over {_MAX_COLUMNS:,} columns, the limit")
    if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise InvalidArgumentError(f"line {index + 1}: two columns are called {twice[0]!r:.80}")
    return index, delimiter, columns


def _rows(
    lines: list[str], start: int, delimiter: str, columns: list[str]
) -> Iterator[tuple[int, _Row]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    header, line = None, start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            header = header or cells
            if any(cells) and cells != header:  # Files joined end to end repeat their header.
                named = list(itertools.zip_longest(columns[: len(cells)], cells, fillvalue=""))
                for number, (name, cell) in enumerate(named, 1):
                    # pandas and R write the numbers of rows first, under no heading.
                    if cell and not name and not (number == 1 and cell.isdigit()):
                        raise InvalidArgumentError(
                            f"line {line}: column {number} has no heading: name it, or put quotes "
                            f"around a cell that holds {delimiter!r}"
                        )
                yield line, {name: cell for name, cell in named if name and cell}
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InvalidArgumentError(f"line {line}: check its quotes ({error})") from None


def _needed(row: _Row, column: str) -> str:
    if column not in row:
        raise InvalidArgumentError(f"the {column} is empty")
    return row.pop(column)


def _share(column: str, cell: str) -> float:
    # From 0 to 1, a comma can only be a decimal one.
    number = cell.removesuffix("%").replace(",", ".")
    try:
        return float(f"{number.strip()}e-2" if cell.endswith("%") else number)
    except ValueError:
        raise InvalidArgumentError(f"{column} is {cell!r:.80}, not a number from 0 to 1") from None


def _fact(row: _Row, time: datetime | None) -> v1.WriteItem:
    return items.fact(
        _needed(row, "source"),
        _needed(row, "target"),
        row.pop("relation", None),
        source_namespace=row.pop("source_namespace", None),
        target_namespace=row.pop("target_namespace", None),
        key=row.pop("key", None),
        time=time,
        modifiers={name: _share(name, it) if name in _SHARES else it for name, it in row.items()},
    )


def _sentence(row: _Row, time: datetime | None) -> v1.WriteItem:
    return items.episode(
        _needed(row, "text"),
        speaker=row.pop("speaker", None),
        thread=row.pop("thread", None),
        about=list(filter(str.strip, row.pop("about", "").split(";"))),
        sources=row.pop("source", None),
        key=row.pop("key", None),
        time=time,
        metadata=row,
    )
