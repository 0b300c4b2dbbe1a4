"""Reads the data sets and WordNet's glosses."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "recall"
WORDNET = Path("/usr/share/wordnet")


@dataclass(frozen=True)
class DataSet:
    name: str
    title: str
    k: int
    """How many results count."""
    required: float
    goal: float


LOCOMO = DataSet("locomo", "LoCoMo", 10, 79.5, 84)
SETS = (
    LOCOMO,
    DataSet("musique", "MuSiQue", 10, 83, 88),
    DataSet("2wiki", "2Wiki", 5, 95, 98),
    DataSet("hotpotqa", "HotpotQA", 5, 95, 98),
    DataSet("pathquestion", "PathQuestion", 10, 95, 98),
    DataSet("wc2014", "WC2014", 10, 98, 99),
)


@dataclass(frozen=True)
class Record:
    """A turn of a conversation, a passage or a fact."""

    id: str
    text: str
    speaker: str | None = None
    time: datetime | None = None
    session: str | None = None
    title: str | None = None
    triple: tuple[str, str, str] | None = None

    @property
    def flat(self) -> str:
        """All that it holds as one text, for a baseline that knows no fields."""
        if self.speaker and self.time:
            return f"{self.speaker} ({self.time.day} {self.time:%B %Y}): {self.text}"
        return f"{self.title}: {self.text}" if self.title else self.text


@dataclass(frozen=True)
class Question:
    text: str
    gold: frozenset[str]
    """The ids of the records that hold the evidence."""
    category: str


@dataclass
class Store:
    """What goes into one memory, and the questions to ask of it."""

    records: list[Record] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


@cache
def stores(data_set: DataSet) -> list[Store]:
    found: dict[str, Store] = {}
    for row in _rows(f"{data_set.name}.memories"):
        store = found.setdefault(row.pop("store"), Store())
        if "time" in row:
            row["time"] = datetime.fromisoformat(row["time"]).replace(tzinfo=UTC)
        if "triple" in row:
            row["triple"] = tuple(row["triple"])
        store.records.append(Record(**row))
    for row in _rows(f"{data_set.name}.questions"):
        question = Question(row["text"], frozenset(row["gold"]), row["category"])
        found[row["store"]].questions.append(question)
    return list(found.values())


def _rows(name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


@cache
def glosses() -> list[Record]:
    """WordNet's 117,659 glosses, each with its first lemma as the title."""
    records = []
    for part in ("noun", "verb", "adj", "adv"):
        for line in (WORDNET / f"data.{part}").read_text(encoding="utf-8").splitlines():
            if not line.startswith(" "):  # The licence is indented.
                head, gloss = line.split(" | ", 1)
                offset, _, _, _, word, *_ = head.split()
                lemma = word.partition("(")[0].replace("_", " ")
                records.append(Record(f"{part}-{offset}", gloss.strip(), title=lemma))
    return records
