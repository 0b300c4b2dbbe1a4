"""docs/benchmarks.md, and the file of all figures from which its main table is made."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.speed import report
from benchmarks.speed.report import COLUMNS, Picture, Row, Section

PAGE, FIGURES = "benchmarks.md", "benchmarks.csv"

_HEADER = ["Part", *COLUMNS, "On the page", "Machine"]


def between_markers(page: str, name: str, text: str) -> str:
    """Returns the page with `text` between the markers of that name."""
    start, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
    pattern = f"{re.escape(start)}.*?{re.escape(end)}"
    page, found = re.subn(pattern, lambda _: f"{start}\n\n{text}\n\n{end}", page, flags=re.DOTALL)
    if found != 1:
        raise ValueError(f"the page must have one {start} followed by {end}")
    return page


def write(
    docs: Path,
    parts: Sequence[str],
    part: str,
    results: Iterable[Row | Section | Picture],
    machine: str,
) -> None:
    """Replaces what one part wrote before, and keeps what the other parts did."""
    with (docs / FIGURES).open(encoding="utf-8", newline="") as file:
        lines = [line for line in csv.reader(file) if line[0] in parts and line[0] != part]
    page = (docs / PAGE).read_text("utf-8")
    for result in results:
        if isinstance(result, Row):
            lines.append([part, *result.cells, "" if result.aside else "yes", machine])
        elif isinstance(result, Section):
            page = between_markers(page, result.name, result.text)
        else:
            (docs / result.name).write_text(result.svg, "utf-8")
    lines.sort(key=lambda line: parts.index(line[0]))
    with (docs / FIGURES).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([_HEADER, *lines])
    table = report.markdown([COLUMNS, *(cells for _, *cells, shown, _ in lines if shown)])
    machines = "; ".join(dict.fromkeys(line[-1] for line in lines))
    page = between_markers(page, "figures", f"{table}\n\nMeasured on {machines}.")
    (docs / PAGE).write_text(page, "utf-8")
