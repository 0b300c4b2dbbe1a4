"""Writes a store through the public API, asks its questions and scores the answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from statistics import fmean
from typing import Any, TypeAlias

from benchmarks.recall.data import DataSet, Question, Store, stores
from stg_engine import STGEngine

Search: TypeAlias = Callable[[str, int], list[set[str]]]
"""From a question and k to the best k results, each as the ids of the records that it holds."""

YEARS_LATER = datetime(2027, 1, 1, tzinfo=UTC).timestamp()
"""Over three years after the last conversation."""


class Loaded:
    """A store in an engine of its own, whose clock stands at `now`."""

    def __init__(self, store: Store, now: float = YEARS_LATER) -> None:
        self.store = store
        self.now = now
        self.engine = STGEngine(clock=lambda: self.now)
        self.memory_ids: dict[str, str] = {}
        # A record that repeats another restates it, so one memory may stand for several.
        self.record_ids: dict[str, set[str]] = defaultdict(set)
        for record in store.records:
            if record.triple:
                source, relation, target = record.triple
                written = self.engine.add_edge(source, target, relation=relation)
            else:
                written = self.engine.remember(
                    record.text, record.speaker, record.time, record.session, about=record.title
                )
            self.memory_ids[record.id] = written
            self.record_ids[written].add(record.id)

    def search(self, *, learn: bool = False, **options: Any) -> Search:
        """`options` are those of `recall`."""

        def find(question: str, k: int) -> list[set[str]]:
            found = self.engine.recall(question, limit=k, learn=learn, **options).memories
            return [self.record_ids.get(memory.id, set()) for memory in found]

        return find


@cache
def untouched(data_set: DataSet) -> list[Loaded]:
    """A set's stores, loaded once for all the parts that leave no trace in them."""
    return [Loaded(store) for store in stores(data_set)]


def recalls(search: Search, questions: Iterable[Question], k: int) -> list[float]:
    """For each question, the percentage of its evidence that is among the best k."""
    return [
        100 * len(each.gold & set().union(*search(each.text, k))) / len(each.gold)
        for each in questions
    ]


def ask_all(loaded: Iterable[Loaded], k: int, **options: Any) -> list[float]:
    """`recalls` for every question of some stores, in order."""
    return [
        value
        for each in loaded
        for value in recalls(each.search(**options), each.store.questions, k)
    ]


def evidence_recall(loaded: Iterable[Loaded], k: int, **options: Any) -> float:
    return fmean(ask_all(loaded, k, **options))


class Report:
    """Prints Markdown tables, and keeps what was required and missed."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def table(self, title: str, columns: Iterable[str]) -> None:
        cells = [title, *columns]
        print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")

    def row(self, label: str, values: Sequence[float], form: str = ".1f") -> None:
        print(f"| {label} | {' | '.join(format(value, form) for value in values)} |", flush=True)

    def at_least(self, what: str, value: float, floor: float) -> None:
        if value < floor - 1e-9:
            self.missed.append(f"{what}: {value:.2f}, where {floor:.2f} is required")

    def require(self, what: str, holds: bool) -> None:
        if not holds:
            self.missed.append(f"not so: {what}")
