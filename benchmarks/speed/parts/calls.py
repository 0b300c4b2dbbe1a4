"""What each way into the daemon adds to the work itself.

To measure another, write a function from `_Served` to rows and list it in `_MEASURES`.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.speed import load, wordnet
from benchmarks.speed.gateway import Gateway
from benchmarks.speed.go import GoClient
from benchmarks.speed.processes import STG, Daemon, Process, Worker, check, environment
from benchmarks.speed.report import Figure, Row, Target, beats, latency, rate, within
from benchmarks.speed.run import TARGET_FACTS, Run
from stg_api import METHODS, items, v1, wire

_AGENT = "glosses"
_EMPTY = "empty grpc.aio handler"
_BATCH = 100
_LOAD_FACTOR = 3  # CPU time is counted in steps of 10 ms, so a load needs more calls.
_COMMAND_RUNS = 15
_HTTP_RATE = Figure(500, "/s")


@dataclass
class _Served:
    """The glosses in a daemon and in the library, and a server that does nothing."""

    run: Run
    daemon: Daemon
    client: Worker
    library: Worker
    empty: Worker
    empty_socket: Path
    questions: Iterator[str]

    def new_questions(self, count: int) -> list[str]:
        return list(islice(self.questions, min(count, len(self.run.glosses) // 3)))

    def drive_both(self, calls: list[load.Call]) -> tuple[load.Outcome, load.Outcome]:
        """Makes the same calls to the daemon, and to the empty server."""
        floor = load.drive(self.empty, self.empty_socket, calls)
        return load.drive(self.daemon, wire.socket_path(self.daemon.home), calls), floor


def _recall_cpu(served: _Served) -> Iterator[Row]:
    questions = served.new_questions(served.run.queries * _LOAD_FACTOR)
    requests = [v1.RecallRequest(question=each, limit=10, learn=True) for each in questions]
    ours, floor = served.drive_both([load.call(_AGENT, request) for request in requests])
    answers = map(v1.RecallResponse.FromString, ours.replies)
    check(all(answer.memories for answer in answers), "a recall found nothing")
    encoded = [request.SerializeToString() for request in requests]
    in_process_s = served.library.call("recall_cpu_s", encoded)

    def per_call(seconds: float) -> Figure:
        return Figure(seconds / len(questions) * 1e6, "µs")

    yield Row("CPU for one Recall, in process", per_call(in_process_s))
    yield within(
        "Server CPU for one Recall, beyond that",
        per_call(ours.server_cpu_s - in_process_s),
        _EMPTY,
        per_call(floor.server_cpu_s),
        Target(2.5, 1.5),
    )


def _batch_recall(served: _Served) -> Iterator[Row]:
    questions = served.new_questions(served.run.queries * _LOAD_FACTOR)
    batches = [questions[at : at + _BATCH] for at in range(0, len(questions), _BATCH)]

    def per_question(worker: Worker) -> Figure:
        seconds = worker.ask("batch_recall", batches, served.run.cap_s)
        return latency([each / len(batch) for each, batch in zip(seconds, batches, strict=False)])

    yield within(
        f"A question through BatchRecall, {_BATCH} a call",
        per_question(served.client),
        "the same in process",
        per_question(served.library),
        Target(2, 1.3),
    )


def _single_writes(served: _Served) -> Iterator[Row]:
    facts = served.run.facts[: served.run.queries * _LOAD_FACTOR]
    warm_up, *calls = (
        [v1.WriteRequest(items=[items.fact(source, target, relation, wordnet.CONFIDENCE)])]
        for source, relation, target in facts
    )

    def written(server: Process, socket: Path) -> load.Outcome:
        with GoClient(server, socket) as writers:
            writers.drive("writes", [warm_up])
            return writers.drive("writes", calls)

    floor = written(served.empty, served.empty_socket)
    ours = written(served.daemon, wire.socket_path(served.daemon.home))
    stored = served.daemon.client.agent("writes").get_stats()["edge_count"]
    check(stored == len(facts), f"{stored:,} of {len(facts):,} writes were stored")
    work = f"Durable single writes, {load.IN_FLIGHT} Go writers"
    speeds = rate(len(calls), ours.elapsed_s), rate(len(calls), floor.elapsed_s)
    yield beats(work, speeds[0], _EMPTY, speeds[1], Target(0.25, 0.5))
    yield within("Their latency", latency(ours.latencies_s), _EMPTY, latency(floor.latencies_s))
    costs = (Figure(each.server_cpu_s / len(calls) * 1e6, "µs") for each in (ours, floor))
    yield within("Server CPU for one", next(costs), _EMPTY, next(costs))


def _command(served: _Served) -> Iterator[Row]:
    facts = served.run.facts[: min(served.run.sizes[-1], TARGET_FACTS)]
    memory = served.daemon.client.agent()
    memory.ingest_stl(wordnet.stl(facts))
    memory.run_job("gravity")

    def timed(*command: str | Path) -> tuple[float, str]:
        start = time.perf_counter()
        done = subprocess.run(
            command, env=environment(served.daemon.home), capture_output=True, text=True
        )
        check(done.returncode == 0, f"{command} failed: {done.stderr}")
        return time.perf_counter() - start, done.stdout

    ours, floor = [], []
    for name in wordnet.names(facts)[: _COMMAND_RUNS + 1]:
        seconds, output = timed(STG, "propagate", name)
        check(name.replace(" ", "_") in output, f"stg propagate did not find {name!r}")
        ours.append(seconds)
        floor.append(timed(sys.executable, "-c", "import grpc")[0])
    yield within(
        f"`stg propagate`, whole process, {len(facts):,} facts",
        latency(ours[1:]),  # The first run may compile bytecode.
        '`python -c "import grpc"`',
        latency(floor[1:]),
        Target(2, 1.5),
    )


def _http(served: _Served) -> Iterator[Row]:
    """Asks about the facts that `_command` stored."""
    facts = served.run.facts[: min(served.run.sizes[-1], TARGET_FACTS)]
    names = wordnet.names(facts)[: served.run.queries]
    with Gateway(served.daemon.home) as gateway:
        ours = gateway.propagate(names)
    check(all(json.loads(each)["nodes"] for each in ours.replies), "a propagate found nothing")
    work = f"`POST /v1/propagate`, {len(facts):,} facts, {load.IN_FLIGHT} connections"
    yield beats(work, rate(len(names), ours.elapsed_s), "the target", _HTTP_RATE, Target(1, 3))
    yield Row("`stg-server` CPU for one", Figure(ours.server_cpu_s / len(names) * 1e6, "µs"))


_MEASURES = (_recall_cpu, _batch_recall, _single_writes, _command, _http)


def measure(run: Run) -> Iterator[Row]:
    socket = Path(run.new_path())
    with (
        run.daemon() as daemon,
        run.client_of(daemon) as client,
        run.worker("library") as library,
        run.worker("empty_server") as empty,
    ):
        service = METHODS[v1.RecallRequest].service
        empty.call("serve", socket.name, service, ["Recall", "Write"])
        for worker, place in ((client, _AGENT), (library, run.new_path())):
            worker.call("create", place)
            worker.call("ingest_sentences", run.glosses)
            worker.call("refresh_gravity")
        served = _Served(run, daemon, client, library, empty, socket, wordnet.keywords(run.glosses))
        for rows in _MEASURES:
            yield from rows(served)
