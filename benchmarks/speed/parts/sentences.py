"""Plain sentences beside text search: bulk ingest and recall."""

from collections.abc import Callable, Iterator
from itertools import islice

from benchmarks.speed import wordnet
from benchmarks.speed.processes import Worker
from benchmarks.speed.report import Figure, Row, Target, beats
from benchmarks.speed.run import Run

_INGEST = "Ingest and commit"
_KEYWORDS = "Recall by three words"
_PHRASES = "Recall by an eight-word phrase"

_IN_PROCESS = "in process"
_TARGETS = {
    (_KEYWORDS, "tantivy"): Target(1, 2),
    (_KEYWORDS, "FTS5"): Target(9, 18),
    (_INGEST, "FTS5"): Target(0.5, 1),
}
"""They hold in process, on all the glosses."""


def measure(run: Run) -> Iterator[Row]:
    queries = {
        _KEYWORDS: list(islice(wordnet.keywords(run.glosses), run.queries)),
        _PHRASES: list(islice(wordnet.phrases(run.glosses), run.queries)),
    }

    def figures(worker: Worker, new_place: Callable[[], str], *settle: str) -> dict[str, Figure]:
        rate, _ = run.ingest(worker, "ingest_sentences", run.glosses, len(run.glosses), new_place)
        for method in settle:
            worker.call(method)
        recalls = {work: run.latency(worker, "recall", each) for work, each in queries.items()}
        return {_INGEST: rate} | recalls

    ours, peers = {}, {}
    with run.worker("library") as worker:
        ours[_IN_PROCESS] = figures(worker, run.new_path, "refresh_gravity")
    with run.daemon() as daemon, run.client_of(daemon) as worker:
        ours["gRPC"] = figures(worker, run.new_name, "refresh_gravity")
    with run.worker("tantivy_peer") as worker:
        peers["tantivy"] = figures(worker, run.new_path)
    with run.worker("fts5_peer") as worker:
        peers["FTS5"] = figures(worker, run.new_path, "optimize")

    for work in (_KEYWORDS, _PHRASES, _INGEST):
        for interface, measured in ours.items():
            label = f"{work}, {len(run.glosses):,} glosses, {interface}"
            held = interface == _IN_PROCESS and run.all_glosses
            for peer, theirs in peers.items():
                target = _TARGETS.get((work, peer)) if held else None
                yield beats(label, measured[work], peer, theirs[work], target)
