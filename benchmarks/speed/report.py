"""Figures, the targets that they are held to, and their Markdown tables."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

MIN_SAMPLES_FOR_P99 = 100
COLUMNS = ("Work", "Ours", "Peer", "Peer's", "Ratio", "Required", "Goal", "Result")


@dataclass(frozen=True)
class Figure:
    """A measured amount. For latencies, `value` is the p50."""

    value: float
    unit: str = ""
    p99: float | None = None

    def __str__(self) -> str:
        amounts = [self.value] if self.p99 is None else [self.value, self.p99]
        unit = self.unit if self.unit == "x" else f" {self.unit}"
        return f"{' / '.join(map(_number, amounts))}{unit}".strip()


def percentile(samples: Sequence[float], share: float) -> float:
    """By nearest rank."""
    return sorted(samples)[math.ceil(share * len(samples)) - 1]


def milliseconds(seconds: float) -> Figure:
    return Figure(seconds * 1e3, "ms")


def latency(seconds: Sequence[float]) -> Figure:
    """Returns the p50, and the p99 if there are enough samples to have one."""
    p99 = percentile(seconds, 0.99) * 1e3 if len(seconds) >= MIN_SAMPLES_FOR_P99 else None
    return Figure(percentile(seconds, 0.5) * 1e3, "ms", p99)


def rate(count: int, seconds: float) -> Figure:
    return Figure(count / seconds, "/s")


@dataclass(frozen=True)
class Target:
    """The least that a ratio may be, or the most."""

    required: float
    goal: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    ours: Figure
    peer: str = ""
    theirs: Figure | None = None
    ratio: str = ""
    required: str = ""
    goal: str = ""
    result: str = ""
    aside: bool = False
    """It goes in the file of all figures, and not on the page."""

    @property
    def cells(self) -> list[str]:
        return [str(cell or "") for cell in vars(self).values()][: len(COLUMNS)]

    @property
    def missed(self) -> bool:
        return self.result == "MISSED"


@dataclass(frozen=True)
class Section:
    """Markdown for the page, between the markers of that name."""

    name: str
    text: str


@dataclass(frozen=True)
class Picture:
    """A file beside the page."""

    name: str
    svg: str


def aside(row: Row) -> Row:
    """Keeps a row off the page, unless it is held to a target."""
    return replace(row, aside=not row.required)


def beats(work: str, ours: Figure, peer: str, theirs: Figure, target: Target | None = None) -> Row:
    """Says how many times better ours is: higher for a rate, lower for all else."""
    ratio = _ratio(ours, theirs) if ours.unit == "/s" else _ratio(theirs, ours)
    return _compared(work, ours, peer, theirs, ratio, target, at_most=False)


def within(work: str, ours: Figure, peer: str, theirs: Figure, target: Target | None = None) -> Row:
    """Says how many times the peer's cost ours is."""
    return _compared(work, ours, peer, theirs, _ratio(ours, theirs), target, at_most=True)


def limited(work: str, ours: Figure, limit: float) -> Row:
    """Holds a figure to a limit in its own unit."""
    required = f"at most {Figure(limit, ours.unit)}" if limit else "0"
    return Row(work, ours, required=required, result="met" if ours.value <= limit else "MISSED")


def _ratio(top: Figure, bottom: Figure) -> tuple[float, ...]:
    tails = (top.p99 / bottom.p99,) if top.p99 and bottom.p99 else ()
    return (top.value / bottom.value, *tails)


def _compared(
    work: str,
    ours: Figure,
    peer: str,
    theirs: Figure,
    ratios: tuple[float, ...],
    target: Target | None,
    *,
    at_most: bool,
) -> Row:
    def meets(bound: float | None) -> bool:
        return bound is not None and (ratios[0] <= bound if at_most else ratios[0] >= bound)

    def shown(bound: float | None) -> str:
        return "" if bound is None else f"{'within ' if at_most else ''}{bound:,g}x"

    ratio = " / ".join(f"{_number(each)}x" for each in ratios) + (" the cost" if at_most else "")
    if target is None:
        return Row(work, ours, peer, theirs, ratio)
    result = "goal met" if meets(target.goal) else "met" if meets(target.required) else "MISSED"
    return Row(work, ours, peer, theirs, ratio, shown(target.required), shown(target.goal), result)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """Returns a table whose first line is its heading."""
    heading, *rest = lines
    return "\n".join(f"| {' | '.join(line)} |" for line in [heading, ["---"] * len(heading), *rest])


def grid(columns: Mapping[str, Mapping[str, Figure]], marked: Container[str] = ()) -> str:
    """Returns a table with a row for each name. It leaves out the unit "ms"."""
    lines = [["", *columns]]
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        cells = [str(figures.get(name, "")).removesuffix(" ms") for figures in columns.values()]
        lines.append([f"{name} †" if name in marked else name, *cells])
    return markdown(lines)
