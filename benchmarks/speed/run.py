"""What a part is given: data, sizes, a folder, and ways to start what it measures."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.corpus import Corpus, Fact
from benchmarks.speed.processes import Daemon, Worker, check
from benchmarks.speed.report import Figure, latency, rate
from benchmarks.speed.store import Store

TARGET_SIZE = 100_000
"""The size at which most targets are set."""

_TURNS = 10
_WARM_UP_QUERIES = 2
_REPEATS = 5


@dataclass
class Run:
    folder: Path
    corpora: list[Corpus]
    """The first is WordNet."""
    sizes: list[int]
    """Numbers of memories, rising."""
    everything: bool
    queries: int
    cap_s: float
    subscribers: int
    agents: int
    _serial: Iterator[int] = field(default_factory=itertools.count)

    @cached_property
    def facts(self) -> list[Fact]:
        """WordNet's, up to the largest size."""
        return self.corpora[0].facts[: self.sizes[-1]]

    @cached_property
    def glosses(self) -> list[str]:
        """WordNet's, up to the largest size."""
        return self.corpora[0].sentences[: self.sizes[-1]]

    def nearest(self, size: int) -> int:
        return min(self.sizes, key=lambda each: abs(each - size))

    def stores(self) -> Iterator[tuple[Corpus, int]]:
        """Yields WordNet at each size, and the other corpus at one size or at each."""
        for corpus in self.corpora:
            every = self.everything or corpus is self.corpora[0]
            for size in self.sizes if every else [self.nearest(TARGET_SIZE)]:
                yield corpus, size

    @contextmanager
    def store(self, corpus: Corpus, size: int) -> Iterator[Store]:
        folder = Path(self.new_path())
        yield Store(corpus, size, folder)
        shutil.rmtree(folder)

    def new_name(self) -> str:
        return f"m{next(self._serial)}"

    def new_path(self) -> str:
        return str(self.folder / self.new_name())

    def worker(self, subject: str) -> Worker:
        return Worker(subject, self.folder)

    def daemon(self, open_files: int | None = None) -> Daemon:
        return Daemon(Path(self.new_path()), open_files)

    @contextmanager
    def client_of(self, daemon: Daemon) -> Iterator[Worker]:
        with self.worker("client") as worker:
            worker.call("connect", str(daemon.home))
            yield worker

    def in_turns(
        self, workers: Sequence[Worker], method: str, queries: list[Any]
    ) -> list[list[float]]:
        """Returns each worker's seconds. They take turns, since a machine's speed drifts."""
        seconds: list[list[float]] = [[] for _ in workers]
        for turn in range(_TURNS):
            for worker, own in zip(workers, seconds, strict=True):
                own += worker.ask(method, queries[turn::_TURNS], self.cap_s / _TURNS)
        return seconds

    def latency(self, worker: Worker, method: str, queries: list[str]) -> Figure:
        """Asks each query once, in order, until the cap. The first few only warm up."""
        seconds = worker.ask(method, queries[: self.queries + _WARM_UP_QUERIES], self.cap_s)
        return latency(seconds[_WARM_UP_QUERIES:])

    def first_answer(self, worker: Worker, path: str, name: str) -> tuple[float, int]:
        """Opens a memory in a fresh process and asks it. Returns the seconds and bytes taken."""
        before = worker.resident_bytes()
        open_s, _ = worker.timed("open", path)
        (answer_s,) = worker.ask("propagate", [name], 0)
        return open_s + answer_s, worker.resident_bytes() - before

    def repeated(self, measure: Callable[[], float]) -> float:
        """Returns the median of a few timings, or of as many as fit in the cap."""
        seconds = [measure()]
        while len(seconds) < _REPEATS and sum(seconds) < self.cap_s:
            seconds.append(measure())
        return median(seconds)

    def ingest(
        self, worker: Worker, method: str, data: object, count: int, new_place: Callable[[], str]
    ) -> tuple[Figure, str]:
        """Returns the rate of storing data in a new place, and the last one, which stays open."""
        places: list[str] = []

        def measure() -> float:
            if places:
                worker.call("close")
            places.append(new_place())
            worker.call("create", places[-1])
            seconds, stored = worker.timed(method, data)
            check(stored == count, f"{method} stored {stored:,} of {count:,}")
            return seconds

        return rate(count, self.repeated(measure)), places[-1]
