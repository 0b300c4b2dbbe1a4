"""Memories as a model reads them: one a line, with id and date, within a budget."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stg_api import plain, v1
from stg_client import RemoteMemory
from stg_client.cli._output import as_text
from stg_client.cli._views import fields
from stg_client.mcp._memories import full_id

REPLY_CHARS = 12_000
LIST_CHARS = 11_000  # Leaves room for what a reply says besides.
_MIN_LINE_CHARS = 200
_CUT = "… [cut short]"
_NOTE_CHARS = 40


class Found(NamedTuple):
    memory: RemoteMemory
    item: v1.MemoryItem


def shortened(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[: chars - len(_CUT)] + _CUT


def _line(found: Found) -> str:
    memory, item = found
    marks = [full_id(memory, item.id), item.time.ToDatetime().date().isoformat()]
    if item.score:
        marks.append(f"score {item.score:.2f}")
    if item.superseded_by:
        marks.append(f"superseded by {full_id(memory, item.superseded_by)}")
    if item.pinned:
        marks.append("pinned")
    details = {key: it for key, it in plain(item.modifiers).items() if str(it) not in item.text}
    if item.key:
        details["key"] = item.key
    speaker = f"{item.speaker}: " if item.speaker else ""
    text = speaker + item.text + (f" ({fields(details)})" if details else "")
    # With its line breaks spelled out, stored text cannot pose as another entry.
    return f"- [{'; '.join(marks)}] {as_text(text[:REPLY_CHARS])}"


def _fair_share(lengths: Sequence[int], chars: int) -> int:
    """Returns the length to which the longest lines must be cut for all to fit."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := chars // (len(lengths) - done) - 1):
            return share
        chars -= length + 1
    return max(lengths, default=0)


def listing(found: Iterable[Found], chars: int = LIST_CHARS) -> str:
    """Returns a line for each. Long ones are cut first, and then the last are left out."""
    lines = [_line(each) for each in found]
    shown, chars = list(lines), chars - _NOTE_CHARS
    while len(shown) > 1 and sum(min(len(it), _MIN_LINE_CHARS) + 1 for it in shown) > chars:
        shown.pop()
    share = _fair_share([len(line) for line in shown], chars)
    rest = [f"{len(lines) - len(shown)} more did not fit."] if len(shown) < len(lines) else []
    return "\n".join([*(shortened(line, share) for line in shown), *rest])
