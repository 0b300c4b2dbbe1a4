"""A memory of one size as files, and the distinct calls to make on it."""

import random
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.speed import corpus
from stg_engine import STGEngine

BATCH = 10

_MAX_CASES = 200
_SHARE_CHANGED = 0.1  # Of the store, at most, by one feature's calls.
_KEYWORD_PASSES = 10  # A small store has fewer sentences than its batches have questions.
_PATH_FACTS = 3


@dataclass(frozen=True)
class Case:
    """The inputs of one call. No two cases of a store share a question, a name or an id."""

    store: "Store"
    questions: list[str]
    name: str
    origin: str
    """A concept from which up to three facts lead to `name`."""
    id: str
    """Of a sentence."""

    @property
    def question(self) -> str:
        return self.questions[0]

    @property
    def note(self) -> str:
        return f"The {self.name.replace('_', ' ')} came up when we spoke of {self.question}."

    @property
    def statement(self) -> str:
        return corpus.stl([(self.name, "came up with", corpus.as_name(self.question))])


class Store:
    """Half facts and half sentences, with gravity computed."""

    def __init__(self, source: corpus.Corpus, size: int, folder: Path) -> None:
        folder.mkdir()
        self.label = f"{size:,} of {source.name}"
        self.size = size
        self.facts = source.take_facts(size // 2)
        self.sentences = source.take_sentences(size // 2)
        self.stl = corpus.stl(self.facts)
        self.file, self.export = folder / "memory.stg", folder / "memory.stgx"
        self.stl_file, self.scratch = folder / "facts.stl", folder / "scratch"
        self.stl_file.write_text(self.stl, "utf-8")
        with STGEngine.open(self.file) as memory:
            memory.ingest_stl(self.stl)
            ids = memory.remember_all(self.sentences)
            memory.run_job("gravity")
            memory.export_file(self.export)
        self.cases = self._cases(sorted(set(ids)))

    def _cases(self, ids: list[str]) -> list[Case]:
        sources = {target: source for source, _, target in reversed(self.facts) if source != target}
        names = corpus.askable(sources)[: min(_MAX_CASES, int(self.size * _SHARE_CHANGED))]
        count = len(names)
        questions = list(islice(corpus.keywords(self.sentences, _KEYWORD_PASSES), count * BATCH))
        return [
            Case(self, questions[at::count], name, _origin(name, sources), id)
            for at, (name, id) in enumerate(
                zip(names, random.Random(0).sample(ids, count), strict=True)
            )
        ]


def _origin(name: str, sources: dict[str, str]) -> str:
    path = [name]
    while len(path) <= _PATH_FACTS and sources.get(path[-1], name) not in path:
        path.append(sources[path[-1]])
    return path[-1]
