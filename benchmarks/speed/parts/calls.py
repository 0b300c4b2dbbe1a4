"""What each way into the daemon adds to the work itself.

To measure another, write a function from `_Served` to rows and list it in `_MEASURES`.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.speed import corpus, load
from benchmarks.speed.gateway import Gateway
from benchmarks.speed.processes import STG, Daemon, Process, Worker, check, timed_command
from benchmarks.speed.relays import GoClient
from benchmarks.speed.report import Figure, Row, Target, aside, beats, latency, rate, within
from benchmarks.speed.run import TARGET_SIZE, Run
from stg_api import METHODS, items, v1, wire

_AGENT = "glosses"
_EMPTY = "empty grpc.aio handler"
_BATCH = 100
_CPU_TURNS = 4  # Few, so that each is long enough for the daemon to store its traces.
_LOAD_FACTOR = 3  # CPU time is counted in steps of 10 ms, so a load needs more calls.
_QUERIES_A_COMMAND = 30  # So that the default number of queries gives a p99.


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
    facts: list[corpus.Fact]
    """What the agent `default` holds."""

    def new_questions(self, count: int) -> list[str]:
        return list(islice(self.questions, min(count, len(self.run.glosses) // 3)))

    def drive_both(self, calls: list[load.Call]) -> tuple[load.Outcome, load.Outcome]:
        """Makes the same calls to the daemon, and to the empty server."""
        floor = load.drive(self.empty, self.empty_socket, calls)
        return load.drive(self.daemon, wire.socket_path(self.daemon.home), calls), floor


def _recall_cpu(served: _Served) -> Iterator[Row]:
    questions = served.new_questions(served.run.queries * _LOAD_FACTOR)
    requests = [v1.RecallRequest(question=each, limit=10, learn=True) for each in questions]
    ours_s = floor_s = in_process_s = 0.0
    for turn in range(_CPU_TURNS):
        some = requests[turn::_CPU_TURNS]
        ours, floor = served.drive_both([load.call(_AGENT, request) for request in some])
        answers = map(v1.RecallResponse.FromString, ours.replies)
        check(all(answer.memories for answer in answers), "a recall found nothing")
        ours_s, floor_s = ours_s + ours.server_cpu_s, floor_s + floor.server_cpu_s
        in_process_s += served.library.call("recall_cpu_s", [it.SerializeToString() for it in some])

    def per_call(seconds: float) -> Figure:
        return Figure(seconds / len(questions) * 1e6, "µs")

    yield aside(Row("CPU for one Recall, in process", per_call(in_process_s)))
    yield within(
        "Server CPU for one Recall, beyond its cost in process",
        per_call(ours_s - in_process_s),
        _EMPTY,
        per_call(floor_s),
        Target(2.5, 1.5),
    )


def _batch_recall(served: _Served) -> Iterator[Row]:
    questions = served.new_questions(served.run.queries * _LOAD_FACTOR)
    size = min(_BATCH, len(questions))
    batches = [questions[at : at + size] for at in range(0, len(questions) - size + 1, size)]
    timed = served.run.in_turns([served.client, served.library], "batch_recall", batches)
    remote, in_process = (latency([each / size for each in seconds]) for seconds in timed)
    yield within(
        f"A question through BatchRecall, {_BATCH} a call",
        remote,
        "the same in process",
        in_process,
        Target(2, 1.3),
    )


def _single_writes(served: _Served) -> Iterator[Row]:
    facts = served.run.facts[: served.run.queries * _LOAD_FACTOR]
    warm_up, *calls = (
        v1.WriteRequest(items=[items.fact(source, target, relation, corpus.CONFIDENCE)])
        for source, relation, target in facts
    )

    def written(server: Process, socket: Path) -> load.Outcome:
        with GoClient(socket) as writers:
            writers.drive(server, "writes", [warm_up])
            return writers.drive(server, "writes", calls)

    floor = written(served.empty, served.empty_socket)
    ours = written(served.daemon, wire.socket_path(served.daemon.home))
    stored = served.daemon.client.agent("writes").get_stats()["edge_count"]
    check(stored == len(facts), f"{stored:,} of {len(facts):,} writes were stored")
    work = f"Durable single writes, {load.IN_FLIGHT} Go writers"
    speeds = rate(len(calls), ours.elapsed_s), rate(len(calls), floor.elapsed_s)
    yield beats(work, speeds[0], _EMPTY, speeds[1], Target(0.25, 0.5))
    waits = latency(ours.latencies_s), latency(floor.latencies_s)
    yield aside(within("Their latency", waits[0], _EMPTY, waits[1]))
    costs = (Figure(each.server_cpu_s / len(calls) * 1e6, "µs") for each in (ours, floor))
    yield aside(within("Server CPU for one", next(costs), _EMPTY, next(costs)))


def _command(served: _Served) -> Iterator[Row]:
    home, ours, floor = served.daemon.home, [], []
    for name in corpus.names(served.facts)[: served.run.queries // _QUERIES_A_COMMAND + 2]:
        seconds, output = timed_command([STG, "propagate", name], home)
        check(name.replace(" ", "_") in output, f"stg propagate did not find {name!r}")
        ours.append(seconds)
        floor.append(timed_command([sys.executable, "-c", "import grpc"], home)[0])
    yield within(
        f"`stg propagate`, whole process, {len(served.facts):,} facts",
        latency(ours[1:]),  # The first run may compile bytecode.
        '`python -c "import grpc"`',
        latency(floor[1:]),
        Target(2, 1.5),
    )


def _http(served: _Served) -> Iterator[Row]:
    """No release of stg-engine has its server, which can be no faster than the call it makes."""
    run, size = served.run, len(served.facts)
    names = corpus.names(served.facts)[: run.queries * _LOAD_FACTOR]
    with Gateway(served.daemon.home) as gateway:
        gateway.propagate(names[:1])
        ours = gateway.propagate(names[1:])
    check(all(json.loads(each)["nodes"] for each in ours.replies), "a propagate found nothing")
    with run.worker("stg_engine_peer") as peer:
        peer.call("create", path := run.new_path())
        peer.call("write_facts", served.facts, corpus.CONFIDENCE)
        peer.call("open", path)
        theirs = peer.ask("propagate", names, run.cap_s * _LOAD_FACTOR)[1:]
    yield beats(
        f"`POST /v1/propagate`, {size:,} facts, {load.IN_FLIGHT} connections",
        rate(len(ours.replies), ours.elapsed_s),
        "stg-engine, with no HTTP",
        rate(len(theirs), sum(theirs)),
        Target(500, 1_500) if size == TARGET_SIZE else None,
    )
    yield aside(Row("Their latency", latency(ours.latencies_s)))
    cpu_us = ours.server_cpu_s / len(ours.replies) * 1e6
    yield aside(Row("`stg-server` CPU for one", Figure(cpu_us, "µs")))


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
        facts, questions = run.facts[:TARGET_SIZE], corpus.keywords(run.glosses)
        daemon.client.agent().ingest_stl(corpus.stl(facts))
        daemon.client.agent().run_job("gravity")
        served = _Served(run, daemon, client, library, empty, socket, questions, facts)
        for rows in _MEASURES:
            yield from rows(served)
