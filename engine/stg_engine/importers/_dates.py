"""A column of dates, read in the one way that fits them all."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from stg_api import InvalidArgumentError

_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y")
_TIMES = ("", "/%H:%M", "/%H:%M:%S", "/%I:%M/%p", "/%I:%M:%S/%p")
_EPOCH_SECONDS = re.compile(r"\d{9,10}(\.\d+)?")


def read_dates(lines: Mapping[str, int], date_format: str) -> dict[str, datetime]:
    """Takes each cell with a line that has it. A date that could be two is an error."""
    dates = {cell: date for cell in lines if (date := _standard(cell, date_format))}
    rest = [cell for cell in lines if cell not in dates]
    readings: dict[str, dict[str, datetime]] = {day: {} for day in _DAYS if not date_format}
    for cell in rest:
        for day in list(readings):
            if date := _spelled(cell, day):
                readings[day][cell] = date
            else:
                del readings[day]
        if not readings:
            wanted = date_format or "2026-03-09, or like the others"
            raise InvalidArgumentError(
                f"line {lines[cell]}: {cell!r:.80} is not a date like {wanted}: correct it, or "
                'give the date format, such as "%d/%m/%y"'
            )
    for cell in rest:
        dates[cell], *others = {reading[cell] for reading in readings.values()}
        if others:
            raise InvalidArgumentError(
                f"line {lines[cell]}: in {cell!r:.80} the day or the month may come first: give "
                'the date format, such as "%d/%m/%Y"'
            )
    return dates


def _standard(cell: str, date_format: str) -> datetime | None:
    with suppress(ValueError, re.error):
        if date_format:
            return datetime.strptime(cell, date_format)
    with suppress(ValueError):
        if _EPOCH_SECONDS.fullmatch(cell):
            return datetime.fromtimestamp(float(cell), UTC)
        start = {4: "-01-01", 7: "-01"}.get(len(cell), "")  # Of a year, or of a month.
        return datetime.fromisoformat(cell.removesuffix(" UTC") + start)
    return None


def _spelled(cell: str, day: str) -> datetime | None:
    if day.startswith("%m") and re.match(r"\d+\.", cell):  # Nobody puts dots after the month first.
        return None
    evened = re.sub(r"[\s.,/-]+", "/", cell)
    for time in _TIMES:
        with suppress(ValueError):
            return datetime.strptime(evened, day + time)
    return None
