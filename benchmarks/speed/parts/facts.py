"""A graph of facts: ingest, propagate, gravity, opening a file, and resident size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.speed import wordnet
from benchmarks.speed.processes import Process, Worker, check
from benchmarks.speed.report import Figure, Row, Target, beats, milliseconds
from benchmarks.speed.run import TARGET_FACTS, Run

_SMALL_FACTS = 10_000  # Also the most that stg-engine is given as STL, which takes it 30 s.

_INGEST = "Ingest STL and commit"
_PROPAGATE = "Propagate"
_GRAVITY = "Gravity refresh"
_FIRST_ANSWER = "Closed file to first answer"
_RESIDENT = "Resident bytes a fact"

_IN_PROCESS = "in process"
_TARGETS = {
    (_INGEST, _SMALL_FACTS, "stg-engine"): Target(400, 1_000),
    (_PROPAGATE, _SMALL_FACTS, "stg-engine"): Target(300),
    (_PROPAGATE, TARGET_FACTS, "stg-engine"): Target(3_000, 10_000),
    (_PROPAGATE, TARGET_FACTS, "igraph"): Target(100, 300),
    (_GRAVITY, TARGET_FACTS, "igraph"): Target(1, 2),
    (_FIRST_ANSWER, TARGET_FACTS, "stg-engine"): Target(10, 50),
    (_RESIDENT, TARGET_FACTS, "stg-engine"): Target(10, 20),
}
"""They hold in process."""

Figures = dict[str, Figure]


@dataclass
class _Graph:
    run: Run
    facts: list[wordnet.Fact]
    names: list[str]

    def build(self, worker: Worker, new_place: Callable[[], str]) -> tuple[Figures, str]:
        size = len(self.facts)
        rate, place = self.run.ingest(
            worker, "ingest_stl", wordnet.stl(self.facts), size, new_place
        )
        check(worker.call("count_facts") == size, "some facts were merged or lost")
        figures = {_INGEST: rate} | self.gravity(worker)
        worker.call("close")
        return figures, place

    def gravity(self, worker: Worker) -> Figures:
        seconds = self.run.repeated(lambda: worker.timed("refresh_gravity")[0])
        return {_GRAVITY: milliseconds(seconds)}

    def propagate(self, worker: Worker) -> Figures:
        return {_PROPAGATE: self.run.latency(worker, "propagate", self.names[1:])}

    def reopen(self, worker: Worker, place: str, holder: Process) -> Figures:
        """Opens a memory in a fresh process, `holder`, and asks it questions."""
        before = holder.resident_bytes()
        open_s, _ = worker.timed("open", place)
        (answer_s,) = worker.ask("propagate", self.names[:1], 0)
        return {
            _FIRST_ANSWER: milliseconds(open_s + answer_s),
            _RESIDENT: Figure((holder.resident_bytes() - before) / len(self.facts), "B"),
        } | self.propagate(worker)


def _library(graph: _Graph) -> Figures:
    with graph.run.worker("library") as worker:
        figures, path = graph.build(worker, graph.run.new_path)
    with graph.run.worker("library") as worker:
        return figures | graph.reopen(worker, path, worker)


def _grpc(graph: _Graph) -> Figures:
    with graph.run.daemon() as daemon:
        with graph.run.client_of(daemon) as worker:
            figures, agent = graph.build(worker, graph.run.new_name)
        daemon.restart()
        with graph.run.client_of(daemon) as worker:
            return figures | graph.reopen(worker, agent, daemon)


def _stg_engine(graph: _Graph) -> Figures:
    run, size, figures = graph.run, len(graph.facts), {}
    with run.worker("stg_engine_peer") as worker:
        if size <= _SMALL_FACTS:
            text = wordnet.stl(graph.facts)
            figures[_INGEST], path = run.ingest(worker, "ingest_stl", text, size, run.new_path)
        else:
            worker.call("create", path := run.new_path())
            worker.call("write_facts", graph.facts, wordnet.CONFIDENCE)
    with run.worker("stg_engine_peer") as worker:
        return figures | graph.reopen(worker, path, worker)


def _igraph(graph: _Graph) -> Figures:
    with graph.run.worker("igraph_peer") as worker:
        worker.call("add_facts", graph.facts)
        return graph.propagate(worker) | graph.gravity(worker)


_INTERFACES = {_IN_PROCESS: _library, "gRPC": _grpc}
_PEERS = {"stg-engine": _stg_engine, "igraph": _igraph}


def measure(run: Run) -> Iterator[Row]:
    for size in run.sizes:
        graph = _Graph(run, run.facts[:size], wordnet.names(run.facts[:size]))
        ours = {name: measured(graph) for name, measured in _INTERFACES.items()}
        peers = {name: measured(graph) for name, measured in _PEERS.items()}
        for work in (_PROPAGATE, _INGEST, _RESIDENT, _FIRST_ANSWER, _GRAVITY):
            rivals = {peer: figures[work] for peer, figures in peers.items() if work in figures}
            for interface, figures in ours.items():
                label = f"{work}, {size:,} facts, {interface}"
                if not rivals:
                    yield Row(label, figures[work])
                for peer, theirs in rivals.items():
                    target = _TARGETS.get((work, size, peer)) if interface == _IN_PROCESS else None
                    yield beats(label, figures[work], peer, theirs, target)
