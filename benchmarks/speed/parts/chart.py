"""Accuracy against latency, on the questions of `benchmarks.recall`, beside text search."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import fmean

from benchmarks.recall import data
from benchmarks.recall.bm25 import STOP_WORDS
from benchmarks.recall.harness import Loaded, recalls
from benchmarks.speed.processes import Daemon, Worker, check
from benchmarks.speed.report import Figure, Picture, Row, aside, latency
from benchmarks.speed.run import Run

_LIBRARY, _GRPC = "stg-daemon, in process", "stg-daemon, through gRPC"
_PEERS = {"tantivy": "tantivy_peer", "SQLite FTS5": "fts5_peer"}


class _Side:
    """What one side found for a set's questions, and how long each took."""

    def __init__(self, k: int) -> None:
        self._k = k
        self.seconds: list[float] = []
        self.found: list[float] = []

    def ask(
        self, worker: Worker, store: data.Store, queries: list[str], ids: dict[str, set[str]]
    ) -> None:
        """`ids` gives the records behind each text that may come back."""
        seconds, answers = zip(*worker.answers("recall", queries), strict=True)
        in_turn = iter(answers)
        self.seconds += seconds
        self.found += recalls(
            lambda _, k: [ids[text] for text in next(in_turn)[:k]], store.questions, self._k
        )


def _ours(run: Run, daemon: Daemon, store: data.Store) -> tuple[str, str, dict[str, set[str]]]:
    """Returns a file and an agent that hold the store, and the records behind each text."""
    loaded, path, agent = Loaded(store, time.time()), run.new_path(), run.new_name()
    ids: dict[str, set[str]] = defaultdict(set)
    for memory in loaded.engine.dump():
        ids[memory.text] |= loaded.record_ids[memory.id]
    loaded.engine.save(path)
    daemon.client.agent(agent).restore(path)
    return path, agent, ids


def _keywords(question: str) -> str:
    """The peers are both faster and more accurate without stop words."""
    words = re.findall(r"[^\W_]+", question.lower())
    return " ".join([word for word in words if word not in STOP_WORDS] or words)


def measure(run: Run) -> Iterator[Row | Picture]:
    check(data.DATA.is_dir(), f"the data sets are not in {data.DATA}")
    panels: dict[str, dict[str, tuple[float, float | None, float]]] = {}
    with ExitStack() as stack:
        daemon = stack.enter_context(run.daemon())
        workers = {
            _LIBRARY: stack.enter_context(run.worker("library")),
            _GRPC: stack.enter_context(run.client_of(daemon)),
        } | {name: stack.enter_context(run.worker(subject)) for name, subject in _PEERS.items()}
        for data_set in data.SETS:
            sides = {name: _Side(data_set.k) for name in workers}
            for store in data.stores(data_set):
                questions = [each.text for each in store.questions]
                path, agent, ids = _ours(run, daemon, store)
                for name, place in ((_LIBRARY, path), (_GRPC, agent)):
                    workers[name].call("open", place)
                    workers[name].call("count_facts")  # The daemon loads an agent on first use.
                    sides[name].ask(workers[name], store, questions, ids)
                ids = defaultdict(set)
                for record in store.records:
                    ids[record.flat].add(record.id)
                for name in _PEERS:
                    workers[name].call("create", run.new_path())
                    workers[name].call("ingest_sentences", list(ids))
                    sides[name].ask(workers[name], store, list(map(_keywords, questions)), ids)
            title = f"{data_set.title} @{data_set.k}"
            panels[title] = {}
            for name, side in sides.items():
                waited, found = latency(side.seconds), fmean(side.found)
                panels[title][name] = waited.value, waited.p99, found
                yield aside(Row(f"Latency, {title}, {name}", waited))
                yield aside(Row(f"Evidence recall, {title}, {name}", Figure(found, "%")))
    with run.worker("plot") as plot:
        yield Picture("benchmarks.svg", plot.call("draw", panels))
