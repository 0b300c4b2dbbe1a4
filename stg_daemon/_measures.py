"""What the daemon counts. Only the loop writes and reads it, so it needs no locks."""

import time
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

BOUNDS_S = (0.000_25, 0.001, 0.002_5, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0)


class Timing:
    """How often something happened, by how long it took and by how it ended."""

    __slots__ = ("buckets", "outcomes", "total_s")

    def __init__(self) -> None:
        self.buckets = [0] * (len(BOUNDS_S) + 1)
        self.outcomes: dict[str, int] = defaultdict(int)
        self.total_s = 0.0

    def add(self, duration_s: float, outcome: str) -> None:
        self.buckets[bisect_left(BOUNDS_S, duration_s)] += 1
        self.outcomes[outcome] += 1
        self.total_s += duration_s

    def add_since(self, began: float, *, failed: bool) -> None:
        """`began` is from `time.monotonic`."""
        self.add(time.monotonic() - began, "error" if failed else "ok")


@dataclass(slots=True)
class Measures:
    """No label holds an agent's name, of which there may be millions."""

    calls: dict[str, Timing] = field(default_factory=partial(defaultdict, Timing))
    jobs: dict[str, Timing] = field(default_factory=partial(defaultdict, Timing))
    commits: Timing = field(default_factory=Timing)
    loads: Timing = field(default_factory=Timing)
    reloads: Timing = field(default_factory=Timing)
    open_calls: int = 0
