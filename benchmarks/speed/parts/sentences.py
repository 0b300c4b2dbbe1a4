"""Plain sentences beside text search: bulk ingest and recall."""

from collections.abc import Callable, Iterator
from itertools import islice

from benchmarks.speed import corpus
from benchmarks.speed.processes import Worker
from benchmarks.speed.report import Figure, Row, Target, aside, beats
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

    def figures(worker: Worker, new_place: Callable[[], str], *settle: str) -> dict[str, Figure]:
        rate, _ = run.ingest(worker, "ingest_sentences", sentences, len(sentences), new_place)
        for method in settle:
            worker.call(method)
        recalls = {work: run.latency(worker, "recall", each) for work, each in queries.items()}
        return {_INGEST: rate} | recalls

    peers = {}
    with run.worker("library") as worker:
        ours = figures(worker, run.new_path, "refresh_gravity")
    with run.worker("tantivy_peer") as worker:
        peers["tantivy"] = figures(worker, run.new_path)
    with run.worker("fts5_peer") as worker:
        peers["FTS5"] = figures(worker, run.new_path, "optimize")

    for work in (_KEYWORDS, _PHRASES, _INGEST):
        label = f"{work}, {len(sentences):,} sentences of {source.name}"
        for peer, theirs in peers.items():
            target = _TARGETS.get((work, peer)) if held else None
            yield aside(beats(label, ours[work], peer, theirs[work], target))


def measure(run: Run) -> Iterator[Row]:
    for source, size in run.stores():
        yield from _rows(run, source, size)
