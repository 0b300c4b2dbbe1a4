"""A graph of facts: ingest, propagate, gravity, opening a file, and resident size."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.speed import corpus
from benchmarks.speed.processes import Worker, check
from benchmarks.speed.report import Figure, Row, Target, aside, beats, milliseconds
from benchmarks.speed.run import TARGET_SIZE, Run

_SMALL_FACTS = 10_000  # Also the most that stg-engine is given as STL, which takes it 30 s.

_INGEST = "Ingest STL and commit"
_PROPAGATE = "Propagate"
_GRAVITY = "Gravity refresh"
_FIRST_ANSWER = "Closed file to first answer"
_RESIDENT = "Resident bytes a fact"

_TARGETS = {
    (_INGEST, _SMALL_FACTS, "stg-engine"): Target(400, 1_000),
    (_PROPAGATE, _SMALL_FACTS, "stg-engine"): Target(300),
    (_PROPAGATE, TARGET_SIZE, "stg-engine"): Target(3_000, 10_000),
    (_PROPAGATE, TARGET_SIZE, "igraph"): Target(100, 300),
    (_GRAVITY, TARGET_SIZE, "igraph"): Target(1, 2),
    (_FIRST_ANSWER, TARGET_SIZE, "stg-engine"): Target(10, 50),
    (_RESIDENT, TARGET_SIZE, "stg-engine"): Target(10, 20),
}

Figures = dict[str, Figure]


@dataclass
class _Graph:
    run: Run
    facts: list[corpus.Fact]
    names: list[str]

    def gravity(self, worker: Worker) -> Figures:
        seconds = self.run.repeated(lambda: worker.timed("refresh_gravity")[0])
        return {_GRAVITY: milliseconds(seconds)}

    def propagate(self, worker: Worker) -> Figures:
        return {_PROPAGATE: self.run.latency(worker, "propagate", self.names[1:])}

    def reopen(self, subject: str, path: str) -> Figures:
        """Opens a memory in a fresh process, and asks it questions."""
        with self.run.worker(subject) as worker:
            seconds, grown = self.run.first_answer(worker, path, self.names[0])
            return {
                _FIRST_ANSWER: milliseconds(seconds),
                _RESIDENT: Figure(grown / len(self.facts), "B"),
            } | self.propagate(worker)


def _library(graph: _Graph) -> Figures:
    run, size = graph.run, len(graph.facts)
    with run.worker("library") as worker:
        rate, path = run.ingest(worker, "ingest_stl", corpus.stl(graph.facts), size, run.new_path)
        check(worker.call("count_facts") == size, "some facts were merged or lost")
        figures = {_INGEST: rate} | graph.gravity(worker)
        worker.call("close")
    return figures | graph.reopen("library", path)


def _stg_engine(graph: _Graph) -> Figures:
    run, size, figures = graph.run, len(graph.facts), {}
    with run.worker("stg_engine_peer") as worker:
        if size <= _SMALL_FACTS:
            text = corpus.stl(graph.facts)
            figures[_INGEST], path = run.ingest(worker, "ingest_stl", text, size, run.new_path)
        else:
            worker.call("create", path := run.new_path())
            worker.call("write_facts", graph.facts, corpus.CONFIDENCE)
    return figures | graph.reopen("stg_engine_peer", path)


def _igraph(graph: _Graph) -> Figures:
    with graph.run.worker("igraph_peer") as worker:
        worker.call("add_facts", graph.facts)
        return graph.propagate(worker) | graph.gravity(worker)


def measure(run: Run) -> Iterator[Row]:
    stores = list(run.stores())
    if run.sizes[0] < _SMALL_FACTS < run.sizes[-1] and _SMALL_FACTS not in run.sizes:
        stores.insert(1, (run.corpora[0], _SMALL_FACTS))
    for source, size in stores:
        facts = source.take_facts(size)
        graph = _Graph(run, facts, corpus.names(facts))
        ours, peers = _library(graph), {"igraph": _igraph(graph)}
        if size <= TARGET_SIZE or run.everything:  # It takes a minute on a million.
            peers["stg-engine"] = _stg_engine(graph)
        for work in (_PROPAGATE, _INGEST, _RESIDENT, _FIRST_ANSWER, _GRAVITY):
            label = f"{work}, {size:,} facts of {source.name}"
            rivals = {peer: figures[work] for peer, figures in peers.items() if work in figures}
            if not rivals:
                yield aside(Row(label, ours[work]))
            for peer, theirs in rivals.items():
                target = _TARGETS.get((work, size, peer))
                yield aside(beats(label, ours[work], peer, theirs, target))
