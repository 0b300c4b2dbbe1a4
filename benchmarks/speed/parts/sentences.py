"""Plain sentences beside text search: bulk ingest and recall."""

from collections.abc import Iterator
from itertools import islice

from benchmarks.speed import corpus
from benchmarks.speed.processes import Worker
from benchmarks.speed.report import Figure, Row, Target, aside, beats, latency
from benchmarks.speed.run import TARGET_SIZE, Run

_INGEST = "Ingest and commit"
_KEYWORDS = "Recall by three words"
_PHRASES = "Recall by an eight-word phrase"

_TARGETS = {
    (_KEYWORDS, "tantivy"): Target(1, 2),
    (_KEYWORDS, "FTS5"): Target(9, 18),
    (_INGEST, "FTS5"): Target(0.5, 1),
}
"""They hold on as many sentences as WordNet has glosses."""


def _rows(run: Run, source: corpus.Corpus, size: int) -> Iterator[Row]:
    held = size == TARGET_SIZE
    sentences = source.take_sentences(len(run.corpora[0].sentences) if held else size)
    queries = {
        _KEYWORDS: list(islice(corpus.keywords(sentences), run.queries)),
        _PHRASES: list(islice(corpus.phrases(sentences), run.queries)),
    }

    def filled(worker: Worker, *settle: str) -> Figure:
        rate, _ = run.ingest(worker, "ingest_sentences", sentences, len(sentences), run.new_path)
        for method in settle:
            worker.call(method)
        return rate

    with (
        run.worker("library") as library,
        run.worker("tantivy_peer") as tantivy,
        run.worker("fts5_peer") as fts5,
    ):
        rates = [filled(library, "refresh_gravity"), filled(tantivy), filled(fts5, "optimize")]
        figures = {_INGEST: rates} | {
            work: list(map(latency, run.in_turns([library, tantivy, fts5], "recall", each)))
            for work, each in queries.items()
        }

    for work in (_KEYWORDS, _PHRASES, _INGEST):
        label = f"{work}, {len(sentences):,} sentences of {source.name}"
        ours, *peers = figures[work]
        for peer, theirs in zip(("tantivy", "FTS5"), peers, strict=True):
            target = _TARGETS.get((work, peer)) if held else None
            yield aside(beats(label, ours, peer, theirs, target))


def measure(run: Run) -> Iterator[Row]:
    for source, size in run.stores():
        yield from _rows(run, source, size)
